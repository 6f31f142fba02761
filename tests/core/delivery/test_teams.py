"""Mentions for people's tasks, closed cards, and the pins of quiet ones."""

from asyncio import sleep

import pytest

from taskcard.delivery import errors, worker
from taskcard.store import restore
from taskcard.store.cards import QUIET_SECONDS
from tests.core.delivery.checks import methods, posted, the_card
from tests.core.lists import update


@pytest.fixture(autouse=True)
def seldom_looks(monkeypatch):
    """Or a week would be 120,000 looks."""
    monkeypatch.setattr(worker, "IDLE_SECONDS", 1800)


async def test_a_quiet_card_is_unpinned_stays_and_is_pinned_at_its_next_change(world, server, chats):
    tasks = await posted(world, "a", "b")
    await sleep(QUIET_SECONDS - 3600)
    await update(server.tasks("b"), 1, description="It does not show, and the list is in use.")
    await sleep(1)
    assert chats.requests == []
    await sleep(3 * 3600)
    [card] = chats.messages("a")
    assert methods(chats) == ["unpin"] and not card.pinned and await world.rows() == []
    await update(tasks, 1, status="completed")
    await sleep(2)
    assert the_card(chats) is card and sorted(methods(chats)) == ["edit", "pin", "unpin"]


async def test_a_refused_unpin_deletes_nothing_and_is_not_repeated(world, server, chats):
    await posted(world)
    chats.refuse("unpin", errors.NotAllowed("no right"))
    await sleep(QUIET_SECONDS + 6 * 3600)
    assert methods(chats) == ["unpin"] and the_card(chats)


async def test_a_closed_card_stays_down_until_its_user_acts(world, server, chats):
    tasks = await posted(world)
    await server.command("a", "close")
    await update(tasks, 1, status="completed")
    await sleep(2)
    await world.write(restore.redraw_cards, world.lists.now())
    await server.delivery.moved("a", "b")
    await sleep(5)
    assert chats.messages("a") == [] == chats.messages("b")
    await server.command("b", "start 2")
    await sleep(2)
    assert the_card(chats, "b")


async def test_a_person_gets_one_mention_when_their_task_is_ready(world, server, chats):
    tasks = await posted(world)
    await server.command("a", "share")
    await server.press(the_card(chats), "Done 2", "bob")
    await server.command("a", "reopen 2")
    await update(tasks, 2, owner="Bob", addBlockedBy=[1])
    await sleep(5)
    assert chats.said("a") == []
    for fields in ({"status": "completed"}, {"status": "pending"}, {"status": "completed"}):
        await update(tasks, 1, **fields)
        await sleep(5)
    [mention] = chats.said("a")
    assert [each.user for each in mention.content.mentions] == ["bob"] and "Book" in mention.text
    await server.press(mention, "Done 2", "bob")
    await sleep(5)
    assert chats.messages("a") == []
