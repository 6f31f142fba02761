"""People's words reach every session and sub-agent on a token, and wake one that is idle."""

import asyncio
from dataclasses import replace

import pytest

from taskcard.service.hook_sessions import BACKLOG_NOTICES, SESSIONS_KEPT
from taskcard.store import hook_sessions
from tests.mcp_adapter.outside import UNSEEN, plan_of

pytestmark = pytest.mark.slow

NOTIFICATION = "<task-notification>\n<status>completed</status>"


@pytest.fixture
async def other(working):
    other = replace(working, session="s2")
    await other.event("UserPromptSubmit")
    return other


async def is_denied(agent, **facts):
    return (await agent.event("PreToolUse", acts=True, **facts)).deny


async def listen(agent, listener="l1", *, first=False):
    agent.site.hooks.poll_seconds = 0.01
    return (await agent.report("listen", listener=listener, first=first))["verdict"]


async def test_a_hold_denies_every_acting_call_of_the_message(working, site):
    await site.press("Hold 2")
    assert await working.hook("PreToolUse", tool_name="Read") == {}
    assert await working.hook("PreToolUse", tool_name="mcp__taskcard__TaskUpdate") == {}
    denial = (await working.hook("PreToolUse"))["hookSpecificOutput"]
    assert denial["permissionDecision"] == "deny"
    assert "put it on hold" in denial["permissionDecisionReason"]
    assert await is_denied(working)
    assert (await working.event("PostToolBatch")).text is None
    assert UNSEEN in await site.notes()
    assert not await is_denied(working)
    assert UNSEEN not in await site.notes()


async def test_without_batches_the_denial_is_the_briefing(working, site, clock):
    await site.write("Wait")
    assert "Wait" in (await working.event("PreToolUse", acts=True, batches=False)).text
    assert await is_denied(working, batches=False)
    assert UNSEEN in await site.notes()
    clock.advance(seconds=2)
    assert not await is_denied(working, batches=False)
    assert UNSEEN not in await site.notes()


async def test_nothing_acts_until_every_message_is_told(working, site):
    for letter in "ab":
        await site.write(letter * 1_500)
    assert "b" * 1_500 not in (await working.event("PostToolBatch")).text
    denial = await working.event("PreToolUse", acts=True)
    assert denial.deny
    assert "b" * 1_500 in denial.text


async def test_both_sessions_and_a_subagent_hear_each_thing_once(working, other, site):
    subagent = working.subagent("a1")
    await subagent.event("SubagentStart")
    await site.press("Hold 2")
    await site.write("Mind the cache")
    for agent in (other, working, subagent):
        text = (await agent.event("PostToolBatch")).text
        assert (text.count("put it on hold"), text.count("Mind the cache")) == (1, 1)
        assert not await is_denied(agent)
        assert (await agent.event("PostToolBatch")).text is None


async def test_one_sessions_answer_is_no_receipt_for_the_other(working, other, site):
    await site.write("Mind the cache")
    await working.event("PostToolBatch")
    assert await is_denied(other)
    assert UNSEEN in await site.notes()


async def test_stop_halts_both_sessions_and_each_needs_its_own_prompt(working, other, site):
    await site.press("Stop")
    assert (await other.event("PreToolUse")).halt
    assert "The agent is stopping…" in await site.notes()
    assert not (await other.event("UserPromptSubmit")).halt
    assert (await working.event("PreToolUse")).halt
    assert not (await other.event("PreToolUse")).halt
    assert "Stop" in await site.buttons()


async def test_the_turn_lasts_while_either_session_works(working, other, site):
    await other.event("Stop")
    assert "Stop" in await site.buttons()
    await working.event("Stop")
    assert "Stop" not in await site.buttons()


async def test_a_session_that_was_killed_keeps_the_turn_for_ten_minutes(working, other, site, clock):
    await other.event("Stop")
    clock.advance(minutes=11)
    assert "Stop" not in await site.buttons()


async def test_the_end_of_a_background_subagent_lifts_no_halt(working, site):
    subagent = working.subagent("a1")
    await subagent.event("SubagentStart")
    await working.hook("Stop", background_tasks=[{"type": "subagent"}])
    await working.hook("Notification")
    await site.press("Stop")
    assert (await subagent.event("PreToolUse")).halt
    for automatic in ({"prompt": NOTIFICATION}, {"source": "loop_wakeup"}):
        assert (await working.hook("UserPromptSubmit", **automatic))["continue"] is False
    assert not (await site.plan()).in_turn(site.lists.now())
    await working.event("UserPromptSubmit")
    assert not (await working.event("PreToolUse")).halt
    assert (await subagent.event("PreToolUse")).halt


async def test_a_background_shell_keeps_no_turn_open(working, site):
    await working.hook("Stop", background_tasks=[{"type": "shell"}])
    assert "Stop" not in await site.buttons()


async def test_a_parent_that_is_never_woken_loses_its_stop_button(working, site, clock):
    await working.event("Stop", background=True)
    await working.subagent("a1").event("SubagentStop")
    assert "Stop" in await site.buttons()
    clock.advance(minutes=2)
    assert "Stop" not in await site.buttons()


async def test_what_is_kept_is_bounded(working, other, site):
    for number in range(BACKLOG_NOTICES + 3):
        await site.write(f"Message {number}")
        await working.event("PostToolBatch")
    assert "Call TaskList" in (await other.event("PostToolBatch")).text
    for number in range(SESSIONS_KEPT + 1):
        await working.subagent(f"a{number}").event("SubagentStop")
    list_id = (await site.plan()).id
    kept = await site.lists.database.read(lambda connection: hook_sessions.load(connection, list_id))
    assert len(kept) == SESSIONS_KEPT
    assert {len(each.backlog) for each in kept if not each.subagent} == {0, BACKLOG_NOTICES - 3}


async def test_a_message_wakes_an_idle_session_through_its_latest_listener(working, site):
    assert [await listen(working, name, first=True) for name in ("l0", "l1")] == ["wait", "wait"]
    await working.event("Stop")
    assert await listen(working, "l0") == "end"
    site.hooks.poll_seconds = 600
    waiting = asyncio.create_task(working.report("listen", listener="l1"))
    await site.write("Go on")
    assert await waiting == {"verdict": "wake"}
    assert await listen(working, "l2", first=True) == "wait"
    assert "Go on" in (await working.event("UserPromptSubmit", automatic=True)).text


@pytest.mark.parametrize("ending", ["Stop", "Interrupt"])
async def test_only_a_later_message_undoes_a_stop_or_an_interrupt(working, site, clock, ending):
    await site.write("Earlier")
    assert await listen(working, first=True) == "wait"
    if ending == "Stop":
        await site.press("Stop")
    await working.event(ending)
    assert await listen(working) == "wait"
    clock.advance(seconds=1)
    await site.write("Later")
    assert await listen(working) == "wake"
    assert "Earlier" in (await working.event("UserPromptSubmit", automatic=True)).text


async def test_a_release_wakes_it_and_a_hold_does_not(working, site):
    await listen(working, first=True)
    await working.event("Stop")
    await site.type("hold 2")
    assert await listen(working) == "wait"
    await site.type("release 2")
    assert await listen(working) == "wake"


async def test_a_new_session_is_not_woken_by_an_old_message(claude, site, token):
    await site.call(token, "TaskCreate", plan_of("One"))
    await site.write("From yesterday")
    assert await listen(claude, first=True) == "wait"
