"""Approvals and questions, from the message in the chat to the call that runs or does not."""

from contextlib import asynccontextmanager

import pytest

from taskcard.access.allow import AllowList
from taskcard.access.permissions import Approval
from taskcard.api import session_of
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.tasks.refusal import Refusal
from taskcard.text import literal_json
from tests.contract.acts import SECRET, asking, assert_refused, card, in_background, plan, until_asked
from tests.contract.texts import squeezed
from tests.core.lists import stored

HOSTILE = "``` @everyone <!channel> <@1> @some_user </pre> &amp; **bold** [a](https://example.com) :smile:"
ARGUMENTS = literal_json({"key": SECRET, "note": HOSTILE})
ANSWERS = ["Approve 1", "Approve for #1", "Deny 1"]
NOTE = "“Approve 1” allows this one call. “Approve for #1” allows every call of this tool until task #1 ends."
WAIT_SECONDS = 30
CLOSED = "This request is closed"


async def may_run(tasks, arguments=ARGUMENTS, approvers=None):
    """What an agent does before it calls a tool."""
    gate, call = ToolGate(session_of(tasks)), ToolCall("deploy", arguments, Approval.ASK, approvers)
    mark = (await stored(tasks)).interventions
    try:
        if request := await gate.check(call, mark):
            await gate.ask([request], WAIT_SECONDS)
            await gate.check(call, mark, request.id)
    except Refusal:
        return False
    return True


@asynccontextmanager
async def approval(stage, conversation=None, **call):
    """Yields the request's message, and whether the call may run."""
    tasks = await plan(stage, "Ship", "Announce", conversation=conversation)
    await stage.command(stage.ann, "start 1", conversation)
    async with in_background(may_run(tasks, **call)) as runs:
        await until_asked(stage, tasks, runs)
        yield stage.messages(conversation)[-1], runs


async def redrawn(stage, message, conversation=None):
    await stage.settle()
    [found] = [each for each in stage.messages(conversation) if each.id == message.id]
    return found


async def test_a_direct_chat_shows_the_arguments_whole_and_as_text(stage):
    direct = await stage.direct_conversation(stage.ann)
    async with approval(stage, direct) as (request, runs):
        assert "May I run deploy for #1 Ship?" in request.text
        assert ARGUMENTS in request.text.replace("\u200b", "")
        assert list(request.buttons) == ANSWERS and NOTE in request.text
        assert set(stage.pings()) <= {stage.ann.id} and len(stage.pings()) <= 1
        await stage.press(stage.ann, request, "Approve 1")
        assert await runs
    closed = await redrawn(stage, request, direct)
    assert (f"{stage.ann.name} approved it." in closed.text, closed.buttons) == (True, {})
    assert_refused(await stage.press(stage.ann, request, "Deny 1"), CLOSED)


@pytest.mark.parametrize("way_in", ["request", "card"])
@pytest.mark.slow
async def test_a_shared_chat_shows_the_arguments_only_in_private(stage, way_in):
    async with approval(stage) as (request, runs):
        assert list(request.buttons) == ["Review 1", "Deny 1"]
        assert "Waiting for you: approval to run deploy." in (await card(stage)).text
        source = request if way_in == "request" else await card(stage)
        screen = await stage.press(stage.ann, source, "Review 1")
        assert (screen.kind, screen.private, list(screen.buttons)) == ("screen", True, ANSWERS)
        assert NOTE in screen.text and NOTE not in request.text
        assert ARGUMENTS in screen.text.replace("\u200b", "")
        assert not runs.done()
        after = await stage.press(stage.ann, screen, "Approve 1")
        assert (after.kind, "approved it." in after.text, after.buttons) == ("screen", True, {})
        assert await runs
    assert_refused(await stage.press(stage.ann, screen, "Approve 1"), CLOSED)
    assert f"{stage.ann.name} approved it." in (await redrawn(stage, request)).text
    assert "Waiting for you" not in (await card(stage)).text
    assert stage.pings() == [stage.ann.id]
    assert SECRET not in stage.ever_public()


@pytest.mark.parametrize("filler", ["`", "<&>😀 "])
@pytest.mark.slow
async def test_long_arguments_are_read_whole(stage, filler):
    arguments = literal_json({"text": (filler * 7_000)[:7_000], "last": SECRET})
    direct = await stage.direct_conversation(stage.ann)
    async with approval(stage, direct, arguments=arguments) as (request, runs):
        screens = [await stage.press(stage.ann, request, "Review 1")]
        while "Read on ▶" in screens[-1].buttons:
            screens.append(await stage.press(stage.ann, screens[-1], "Read on ▶"))
        assert len(screens) > 1
        assert "".join(squeezed(screen.text.rpartition("Arguments")[2]) for screen in screens) == squeezed(arguments)
        await stage.press(stage.ann, screens[-1], "Approve 1")
        assert await runs


