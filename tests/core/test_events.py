"""An event is marked as seen, takes effect and is answered in one transaction."""

import json

import pytest
from sqlalchemy import select

import taskcard
from taskcard.i18n import words_for
from taskcard.interactions.context import ChatReply, PlatformContext, Sender
from taskcard.interactions.dispatcher import ACTIONS_A_MINUTE, Dispatcher
from taskcard.store.tables.delivery import REPLIES
from taskcard.views.components import PanelLimits, PrivateLink
from tests.core.lists import SCOPE, create, get, statuses

ANN = Sender(SCOPE.user, "Ann", SCOPE.conversation)
CHANNEL = Sender(SCOPE.user, "Ann", "T1/C1")
REPLY = ChatReply(SCOPE.conversation, "7")


@pytest.fixture
def database_url(any_database_url):
    return any_database_url


@pytest.fixture
def dispatcher(lists):
    return Dispatcher(PlatformContext(lists, SCOPE.platform, words_for(), PanelLimits(10, 4000)))


async def said(lists):
    rows = await lists.database.read(lambda c: c.execute(select(REPLIES).order_by(REPLIES.c.id)).all())
    return [json.loads(row.content)["message"]["text"] for row in rows]


async def test_a_repeat_has_no_effect_and_no_second_answer(dispatcher, lists, tasks):
    for event_id, text in [("a", "add Milk"), ("a", "add Milk"), ("b", "done 2"), ("c", "add Eggs"), ("b", "done 2")]:
        assert await dispatcher.command(ANN, text, private=False, event_id=event_id, reply=REPLY) is None
    assert await statuses(tasks) == {1: "pending", 2: "pending"}
    assert await said(lists) == [
        "Added 1 task: #1.",
        "There is no task #2. It may have been deleted.",
        "Added 1 task: #2.",
    ]


async def test_an_event_whose_transaction_was_lost_is_new_when_it_comes_again(dispatcher, lists, tasks, monkeypatch):
    def outage(*_):
        raise taskcard.StoreUnavailable("away")

    with monkeypatch.context() as patch:
        patch.setattr(lists.store, "save", outage)
        answer = await dispatcher.command(ANN, "add Milk", private=False, event_id="a", reply=REPLY)
    assert ("not available" in answer.text, await said(lists)) == (True, [])
    await dispatcher.command(ANN, "add Milk", private=False, event_id="a", reply=REPLY)
    assert await statuses(tasks) == {1: "pending"}


async def test_a_command_above_threads_takes_the_only_list_that_fits_or_asks(dispatcher, service, tasks):
    top = service.tasks(taskcard.Scope(SCOPE.platform, SCOPE.user, CHANNEL.conversation))
    await create(service.tasks(taskcard.Scope(SCOPE.platform, SCOPE.user, "T1/C10")), *"VWXYZ")
    await create(top, "Milk", "Eggs")
    await create(tasks, "Build", "Test", "Deploy")

    async def command(text, private=True):
        return await dispatcher.command(CHANNEL, text, private=private, beneath=True)

    assert (await command("hold 3")).text == "On hold: #3 Deploy."
    assert "no task #5" in (await command("hold 5")).text
    link = await command("hold 2", private=False)
    assert isinstance(link, PrivateLink)
    choice = await dispatcher.press(CHANNEL, link.button.data)
    assert ["held" in await get(each, 2) for each in (top, tasks)] == [False, False]
    [thread] = [item for item in choice.items if "Build" in item.detail]
    assert (await dispatcher.press(CHANNEL, thread.buttons[0].data)).text == "On hold: #2 Test."
    assert (await command("hold 2")).text == "On hold: #2 Eggs."


async def test_repeats_are_no_flood(dispatcher, tasks):
    for _ in range(ACTIONS_A_MINUTE + 1):
        await dispatcher.command(ANN, "add Milk", private=True, event_id="a")
    assert (await dispatcher.command(ANN, "add Eggs", private=True, event_id="b")).text == "Added 1 task: #2."
