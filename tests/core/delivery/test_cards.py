"""A card's life while the platform does what it is asked."""

from asyncio import sleep

import pytest

from taskcard.delivery.transport import Budget
from taskcard.delivery.worker import REST_SECONDS
from taskcard.store.tables.delivery import BUDGETS, CARDS
from taskcard.tasks.model import Driver
from tests.core.delivery.checks import gaps, methods, now, posted, the_card
from tests.core.lists import create, update


async def test_a_card_is_posted_pinned_edited_unpinned_and_deleted(world, server, chats):
    tasks = server.tasks("a")
    await create(tasks, "Pack", "Book")
    await sleep(1)
    assert "0 of 2 done" in the_card(chats).text
    await update(tasks, 1, status="completed")
    await sleep(1)
    assert "1 of 2 done" in the_card(chats).text
    await update(tasks, 2, status="completed")
    await sleep(1)
    assert methods(chats) == ["post", "pin", "edit", "unpin", "delete"]
    assert chats.messages("a") == [] == await world.rows()


async def test_without_pinning_there_is_no_pin_and_no_unpin(world, chats):
    tasks = world.start(pin=False).tasks("a")
    await create(tasks, "Pack")
    await sleep(1)
    await update(tasks, 1, status="completed")
    await sleep(1)
    assert methods(chats) == ["post", "delete"]


async def test_neither_time_nor_a_change_that_does_not_show_costs_a_call(world, server, chats):
    tasks = await posted(world)
    await update(tasks, 1, description="Private, and so not on the card.")
    await create(tasks.subagent("explore"), "Look around")
    await sleep(3700)
    assert chats.requests == [] == await world.rows()


async def test_work_that_was_over_before_a_server_ran_is_never_posted(world, chats):
    await create(world.tasks("a"), "Pack")
    await update(world.tasks("a"), 1, status="completed")
    await create(world.tasks("b"), "Book")
    assert await world.start().delivery.flush(10)
    assert methods(chats, "a") == [] and "Book" in the_card(chats, "b").text


async def test_a_burst_goes_out_at_once_then_once_a_slot_and_the_last_change_arrives(world, server, chats):
    chats.budgets = lambda call, conversation: (Budget(call, 5, 5),)
    tasks, began = await posted(world), now()
    for number in range(100):
        await update(tasks, 1, subject=f"Take {number}")
        await sleep(0.025)
    await sleep(1)
    assert "Take 99" in the_card(chats).text
    assert chats.requests[0].at - began < 0.01
    assert gaps(chats.requests) == pytest.approx([1, 1, 1], abs=0.01)


async def test_a_change_during_a_call_follows_it_and_never_waits_for_it(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", answer=10)
    await update(tasks, 1, subject="First")
    await sleep(1)
    began = now()
    await update(tasks, 1, subject="Second")
    assert now() - began < 0.01
    await sleep(10)
    assert "Second" in the_card(chats).text and gaps(chats.requests) == pytest.approx([10], abs=0.1)


async def test_a_turn_that_dies_stops_showing_as_work(world, chats):
    session = world.start(hosting=True).session(Driver.HOSTED, "a")
    await posted(world)
    await session.begin_turn()
    for _ in range(6):
        await sleep(10)
        await session.renew()
    assert "is working" in the_card(chats).text
    await sleep(31)
    assert "is idle" in the_card(chats).text and "Continue" in the_card(chats).buttons
    assert methods(chats) == ["edit", "edit"]


async def test_a_person_can_move_the_card_to_the_bottom(world, server, chats):
    await posted(world)
    old = the_card(chats)
    await server.command("a", "card")
    await sleep(1)
    assert old.deleted and the_card(chats).content == old.content


@pytest.mark.parametrize(
    "seconds_after_post", [0.005, REST_SECONDS + 0.005, 10], ids=["during post", "during pin", "later"]
)
async def test_removing_a_user_takes_the_card_down_and_leaves_no_row(world, server, chats, seconds_after_post):
    await sleep(1)
    await create(server.tasks("a"), "Pack")
    await sleep(seconds_after_post)
    await world.service.remove_user("chat", "ann")
    await sleep(2)
    assert methods(chats)[0] == "post" and chats.messages("a") == []
    assert await world.rows() == [] == await world.rows(CARDS)


async def test_conversations_that_have_come_and_gone_leave_nothing_behind(world, server, chats):
    chats.budgets = lambda call, conversation: (Budget(conversation, 5, 5),)
    conversations = [f"c{number}" for number in range(30)]
    await posted(world, *conversations)
    for conversation in conversations:
        await world.service.remove_conversation("chat", conversation)
    await sleep(120)
    await create(server.tasks("new"), "Pack")
    await sleep(1)
    assert [row.key for row in await world.rows(BUDGETS)] == ["new"]
    assert [row.conversation for row in await world.rows(CARDS)] == ["new"]


async def test_the_observer_hears_of_each_call_and_of_the_lag(world, chats):
    class Observer:
        calls, lags = [], []

        def platform_call(self, *call):
            self.calls.append(call)

        def card_lag(self, platform, seconds):
            self.lags.append(seconds)

    chats.spoil("post", travel=2)
    chats.spoil("pin", KeyError("a fault in the adapter"), lands=True)
    chats.lose_answer("pin")
    await create(world.start(observer=Observer()).tasks("a"), "Pack")
    await sleep(10)
    results = [("post", "ok"), ("pin", "error"), ("pin", "unavailable"), ("pin", "ok")]
    assert Observer.calls == [("chat", *result) for result in results]
    assert Observer.lags == pytest.approx([2], abs=0.1)
