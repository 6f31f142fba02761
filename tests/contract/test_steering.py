"""What the card says of the agent, and what reaches the agent from the chat."""

from taskcard.tasks.model import Driver, Status
from tests.contract.acts import SECRET, RecordedTurns, card, contents, plan, session, walk
from tests.contract.answers import send_answer
from tests.core.lists import refusal, update

UNSEEN = "The agent has not seen the latest change yet."


async def test_the_card_shows_a_receipt_until_the_model_has_answered(stage):
    await stage.tasks(stage.ann).begin_turn()
    tasks = await plan(stage)
    await walk(stage, "Done 2")
    await walk(stage, "Manage", "More 3…", "Delete", "Delete")
    assert UNSEEN in (await card(stage)).text

    notice = await tasks.assistant_message()
    assert f'"{stage.ann.name}" changed #2 "Fix": completed it' in notice
    assert f'"{stage.ann.name}" deleted #3' in notice
    assert UNSEEN in (await card(stage)).text
    assert stage.ann.name in await refusal(tasks, "TaskUpdate", {"taskId": 3, "status": "completed"})
    assert await tasks.assistant_message() is None
    assert UNSEEN not in (await card(stage)).text


async def test_a_hold_stops_the_agent_and_its_user_is_mentioned_once(stage):
    await stage.tasks(stage.ann).begin_turn()
    tasks = await plan(stage, "Build", "Deploy", {"subject": "Announce", "description": SECRET, "blockedBy": ["$2"]})
    await walk(stage, "Hold 2")
    assert list((await card(stage)).buttons) == ["Release 2", "Hold…", "Manage"]
    assert "next" not in await update(tasks, 1, status="completed")
    assert stage.ann.name in await refusal(tasks, "TaskUpdate", {"taskId": 2, "status": "in_progress"})
    for _ in range(3):
        await tasks.end_turn()
        await tasks.begin_turn()
        await stage.settle()
    assert stage.pings() == [stage.ann.id]
    assert SECRET not in stage.ever_public()

    await walk(stage, "Release 2")
    assert "released the hold" in await tasks.assistant_message()


async def test_stop_and_continue(stage_class, service):
    turns = RecordedTurns()
    async with stage_class(service, turns=turns) as stage:
        agent = session(stage, Driver.HOSTED)
        await agent.begin_turn()
        tasks = await plan(stage)
        assert "The agent is working." in (await card(stage)).text

        await walk(stage, "Stop")
        assert (await contents(tasks))[1].status is Status.PENDING
        assert "stopping" in (await card(stage)).text
        await agent.end_turn(interrupted=True)
        assert "The agent is idle." in (await card(stage)).text

        await walk(stage, "Continue")
        assert [(prompt.scope, prompt.text) for prompt in turns.prompts] == [(stage.scope(stage.ann), None)]
        await agent.begin_turn()
        await stage.command(stage.ann, "stop")
        assert "stopping" in (await card(stage)).text


async def test_a_turn_that_died_shows_as_idle(stage_class, service, clock):
    async with stage_class(service, turns=RecordedTurns()) as stage:
        await session(stage, Driver.HOSTED).begin_turn()
        tasks = await plan(stage)
        clock.advance(minutes=21)
        seen = await card(stage)
        assert "The agent is idle." in seen.text
        assert "Continue" in seen.buttons
        assert (await contents(tasks))[1].status is Status.IN_PROGRESS


async def test_a_message_reaches_the_agent_as_it_was_written(stage_class, service):
    turns = RecordedTurns()
    async with stage_class(service, turns=turns) as stage:
        direct = await stage.direct_conversation(stage.bob)
        await stage.say(stage.ann, "Check that a < b && c\nand report")
        await stage.say(stage.bob, "tasks done soon?", direct)
        assert [(prompt.scope, prompt.name, prompt.text) for prompt in turns.prompts] == [
            (stage.scope(stage.ann), stage.ann.name, "Check that a < b && c\nand report"),
            (stage.scope(stage.bob, direct), stage.bob.name, "tasks done soon?"),
        ]
        await stage.command(stage.ann, "new")
        assert turns.forgotten == [stage.scope(stage.ann)]


async def test_without_a_model_a_message_is_told_so(stage):
    assert "TASKCARD_MODEL" in (await stage.say(stage.ann, "Hello")).text


async def test_a_long_answer_arrives_whole_and_pings_nobody(stage):
    code = [f"print({number}, '<&>')" for number in range(stage.lines_for_two_messages)]
    markdown = "**Done**, @everyone <!channel> @some_user.\n\n```python\n" + "\n".join(code) + "\n```\n\nThe end."
    async with stage.delivery.working(stage.scope(stage.ann)):
        await send_answer(stage, stage.scope(stage.ann), markdown)
    await stage.settle()
    texts = [message.text for message in stage.messages()]
    assert len(texts) > 1
    assert [line for text in texts for line in text.splitlines() if line.startswith("print(")] == code
    assert texts[-1].rstrip().endswith("The end.")
    assert stage.pings() == []


async def test_an_outside_agent_that_finishes_gets_one_line(stage):
    agent = session(stage, Driver.UNHOOKED)
    await agent.call("TaskCreate", {"subject": "Ship", "description": SECRET})
    seen = await card(stage)
    assert "The agent was last heard from" in seen.text
    assert "Stop" not in seen.buttons
    await agent.call("TaskUpdate", {"taskId": 1, "status": "completed"})
    await stage.restart()
    await stage.settle()
    [line] = stage.messages()
    assert line.buttons == {}
    assert SECRET not in stage.ever_public()
