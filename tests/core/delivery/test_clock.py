"""The wall clock is set back an hour. Nothing waits longer than it would have from its beginning."""

import asyncio
from asyncio import sleep

import pytest

from taskcard.delivery import errors
from taskcard.delivery.transport import Budget, Call
from taskcard.views.components import TextMessage
from tests.core.delivery.checks import gaps, methods, posted, said, the_card
from tests.core.lists import update

WINDOW = 10


@pytest.fixture(params=["while running", "with a restart"])
def set_back(request, world, server, chats):
    chats.budgets, chats.limits = lambda *_: (Budget("bot", 1, WINDOW),), lambda *_: [("bot", 1, WINDOW)]

    async def set_back():
        if request.param == "with a restart":
            await server.kill()
        asyncio.get_running_loop().set_back += 3600
        return world.start() if request.param == "with a restart" else server

    return set_back


async def test_a_card_and_a_reply_wait_one_window_each(world, chats, set_back):
    await posted(world)
    await update(world.tasks("a"), 1, subject="First")
    await sleep(1)
    await set_back()
    await world.answer("a", "Done.")
    await update(world.tasks("a"), 1, subject="Second")
    await sleep(2 * WINDOW + 1)
    assert said(chats) == ["Done."] and "Second" in the_card(chats).text


async def test_what_was_already_waiting_goes_out(world, chats, set_back):
    await posted(world, "a", "b")
    await world.answer("a", "One.\n\nTwo.")
    await world.answer("a", "Three.")
    await update(world.tasks("b"), 1, subject="First")
    await sleep(1)
    await set_back()
    await sleep(3 * WINDOW + 6)
    assert said(chats) == ["One.", "Two.", "Three."] and "First" in the_card(chats, "b").text


@pytest.mark.parametrize(
    ("fate", "seconds"),
    [
        ({"error": errors.RetryAfter(30)}, 30),
        ({"error": errors.RetryAfter(30, "unheard of")}, 30),
        ({"error": errors.RetryAfter(12), "answer": 2}, 20),
        ({"error": errors.Unavailable()}, WINDOW),
        ({"error": errors.Unavailable(), "answer": 12}, 22),
    ],
    ids=["429", "429 of no budget", "429 under way", "back-off", "lease"],
)
async def test_a_pause_or_lease_lasts_no_longer_than_it_was_meant_to(world, chats, set_back, fate, seconds):
    chats.spoil("reply", **fate)
    await world.answer("a", "Done.")
    await sleep(0.5)
    await set_back()
    await sleep(seconds + 6)
    assert said(chats) == ["Done."] and gaps(chats.requests)[0] >= min(seconds, 20) - 6


async def test_a_long_call_keeps_its_lease(world, server, chats):
    world.start()
    chats.spoil("reply", answer=50)
    await world.answer("a", "Done.")
    await sleep(1)
    asyncio.get_running_loop().set_back += 3600
    assert await server.delivery.flush(60) and methods(chats) == ["reply"]


async def test_an_adapters_own_call_waits_one_window(world, chats, set_back):
    await world.answer("a", "Done.")
    await sleep(1)
    server = await set_back()
    await server.delivery.spend(Call.POST, "a", lambda: chats.send_message("a", TextMessage("Hi"), "1"))
    assert gaps(chats.requests)[0] < WINDOW + 2


async def test_a_server_whose_clock_is_a_little_behind_repeats_nothing(world, chats):
    loop = asyncio.get_running_loop()
    world.start()
    world.start(clock=lambda: loop.now() - 2)
    chats.spoil("reply", answer=45, times=3)
    await world.answer("a", "One.\n\nTwo.\n\nThree.")
    await sleep(140)
    assert said(chats) == ["One.", "Two.", "Three."]
