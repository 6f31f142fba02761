"""The sign that the hosted agent is working."""

from asyncio import sleep

import pytest

from taskcard.delivery import errors
from taskcard.delivery.transport import Budget
from tests.core.delivery.checks import gaps, methods


async def test_typing_shows_while_the_agent_works_and_outlasts_a_5xx(world, server, chats):
    chats.spoil("typing", errors.Unavailable())
    async with server.delivery.working(world.scope("a")):
        await sleep(12)
    await sleep(60)
    assert methods(chats) == ["typing"] * 3 and max(gaps(chats.requests)) < 5


async def test_typing_ends_where_it_is_refused(world, server, chats):
    chats.refuse("typing", errors.NotAllowed())
    async with server.delivery.working(world.scope("a")):
        await sleep(60)
    assert len(chats.requests) == 1


@pytest.mark.parametrize("typist", [0, 1], ids=["in the same process", "in another"])
async def test_typing_never_arrives_after_the_answer(world, chats, typist):
    """Slack would go on showing it for two minutes."""
    servers = [world.start(), world.start()]
    chats.spoil("typing", travel=1)
    chats.spoil("reply", answer=10)
    async with servers[typist].delivery.working(world.scope("a")):
        await sleep(0.1)
        await world.answer("a", "Done.")
        await sleep(10)
    await sleep(60)
    assert methods(chats) == ["typing", "reply"] and 1 <= gaps(chats.requests)[0] < 1.1


async def test_typing_that_hangs_holds_an_answer_back_only_until_it_must_have_arrived(world, server, chats):
    chats.spoil("typing", answer=50)
    async with server.delivery.working(world.scope("a")):
        await sleep(0.1)
    await world.answer("a", "Done.")
    await sleep(60)
    assert gaps(chats.requests) == pytest.approx([3], abs=0.01)


async def test_a_429_on_typing_pauses_typing_and_never_an_answer(world, server, chats):
    chats.budgets = lambda *_: (Budget("chat", 10, 2),)
    chats.spoil("typing", errors.RetryAfter(30))
    for _ in range(2):
        async with server.delivery.working(world.scope("a")):
            await sleep(1)
    await world.answer("a", "Done.")
    await sleep(0.1)
    assert methods(chats) == ["typing", "reply"]