async def test_approve_for_a_task_covers_the_next_call(stage):
    async with approval(stage) as (request, runs):
        await stage.press(stage.ann, await stage.press(stage.ann, request, "Review 1"), "Approve for #1")
        assert await runs
    assert await may_run(stage.tasks(stage.ann), "{}")
    assert "until #1 ends" in (await redrawn(stage, request)).text


async def test_only_the_user_can_answer_and_deny_runs_nothing(stage):
    async with approval(stage) as (request, runs):
        approve = (await stage.press(stage.ann, request, "Review 1")).buttons["Approve 1"]
        for label in request.buttons:
            assert_refused(await stage.press(stage.bob, request, label), "someone else")
        assert_refused(await stage.press(stage.bob, request, data=approve), "someone else")
        await stage.press(stage.ann, request, "Deny 1")
        assert not await runs
    assert f"{stage.ann.name} denied it" in (await redrawn(stage, request)).text


async def test_an_approver_answers_in_place_of_the_user_and_needs_no_other_right(stage):
    await stage.restart(allow=AllowList.parse(f"{stage.platform}:{stage.ann.id}"))
    async with approval(stage, approvers=(stage.bob.id.lower(),)) as (request, runs):
        assert stage.pings() == [stage.bob.id]
        assert "👉 Waiting for an approver: approval to run deploy." in (await card(stage)).text
        assert_refused(await stage.press(stage.ann, request, "Review 1"), "someone else")
        await stage.press(stage.bob, await stage.press(stage.bob, request, "Review 1"), "Approve 1")
        assert await runs
    assert f"{stage.bob.name} approved it." in (await redrawn(stage, request)).text


@pytest.mark.parametrize("end", ["Withdrawn", "Nobody answered in time"])
@pytest.mark.slow
async def test_a_request_that_was_withdrawn_or_has_expired_runs_nothing(stage, clock, end):
    async with approval(stage) as (request, runs):
        screen = await stage.press(stage.ann, request, "Review 1")
        if end == "Withdrawn":
            await stage.command(stage.ann, "hold 2")
        else:
            clock.advance(seconds=WAIT_SECONDS + 1)
        assert_refused(await stage.press(stage.ann, screen, "Approve 1"), end)
        assert not await runs
    closed = await redrawn(stage, request)
    assert (end in closed.text, closed.buttons) == (True, {})


async def test_a_question_is_answered_by_a_button(stage):
    async with asking(stage, stage.tasks(stage.ann), f"Where? {HOSTILE}", options=["EU", "<b>US</b>"]) as answer:
        [question] = stage.messages()
        assert squeezed(HOSTILE) in squeezed(question.text)
        assert (list(question.buttons), stage.pings()) == (["EU", "<b>US</b>", "Other…"], [stage.ann.id])
        assert_refused(await stage.press(stage.bob, question, "EU"), "someone else")
        await stage.press(stage.ann, question, "<b>US</b>")
        assert await answer == "<b>US</b>"
    assert f"{stage.ann.name}: <b>US</b>" in (await redrawn(stage, question)).text


async def test_a_question_is_answered_in_a_private_form(stage):
    async with asking(stage, stage.tasks(stage.ann), options=["EU"]) as answer:
        [question] = stage.messages()
        form = await stage.press(stage.ann, question, "Other…")
        assert (form.kind, form.private) == ("form", True)
        assert "has your answer" in (await stage.submit(stage.ann, form, f"{SECRET}\nplease")).text
        assert await answer == f"{SECRET}\nplease"
    assert f"{stage.ann.name} answered." in (await redrawn(stage, question)).text
    assert SECRET not in stage.ever_public()


async def test_a_question_is_answered_in_words(stage):
    async with asking(stage, stage.tasks(stage.ann)) as answer:
        await stage.say(stage.ann, "Prague")
        assert await answer == "Prague"


async def test_in_czech(stage_class, service):
    async with stage_class(service, language="cs") as stage, approval(stage) as (request, runs):
        assert "Smím spustit deploy pro #1 Ship?" in request.text
        screen = await stage.press(stage.ann, request, stage.words.say("Review") + " 1")
        assert all(f"„{label}“ povolí" in screen.text for label in list(screen.buttons)[:2])
        await stage.press(stage.ann, screen, "Schválit 1")
        assert await runs
        assert "approved" not in (await redrawn(stage, request)).text
