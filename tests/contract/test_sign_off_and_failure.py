"""Tasks that wait for a person: sign-off, failure, and a hold within two taps."""

import pytest

from taskcard.tasks.model import Status
from tests.contract.acts import SECRET, assert_refused, card, contents, plan, secret_task, walk
from tests.core.lists import update

pytestmark = pytest.mark.slow


async def act(stage, way, verb, number):
    if way == "button":
        await walk(stage, f"{verb} {number}")
    else:
        assert f"#{number}" in (await stage.command(stage.ann, f"{verb.lower()} {number}")).text


@pytest.mark.parametrize("way", ["button", "typed"])
async def test_a_task_that_needs_sign_off_calls_its_user_once_it_could_start(stage, way):
    tasks = await plan(stage, "Build", secret_task("Deploy", held=True, blockedBy=["$1"]))
    assert ("Approve 2" in (await card(stage)).buttons, stage.pings()) == (False, [])
    await update(tasks, 1, status="completed")
    seen = await card(stage)
    assert "✋ #2 Deploy · needs approval" in seen.text
    assert ([label for label in seen.buttons if "2" in label], stage.pings()) == (
        ["Approve 2", "Skip 2"],
        [stage.ann.id],
    )
    assert_refused(await stage.press(stage.bob, seen, "Approve 2"), f"belongs to {stage.ann.name}")
    await act(stage, way, "Approve", 2)
    assert not (await contents(tasks))[2].is_held
    assert_refused(await stage.press(stage.ann, seen, "Approve 2"), "does not wait for approval")
    assert SECRET not in stage.ever_public()


@pytest.mark.parametrize("way", ["button", "typed"])
async def test_a_failed_task_is_retried_or_skipped(stage, way):
    await stage.tasks(stage.ann).begin_turn()
    tasks = await plan(stage, "Build", "Test", "Ship")
    for number in (1, 2):
        await update(tasks, number, failure="@everyone <b>no</b> disk")
    await tasks.end_turn()
    assert "❌ #1 Build · @everyone <b>no</b> disk" in (await card(stage)).text.replace("\u200b", "")
    assert stage.pings() == [stage.ann.id]
    await act(stage, way, "Retry", 1)
    await act(stage, way, "Skip", 2)
    retried, skipped, _ = (await contents(tasks)).values()
    assert (retried.is_open, retried.failure, skipped.status, skipped.skipped) == (True, None, Status.COMPLETED, True)
    assert "❌" not in (await card(stage)).text


@pytest.mark.parametrize(("language", "holds", "hold"), [("en", "Hold…", "Hold 4"), ("cs", "Pozdržet…", "Pozdržet 4")])
async def test_any_open_task_is_held_within_two_taps(stage_class, service, language, holds, hold):
    async with stage_class(service, language=language) as stage:
        tasks = await plan(stage)
        screen = await walk(stage, holds)
        assert (screen.kind, screen.private) == ("screen", True)
        after = await stage.press(stage.ann, screen, hold)
        assert (after.kind, hold in after.buttons) == ("screen", False)
        assert (await contents(tasks))[4].held_by == stage.ann.name
