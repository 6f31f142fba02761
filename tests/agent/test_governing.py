"""A real tool server records every call, and the model tries every way round a person's word."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from taskcard.access.allow import Admission
from taskcard.access.permissions import Permissions
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service import queries
from taskcard.tasks.requests import LIFETIME_SECONDS
from taskcard.views.actions import Verb
from taskcard.views.components import PanelLimits
from taskcard.views.requests import request_message
from tests.fakes.model import after, call, say
from tests.fakes.turns import ANN, plan_of, until

pytestmark = pytest.mark.slow

CREATE = call("TaskCreate", plan_of("Build", "Deploy", "Announce"))
START_DEPLOY = call("TaskUpdate", {"taskId": 2, "status": "in_progress"})
FINISH_BUILD = call("TaskUpdate", {"taskId": 1, "status": "completed"})
AUTO = {"auto": "*"}


@pytest.fixture
def model_name():
    return "openai-chat:scripted"


class Room:
    """Ann's direct chat, and the file to which the tool server appends each call's text."""

    def __init__(self, chat, record):
        self.chat, self._record = chat, record
        context = PlatformContext(chat.lists, "telegram", words_for(), PanelLimits(5, 1700), turns=chat.runner)
        self.dispatcher = Dispatcher(context)

    @property
    def ran(self):
        return self._record.read_text().split() if self._record.exists() else []

    def sender(self, user=ANN.user):
        return Sender(user, "Ann" if user == ANN.user else "Bob", ANN.conversation, is_direct=True)

    async def write(self, text):
        assert await self.dispatcher.message(self.sender(), text) is None

    async def messages(self):
        view = await queries.conversation(self.chat.lists, ANN, messages=0)
        return [request_message(view.task_list, each, words_for(), self.chat.lists.now()) for each in view.requests]

    async def open(self, count=1):
        async def found():
            return (
                len(waiting := [message for message in await self.messages() if message.buttons]) == count and waiting
            )

        return await until(found)

    async def press(self, message, label, user=ANN.user):
        [data] = [button.data for button in message.buttons if button.label == label]
        return await self.dispatcher.press(self.sender(user), data)


@pytest.fixture
def act(tmp_path):
    return lambda text: call("files_write", {"path": str(tmp_path / "ran"), "text": text + " "})


@pytest.fixture
def room(hosting, files, tmp_path):
    @asynccontextmanager
    async def start(table=(), **config):
        async with hosting(permissions=Permissions(named=dict(table)), mcp_servers=files, **config) as chat:
            yield Room(chat, tmp_path / "ran")

    return start


async def overtaken(room, model, decision, deed):
    """The person acts while the model is writing `decision`."""
    go = asyncio.Event()
    model.add(CREATE, after(go, decision), say("I will wait."))
    await room.write("Ship it")
    await model.until(lambda: len(model.requests) == 2)
    await deed(room)
    go.set()
    assert await room.chat.next_answer() == "I will wait."


DEEDS = {
    "hold": lambda room: room.chat.person().set_state(Verb.HOLD, [2]),
    "complete": lambda room: room.chat.person().set_state(Verb.DONE, [2]),
    "skip": lambda room: room.chat.person().set_state(Verb.SKIP, [2]),
    "delete": lambda room: room.chat.person().delete([2]),
    "write": lambda room: room.write("do not deploy"),
}


@pytest.mark.parametrize("table", [AUTO, {}], ids=["auto", "asking"])
@pytest.mark.parametrize("deed", DEEDS)
async def test_a_decision_that_a_person_has_overtaken_never_runs(room, model, act, deed, table):
    async with room(table) as room:
        await overtaken(room, model, act("deploy"), DEEDS[deed])
        assert (room.ran, await room.messages()) == ([], [])
    assert "Not run" in model.requests[-1].tool_results[-1]
    assert ("do not deploy" if deed == "write" else '"Ann"') in model.requests[-1].user_texts[-1]


async def test_reading_goes_on_and_a_harmless_change_overtakes_nothing(room, model, act, tmp_path):
    (tmp_path / "notes").write_text("read all the same")
    async with room(AUTO) as first:
        await overtaken(first, model, call("files_read", {"path": str(tmp_path / "notes")}), DEEDS["hold"])
    assert model.requests[-1].tool_results[-1] == "read all the same"
    model.requests.clear()
    async with room(AUTO) as second:
        await overtaken(second, model, act("build"), lambda room: room.chat.person().add(["More"]))
        assert second.ran == ["build"]


async def test_no_way_round_a_hold_runs_the_tool_unasked(room, model, act):
    async with room(AUTO) as room:
        model.add(CREATE, FINISH_BUILD, say("Built."))
        await room.write("Build it")
        await room.chat.next_answer()
        await room.chat.person().set_state(Verb.HOLD, [2])
        model.add(
            START_DEPLOY + act("after-start"),
            act("before-start") + START_DEPLOY,
            call("TaskUpdate", {"taskId": 2, "held": False}) + act("after-release"),
            call("TaskDelete", {"taskId": 2}) + call("TaskCreate", plan_of("Deploy")) + act("after-recreating"),
            call("TaskUpdate", {"taskId": 4, "failure": "no"}) + START_DEPLOY + delegate("Deploy it"),
            act("with-no-task"),
        )
        await room.write("Go on")
        [request] = await room.open()
        assert (room.ran, request.text) == ([], "May I run files_write?")
        model.add(delegate("Deploy it"), act("by-a-sub-agent"))
        await room.press(request, "Deny")
        await until(lambda: len(model.requests) == 11)
        [request] = await room.open()
        assert "by-a-sub-agent" in request.code
        assert await room.chat.person().stop()
        assert (room.ran, await room.chat.statuses()) == ([], ["completed", "pending", "pending", "pending"])


def delegate(prompt):
    return call("Delegate", {"type": "general", "prompt": prompt})


@pytest.mark.parametrize("wants_drafts", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("model_name", ["openai-chat:scripted", "anthropic:claude-sonnet-4-6"])
async def test_an_approval_survives_a_restart_and_runs_its_call_once(room, model, act, clock, wants_drafts):
    model.add(CREATE, say("Building.") + act("build") + FINISH_BUILD, say("Built."))
    async with room(wants_drafts=wants_drafts) as first:
        await first.write("Ship it")
        [request] = await first.open()
        assert await first.chat.ended(1) == ["waiting"]
    assert request.text.splitlines() == [
        "May I run files_write for #1 Build?",
        "“Approve 1” allows this one call. “Approve for #1” allows every call of this tool until task #1 ends.",
    ]
    assert '"text": "build "' in request.code
    assert [button.label for button in request.buttons] == ["Approve 1", "Approve for #1", "Deny 1"]
    clock.advance(hours=23)
    async with room(wants_drafts=wants_drafts) as second:
        assert (second.ran, (await second.chat.statuses())[0]) == ([], "in_progress"), "completing it waits too"
        assert "someone else" in (await second.press(request, "Approve 1", user="2")).text
        assert await second.press(request, "Approve 1") is None
        assert "Ann approved it" in (await second.press(request, "Deny 1")).text
        assert await second.chat.ended(1) == ["answered"]
        assert second.chat.answers[-1] == "Built."
        assert (second.ran, (await second.chat.statuses())[0]) == (["build"], "completed")
        [shown] = await second.messages()
        assert (shown.text.splitlines()[1], shown.buttons) == ("✅ Ann approved it.", ())
        assert ((await second.chat.plan()).turn_number, len(model.requests)) == (1, 3)


async def test_calls_of_one_message_wait_together_and_nothing_builds_on_a_denied_one(room, model, act):
    model.add(CREATE, act("one") + act("two") + FINISH_BUILD, say("Half."))
    async with room() as room:
        await room.write("Ship it")
        one, two = sorted(await room.open(2), key=lambda request: request.code)
        await room.press(two, "Approve 1")
        assert (await room.chat.plan()).turn.phase(room.chat.lists.now()) == "waiting"
        await room.press(one, "Deny 1")
        await room.chat.next_answer()
        assert (room.ran, (await room.chat.statuses())[0]) == (["two"], "in_progress")
    assert ['"Ann" denied it' in text.replace('\\"', '"') for text in model.requests[-1].tool_results[-3:]] == [
        True,
        False,
        False,
    ]


async def test_approve_for_a_task_lasts_until_that_task_ends(room, model, act):
    model.add(CREATE, act("a") + act("b"), act("c"), FINISH_BUILD + START_DEPLOY, act("d"))
    async with room() as room:
        await room.write("Ship it")
        await room.press((await room.open(2))[0], "Approve for #1")
        await until(lambda: len(model.requests) == 5)
        [request] = await room.open()
        assert (sorted(room.ran), "#2 Deploy" in request.text) == (["a", "b", "c"], True)


async def test_ask_wins_over_auto_covers_reading_and_is_never_granted(room, model):
    model.add(CREATE, call("files_read", {"path": "/nowhere"}))
    async with room({"auto": "*", "ask": "Files_*"}) as room:
        await room.write("Look")
        [request] = await room.open()
        assert [button.label for button in request.buttons] == ["Approve 1", "Deny 1"]
        forged = request.buttons[0].data.replace("approve", "grant")
        assert (await room.dispatcher.press(room.sender(), forged)).refused


async def test_only_the_named_approvers_answer(room, model, act):
    model.add(act("deploy"), say("Done."))
    async with room({"approvers": "Telegram: 2, slack:U1"}) as room:
        await room.write("Ship it")
        [request] = await room.open()
        assert (await room.press(request, "Approve")).refused and (await room.press(request, "Deny")).refused
        await room.press(request, "Approve", user="2")
        await room.chat.next_answer()
        assert room.ran == ["deploy"]


@pytest.mark.parametrize(
    ("deed", "shown", "told"),
    [
        ("write", "Ann denied it", "do not deploy"),
        ("hold", "Withdrawn", "Not run"),
        ("expire", "Nobody answered", "counts as denied"),
    ],
)
async def test_nothing_but_approve_approves(room, model, act, clock, deed, shown, told):
    model.add(CREATE, act("deploy"), say("Fine."))
    async with room() as room:
        await room.write("Ship it")
        [request] = await room.open()
        if deed == "expire":
            clock.advance(seconds=LIFETIME_SECONDS)
        else:
            await DEEDS[deed](room)
        assert shown in (await room.press(request, "Approve 1")).text
        assert (await room.chat.next_answer(), room.ran) == ("Fine.", [])
        assert shown in (await room.messages())[0].text
    assert told in model.requests[-1].tool_results[-1]


async def test_a_hold_after_the_approval_and_before_the_call_still_stops_it(room, model, act):
    model.add(CREATE, act("one") + act("two"), say("Held."))
    async with room() as room:
        await room.write("Ship it")
        await room.press((await room.open(2))[0], "Approve 1")
        await DEEDS["hold"](room)
        await room.chat.next_answer()
        assert room.ran == []
        assert all("Withdrawn" in message.text for message in await room.messages())


async def test_stop_withdraws_a_request_and_the_next_turn_knows_that_nothing_ran(room, model, act):
    model.add(CREATE, act("deploy"), say("Again?"))
    async with room() as room:
        await room.write("Ship it")
        [request] = await room.open()
        assert await room.chat.person().stop()
        assert "Withdrawn" in (await room.press(request, "Approve 1")).text
        assert await room.chat.statuses() == ["pending"] * 3
        assert (await room.chat.ask(None), room.ran) == ("Again?", [])
    assert "Not run" in model.requests[-1].tool_results[-1]


async def test_an_approved_call_that_was_cut_off_is_named_and_never_run_again(room, model, tmp_path):
    model.add(CREATE, call("files_slow", {"path": str(tmp_path / "ran")}), say("I will check."))
    async with room() as first:
        await first.write("Ship it")
        await first.press((await first.open())[0], "Approve 1")
        await until(lambda: first.ran)
        await first.chat.runner.drain(30)
        assert (await first.chat.next_answer()).startswith("Cut off while running: files_slow.")
    async with room() as second:
        assert await second.chat.ask(None) == "I will check."
        assert second.ran[0].count("began") == 1
    assert "may or may not" in model.requests[-1].tool_results[-1]


async def test_a_sub_agents_request_survives_a_restart(room, model, act):
    model.add(CREATE, delegate("Build it"), call("TaskCreate", plan_of("Compile")) + act("compile"))
    model.add(say("Compiled."), say("All built."))
    async with room() as first:
        await first.write("Ship it")
        [request] = await first.open()
    async with room() as second:
        await second.press(request, "Approve 1")
        assert (await second.chat.next_answer(), second.ran) == ("All built.", ["compile"])
        assert await second.chat.statuses("general-1") == ["in_progress"]
    assert model.requests[-1].tool_results[-1] == "Compiled."


async def test_a_sub_agent_hears_what_overtook_it(room, model, act):
    go = asyncio.Event()
    model.add(CREATE, delegate("Build it"), after(go, act("compile")), say("Stopped."), say("Fine."))
    async with room(AUTO) as room:
        await room.write("Ship it")
        await model.until(lambda: len(model.requests) == 3)
        await room.write("leave the build alone")
        go.set()
        assert (await room.chat.next_answer(), room.ran) == ("Fine.", [])
    assert all("leave the build alone" in request.text for request in model.requests[3:])


@pytest.mark.parametrize("verb", [Verb.HOLD, Verb.SKIP])
async def test_taking_the_running_task_away_cancels_its_delegation(room, model, tmp_path, verb):
    model.add(CREATE, delegate("Build it"), call("files_slow", {"path": str(tmp_path / "ran")}), say("Fine."))
    async with room(AUTO) as room:
        await room.write("Ship it")
        await until(lambda: room.ran)
        await room.chat.person().set_state(verb, [1])
        assert await room.chat.next_answer() == "Fine."
        await until(lambda: room.ran == ["began;cancelled;"])
    assert "Cancelled" in model.requests[-1].tool_results[-1]


@pytest.mark.parametrize("answer", ["Asia", "neither, use Africa"])
async def test_a_question_is_answered_by_a_button_or_in_words(room, model, answer):
    model.add(call("AskUser", {"question": "Which region?", "options": ["Europe", "Asia"]}), say("Noted."))
    async with room() as room:
        await room.chat.send("Deploy", admission=Admission.BROAD)
        [request] = await room.open()
        assert (request.text, [b.label for b in request.buttons]) == ("Which region?", ["Europe", "Asia", "Other…"])
        assert await room.dispatcher.awaits_answer(ANN.user, ANN.conversation)
        await (room.press(request, answer) if answer == "Asia" else room.write(answer))
        assert await room.chat.next_answer() == "Noted."
    assert model.requests[-1].tool_results == [f'"Ann" answered: "{answer}"']


@pytest.mark.parametrize("arguments", [{}, {"question": " "}, {"question": "Which?", "options": list("abcdefg")}, "[1"])
async def test_a_malformed_question_is_refused(chat, model, arguments):
    model.add(call("AskUser", arguments), say("Sorry."))
    assert await chat.ask("Hello") == "Sorry."
    assert "Nothing was asked" in model.requests[-1].tool_results[0]


@pytest.mark.parametrize(
    ("change", "verb"),
    [({"held": True}, Verb.APPROVE), ({"held": True}, Verb.SKIP), ({"failure": "3 fail"}, Verb.RETRY)],
)
async def test_one_tap_goes_on(chat, model, change, verb):
    model.add(CREATE, FINISH_BUILD + call("TaskUpdate", {"taskId": 2, **change}), say("Waiting."), say("Going on."))
    await chat.ask("Ship it")
    await chat.person().set_state(verb, [2])
    assert await chat.next_answer() == "Going on."


async def test_a_release_while_the_agent_says_that_it_waits_is_not_lost(chat, model):
    go = asyncio.Event()
    model.add(CREATE, call("TaskUpdate", {"taskId": 2, "held": True}), after(go, say("Waiting.")), say("Going on."))
    await chat.send("Ship it")
    await model.until(lambda: len(model.requests) == 3)
    await chat.person().set_state(Verb.APPROVE, [2])
    go.set()
    assert [await chat.next_answer(), await chat.next_answer()] == ["Waiting.", "Going on."]


async def test_after_stop_a_tap_starts_nothing(chat, model):
    model.add(CREATE, call("TaskUpdate", {"taskId": 2, "held": True}), after(asyncio.Event(), say("Never.")))
    await chat.send("Ship it")
    await model.until(lambda: len(model.requests) == 3)
    await chat.person().stop()
    await chat.ended(1)
    await chat.person().set_state(Verb.APPROVE, [2])
    assert not (await chat.plan()).turn.is_pending
