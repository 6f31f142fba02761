"""What Claude Code's events do to a list, and what Claude Code is told."""

import asyncio
import json

import pytest

from taskcard.service.agent_session import AgentSession
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver, Status
from taskcard.views.actions import Action, Verb
from tests.fakes.serving import until
from tests.mcp_adapter.outside import ANN, SCOPE, UNSEEN, plan_of

pytestmark = pytest.mark.slow

STOPPING = "The agent is stopping…"
HALT = {"continue": False, "stopReason": "Stopped from the task card."}


async def test_a_prompt_begins_a_turn_and_stop_ends_it(working, site):
    assert "Stop" in await site.buttons()
    assert await working.hook("Stop") == {}
    assert not {"Stop", "Continue"} & set(await site.buttons())
    assert (await site.plan()).tasks[1].status is Status.IN_PROGRESS


async def test_the_next_turn_gets_the_list_and_what_it_missed(working, site, clock):
    await working.hook("Stop")
    await site.write("Mind the cache")
    clock.advance(minutes=21)
    context = await working.context("UserPromptSubmit")
    assert '#1 [in_progress] "One", stale' in context
    assert "private Three" in context
    assert "Mind the cache" in context


async def test_turns_are_real_so_a_finished_list_ages(claude, site, token):
    await claude.hook("UserPromptSubmit")
    await site.call(token, "TaskCreate", plan_of("One"))
    await site.call(token, "TaskUpdate", {"taskId": "1", "status": "completed"})
    assert [bool(await claude.context("UserPromptSubmit")) for _ in range(4)] == [True, True, True, False]


async def test_compaction_gets_the_list_again_in_the_same_turn(working, site):
    await site.press("Done 2")
    assert "completed it" in await working.context("PostToolBatch")
    turn = (await site.plan()).turn_number
    context = await working.context("SessionStart")
    assert '#3 [pending] "Three"' in context
    assert "completed it" in context
    assert (await site.plan()).turn_number == turn


async def test_only_hooks_deliver_and_the_receipt_waits_for_the_models_answer(working, site):
    await site.press("Hold 2")
    assert (await working.call("TaskList", {})).note is None
    notice = await working.context("PostToolBatch")
    assert '"Ann" changed #2 "Two": put it on hold' in notice
    assert "private" not in notice
    assert UNSEEN in await site.notes()
    assert await working.hook("PreToolUse") == {}
    assert UNSEEN not in await site.notes()
    assert await working.context("PostToolBatch") is None


async def test_only_hooks_count_and_a_batch_is_one_message(working, site, token):
    site.lists.reminder_interval = 3
    assert [(await site.call(token, "TaskList")).note for _ in range(4)] == [None] * 4
    *quiet, reminder = [await working.context("PostToolBatch") for _ in range(3)]
    assert quiet == [None, None]
    assert reminder.startswith("Task reminder")
    assert await working.context("PostToolBatch") is None


async def test_news_keeps_the_agent_from_stopping_once(working, site):
    await site.write("Also update the docs")
    assert "Also update the docs" in await working.context("Stop")
    assert "Stop" in await site.buttons()
    assert await working.hook("Stop", stop_hook_active=True) == {}
    assert UNSEEN not in await site.notes()


async def test_the_fullest_context_fits_in_a_hook(claude, site, token):
    tasks = [{"subject": f"{n} " + "s" * 900, "description": "d" * 3_000} for n in range(60)]
    await site.call(token, "TaskCreate", {"tasks": tasks})
    for task_id in range(2, 40):
        await site.type(f"done {task_id}")
    await site.write("m" * 1_600)
    context = await claude.context("UserPromptSubmit")
    assert 9_000 < len(context) <= 10_000
    assert context.endswith("</people>")


@pytest.mark.parametrize("event", ["PreToolUse", "PostToolBatch", "Stop"])
async def test_stop_shows_stopping_until_a_hook_has_carried_it(working, site, token, event):
    await site.press("Stop")
    await site.call(token, "TaskList")
    assert STOPPING in await site.notes()
    assert (await site.plan()).tasks[1].status is Status.IN_PROGRESS

    output = await working.hook(event)
    denial = output.pop("hookSpecificOutput", {})
    assert output == HALT
    assert denial.get("permissionDecision") == ("deny" if event == "PreToolUse" else None)
    assert STOPPING not in await site.notes()
    assert (await site.plan()).tasks[1].status is Status.PENDING


