"""Requests from a program that waits for them, and what people see of a request."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskcard.access.permissions import Approval
from taskcard.api import session_of
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service import queries, requests
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.tasks.refusal import Refusal
from taskcard.text import literal_json
from taskcard.views.components import PanelLimits
from taskcard.views.requests import request_message
from tests.core.lists import SCOPE, create
from tests.fakes.turns import until

ANN = Sender(SCOPE.user, "Ann", SCOPE.conversation)


@pytest.fixture
def database_url(any_database_url):
    return any_database_url


@pytest.fixture
def dispatcher(lists):
    return Dispatcher(PlatformContext(lists, SCOPE.platform, words_for(), PanelLimits(5, 1700)))


async def latest(lists):
    view = await queries.conversation(lists, SCOPE, messages=0)
    return view.requests and request_message(view.task_list, view.requests[-1], words_for(), lists.now())


async def put(tasks, arguments):
    """An approval that no process waits for. Returns its call and id."""
    gate, call = ToolGate(session_of(tasks)), ToolCall("deploy", literal_json(arguments), Approval.ASK)
    await create(tasks, "Deploy")
    request = await gate.check(call, 0)
    await gate.session.change(lambda change: requests.open_request(change, request, in_process=True))
    return gate, call, request.id


@pytest.mark.parametrize("how", ["option", "form", "message"])
async def test_ask_returns_the_answer(tasks, lists, dispatcher, how):
    asking = asyncio.create_task(tasks.ask("Which region?", options=["Europe", "Asia"]))
    message = await until(lambda: latest(lists))
    if how == "option":
        await dispatcher.press(ANN, message.buttons[1].data)
    elif how == "form":
        await dispatcher.submit(ANN, (await dispatcher.press(ANN, message.buttons[-1].data)).data, " Africa\n")
    else:
        assert await dispatcher.message(ANN, "Africa") is None
    assert await asking == ("Asia" if how == "option" else "Africa")
    assert (await latest(lists)).buttons == ()


async def test_ask_returns_none_after_its_timeout_and_withdraws_when_cancelled(tasks, lists, clock):
    asking = asyncio.create_task(tasks.ask("Now?", timeout=10))
    await until(lambda: latest(lists))
    clock.advance(seconds=10)
    assert await asking is None
    assert "Nobody answered" in (await latest(lists)).text
    asking = asyncio.create_task(tasks.ask("Later?"))

    async def is_open():
        return (await latest(lists)).buttons

    await until(is_open)
    asking.cancel()
    await asyncio.wait([asking])
    assert "Withdrawn" in (await latest(lists)).text


async def test_ask_withdraws_a_question_that_was_being_stored_when_it_was_cancelled(tasks, lists, monkeypatch):
    loop, open_request = asyncio.get_running_loop(), requests.open_request

    def cancelling(*arguments, **options):
        loop.call_soon_threadsafe(asking.cancel)
        return open_request(*arguments, **options)

    monkeypatch.setattr(requests, "open_request", cancelling)
    asking = asyncio.create_task(tasks.ask("Now?"))
    await asyncio.wait([asking])
    assert "Withdrawn" in (await latest(lists)).text


@pytest.mark.parametrize("arguments", [{"options": "yes"}, {"options": list("abcdefg")}, {"timeout": 0}])
async def test_ask_names_a_wrong_argument(tasks, arguments):
    with pytest.raises(ValueError, match=r"options|timeout"):
        await tasks.ask("Which?", **arguments)


async def test_a_request_whose_process_died_cannot_be_approved(tasks, lists, dispatcher, clock):
    await put(tasks, {})
    screen = await dispatcher.press(ANN, (await latest(lists)).buttons[0].data)
    clock.advance(seconds=requests.ALIVE_SECONDS)
    assert "no longer waits" in (await dispatcher.press(ANN, screen.buttons[0][0].data)).text


async def test_in_a_shared_chat_arguments_are_read_whole_and_in_private(tasks, lists, dispatcher):
    arguments = {"script": "secret step; " * 400}
    gate, call, request_id = await put(tasks, arguments)
    message = await latest(lists)
    assert ("secret" in repr(message), [button.label for button in message.buttons]) == (False, ["Review 1", "Deny 1"])
    assert (await dispatcher.press(Sender("U2", "Bob", SCOPE.conversation), message.buttons[0].data)).refused
    data, read = message.buttons[0].data, ""
    while data:
        screen = await dispatcher.press(ANN, data)
        buttons = {button.label: button.data for row in screen.buttons for button in row}
        data, read = buttons.get("Read on ▶"), read + screen.items[0].code
    assert json.loads(read) == arguments
    assert "Ann approved it" in (await dispatcher.press(ANN, buttons["Approve 1"])).lines[-1]
    assert "secret" not in repr(await latest(lists))

    with pytest.raises(Refusal, match="withdrawn"):
        await gate.check(call._replace(arguments="{}"), 0, request_id)
    assert await gate.check(call, 0, request_id) is None
    with pytest.raises(Refusal, match="once before"):
        await gate.check(call, 0, request_id)


@given(st.dictionaries(st.text(), st.text(st.characters() | st.sampled_from("\u202e\u200b\u3164\x7f\u00a0\U000e0041"))))
def test_shown_arguments_are_the_real_ones_with_nothing_invisible(arguments):
    shown = literal_json(arguments)
    assert json.loads(shown) == json.loads(json.dumps(arguments))
    assert shown.replace("\n", "").isprintable() and "\u3164" not in shown
