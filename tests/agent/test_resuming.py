"""Much can change while a turn waits for a person. None of it may run a call that should not, or leave a lie."""

import pytest

from taskcard.api import Service
from taskcard.service import requests, tokens
from taskcard.tasks.requests import question
from tests.agent.test_governing import CREATE, FINISH_BUILD, START_DEPLOY, act, delegate, room  # noqa: F401
from tests.fakes.model import call, say
from tests.fakes.turns import ANN, plan_of, until

pytestmark = pytest.mark.slow

# ruff: noqa: F811


@pytest.fixture
def model_name():
    return "openai-chat:scripted"


async def waiting(room, table=(), count=1):
    """Leave a turn waiting, and no server. Returns its requests."""
    async with room(table) as first:
        await first.write("Ship it")
        return sorted(await first.open(count), key=lambda request: request.code)


async def test_a_denial_stands_though_the_tool_no_longer_asks(room, model, tmp_path):
    (tmp_path / "notes").write_text("the secret")
    model.add(call("files_read", {"path": str(tmp_path / "notes")}), say("Fine."))
    [request] = await waiting(room, {"ask": "files_read"})
    async with room() as second:
        await second.press(request, "Deny")
        await second.chat.next_answer()
    assert "denied it" in model.requests[-1].tool_results[-1]


@pytest.mark.parametrize("table", [{"approvers": "telegram:2"}, {"deny": "files_write"}], ids=["approvers", "deny"])
async def test_an_approval_does_not_outlast_the_rights_under_which_it_was_asked(room, model, act, table):
    model.add(CREATE, act("build") + FINISH_BUILD, say("I could not."))
    [request] = await waiting(room)
    async with room(table) as second:
        await second.press(request, "Approve 1")
        assert (await second.chat.next_answer(), second.ran) == ("I could not.", [])
        assert (await second.chat.statuses())[0] == "in_progress"
        assert "Withdrawn" in (await second.messages())[0].text


async def test_one_message_can_wait_twice_and_each_call_runs_once(room, model, act):
    model.add(CREATE, act("build") + FINISH_BUILD + START_DEPLOY + act("deploy"), say("Done."))
    async with room() as room:
        await room.write("Ship it")
        await room.press((await room.open())[0], "Approve 1")
        await room.chat.ended(2)
        await room.press((await room.open())[0], "Approve 2")
        assert (await room.chat.next_answer(), room.ran) == ("Done.", ["build", "deploy"])


@pytest.mark.parametrize(
    ("label", "ran", "status"), [("Approve 1", ["deep"], "completed"), ("Deny 1", [], "in_progress")]
)
async def test_nothing_builds_on_a_nested_sub_agent_that_was_denied(room, model, act, label, ran, status):
    model.add(CREATE, delegate("Build it") + FINISH_BUILD, delegate("Compile it"), act("deep"))
    model.add(say("Inner."), say("Outer."), say("Over."))
    async with room(subagent_depth=2) as room:
        await room.write("Ship it")
        await room.press((await room.open())[0], label)
        assert (await room.chat.next_answer(), room.ran) == ("Over.", ran)
        assert (await room.chat.statuses())[0] == status


async def test_no_delegation_builds_on_a_denied_call(room, model, act):
    model.add(CREATE, act("build") + FINISH_BUILD + delegate("Deploy it"), say("Fine."))
    async with room() as room:
        await room.write("Ship it")
        await room.press((await room.open())[0], "Deny 1")
        assert await room.chat.next_answer() == "Fine."
    assert "may build on it" in model.requests[-1].tool_results[-1]


async def test_a_sub_agent_that_cannot_go_on_does_not_look_at_work(room, model, act):
    model.add(
        CREATE, delegate("Build it"), call("TaskCreate", plan_of("Compile")) + act("compile"), say("I could not.")
    )
    [request] = await waiting(room)
    async with room(subagent_depth=0) as second:
        await second.press(request, "Approve 1")
        assert (await second.chat.next_answer(), second.ran) == ("I could not.", [])
        assert await second.chat.statuses("general-1") == ["pending"]


@pytest.mark.parametrize("taker", ["token", "program"])
@pytest.mark.parametrize("approved", [1, 2])
async def test_another_agent_that_takes_the_list_ends_the_turn_that_waits(room, lists, model, act, taker, approved):
    model.add(CREATE, delegate("Build it"), call("TaskCreate", plan_of("Compile")) + act("one") + act("two"))
    async with room() as room:
        await room.write("Ship it")
        asked = await room.open(2)
    for request in asked[:approved]:
        await room.press(request, "Approve 1")
    await (tokens.issue(lists, ANN) if taker == "token" else Service(lists).tasks(ANN).begin_turn())
    assert not (await room.chat.plan()).turn.is_pending
    assert ["Withdrawn" in message.text for message in await room.messages()] == [True, True]
    assert await room.chat.statuses("general-1") == ["pending"]


async def test_the_question_of_a_script_that_died_holds_no_turn_back(room, lists, model, act, clock):
    model.add(act("deploy"), say("Done."))
    async with room() as room:
        await room.write("Ship it")
        [request] = await room.open()
        list_id = (await room.chat.plan()).id
        await lists.change(list_id, lambda change: requests.open_request(change, question("Who?", []), in_process=True))
        await room.press(request, "Approve")
        clock.advance(seconds=requests.ALIVE_SECONDS)
        await until(lambda: room.ran == ["deploy"])
        assert await room.chat.next_answer() == "Done."