async def test_a_stopped_session_stays_halted_until_its_next_prompt(working, site):
    await site.press("Stop")
    outputs = await asyncio.gather(*(working.hook("PreToolUse") for _ in range(3)))
    assert [output["continue"] for output in outputs] == [False] * 3
    assert '"Ann" stopped your turn' in await working.context("UserPromptSubmit")
    assert await working.hook("PreToolUse") == {}


async def test_stop_halts_a_subagent_and_then_its_parent(working, site):
    await site.press("Stop")
    assert (await working.subagent("a1").hook("PreToolUse"))["continue"] is False
    assert STOPPING in await site.notes()
    assert await working.hook("PostToolBatch") == HALT
    assert STOPPING not in await site.notes()


@pytest.mark.parametrize("event", ["Interrupt", "PostToolUseFailure", "Notification", "StopFailure", "SessionEnd"])
async def test_an_interrupted_turn_ends_and_loses_no_notice(working, site, event):
    await site.press("Done 2")
    await working.hook("PostToolBatch")
    assert await working.hook(event) == {}
    assert "Stop" not in await site.buttons()
    assert "completed it" in await working.context("UserPromptSubmit")


async def test_an_ordinary_failure_or_question_ends_nothing(working, site):
    await working.hook("PostToolUseFailure", is_interrupt=False)
    await working.hook("Notification", notification_type="permission_prompt")
    assert "Stop" in await site.buttons()


async def test_an_agent_that_vanished_loses_its_stop_button(working, site, clock):
    clock.advance(minutes=61)
    assert "Stop" not in await site.buttons()
    await working.hook("PreToolUse")
    assert "Stop" in await site.buttons()


async def test_a_subagent_has_a_list_of_its_own(working, site):
    await site.press("Hold 2")
    before = (await site.plan()).tasks
    first, second = working.subagent("a1"), working.subagent("a2")
    assert (await first.call("TaskCreate", plan_of("Look"))).data["tasks"][0]["id"] == "1"
    assert (await second.call("TaskList", {"_subagent": "Explore a1"})).data["tasks"] == []
    assert not (await first.call("TaskDelete", {"taskId": "3", "_subagent": None})).data["success"]
    assert "put it on hold" in await first.context("PostToolBatch")
    assert await site.subjects("Explore a1") == ["Look"]
    assert (await site.plan()).tasks == before
    assert "put it on hold" in await working.context("PostToolBatch")

    own = await site.plan("Explore a1")
    assert "Look" in repr(await site.dispatcher.press(ANN, Action(Verb.SUBAGENT, own.id).data))
    assert (await site.dispatcher.press(ANN, Action(Verb.DONE, own.id, 1).data)).refused


async def test_a_subagent_is_reminded_of_its_own_list(working, site):
    site.lists.reminder_interval = 1
    subagent = working.subagent("a1")
    await subagent.call("TaskCreate", plan_of("Look"))
    assert await subagent.context("PostToolBatch") is None
    reminder = await subagent.context("PostToolBatch")
    assert '"Look"' in reminder
    assert '"One"' not in reminder


async def test_hooks_leave_a_turn_of_the_built_in_agent_alone(claude, site):
    hosted = AgentSession(site.lists, Address(SCOPE), Driver.HOSTED, holder="server")
    await hosted.begin_turn()
    assert [await claude.hook(event) for event in ("UserPromptSubmit", "Stop")] == [{}, {}]
    assert not (await hosted.call("TaskCreate", plan_of("Still mine"))).is_error


async def test_a_notice_for_a_hook_that_gave_up_is_told_again(working, site, token, monkeypatch):
    await site.write("Do not lose me")
    arrived, gave_up, change = asyncio.Event(), asyncio.Event(), site.lists.change
    changes = []

    async def slow(*arguments, **options):
        arrived.set()
        await gave_up.wait()
        changes.append(result := await change(*arguments, **options))
        return result

    monkeypatch.setattr(site.lists, "change", slow)
    body = json.dumps({"event": "PostToolBatch", "session_id": working.session})
    request = asyncio.create_task(site.post("/mcp/hook", token, body))
    await arrived.wait()
    request.cancel()
    await asyncio.wait([request])
    assert await site.status(token) == 200  # by now the server has seen the hang-up
    gave_up.set()
    await until(lambda: len(changes) == 2)
    assert "Do not lose me" in await working.context("PostToolBatch")


async def test_its_own_task_list_gets_a_warning(working):
    output = await working.hook("PreToolUse", tool_name="TaskCreate")
    assert "not shown on the task card" in output["systemMessage"]
    assert set(output["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}
