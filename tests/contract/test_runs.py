"""A run's card stands beside the conversation's own, and says how the run ended."""

from taskcard.service import runs, tokens
from tests.contract.acts import cards, plan


async def start(stage, title):
    _, token = await tokens.issue(stage.lists, stage.scope(stage.ann))
    return await tokens.find(stage.lists, await tokens.start_run(stage.lists, token, title, is_agent=False))


async def test_a_run_without_steps_has_a_card_until_its_failure_is_closed(stage):
    await plan(stage)
    await stage.settle()
    run = await start(stage, "*Nightly* <@everyone>")
    own, running = await cards(stage)
    assert "*Nightly* <@everyone>" in running.text and "Running" in running.text
    assert (running.pinned, list(running.buttons)) == (True, ["Manage", "Stop"])

    await stage.lists.change(run.address, lambda change: runs.end(change, 3))
    _, failed = await cards(stage)
    assert (failed.id, "failed with exit code 3" in failed.text) == (running.id, True)
    await stage.press(stage.ann, failed, "Close")
    assert [each.id for each in await cards(stage)] == [own.id]
