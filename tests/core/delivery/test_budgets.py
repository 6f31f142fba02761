"""How cards, replies and processes share a platform's budgets, and what a 429 pauses."""

import asyncio
from asyncio import sleep
from functools import partial

import pytest

from taskcard.delivery import errors
from taskcard.delivery.rate_limiter import RateLimiter
from taskcard.delivery.transport import Budget, Call
from taskcard.views.components import TextMessage
from tests.core.delivery import limits
from tests.core.delivery.chats import Fate
from tests.core.delivery.checks import gaps, methods, now, posted, the_card
from tests.core.delivery.virtual import threadless_database
from tests.core.delivery.world import World
from tests.core.lists import update


def one_for_all(chats, calls, seconds):
    chats.budgets = lambda call, conversation: (Budget(conversation, 100, 1), Budget("bot", calls, seconds))
    chats.limits = lambda kind, conversation: [("bot", calls, seconds)]


async def keep_busy(world, conversations, seconds, every=1.0):
    end = now() + seconds
    while now() < end:
        for conversation in conversations:
            await update(world.tasks(conversation), 1, subject=f"At {now()}")
        await sleep(every)


@pytest.mark.parametrize("processes", [1, 3])
async def test_busy_cards_take_turns_and_use_the_budget_up(world, chats, processes):
    conversations = list("abcdef")
    for _ in range(processes):
        world.start()
    await posted(world, *conversations)
    one_for_all(chats, 4, 5)
    await keep_busy(world, conversations, 60, every=2)
    assert len(chats.requests) >= 0.95 * 48
    assert max(gap for each in conversations for gap in gaps(chats.calls("edit", each))) <= 1.2 * 6 * 1.25


async def test_cards_go_on_as_soon_as_an_adapters_call_has_had_the_slot_that_was_kept(world, server, chats):
    conversations = [f"c{number}" for number in range(30)]
    await posted(world, *conversations)
    one_for_all(chats, 2, 0.1)
    await keep_busy(world, conversations, 0.6, every=0.6)

    def ask_until_refused(connection):
        limiter = RateLimiter(connection, chats.platform, server.lists.now)
        while not limiter.take_first(chats.budgets(Call.MEMBERS, "")):
            pass

    # The caller wakes late for its slot, so the cards have stood back by then.
    await server.lists.database.write(ask_until_refused)
    await sleep(0.2)
    await server.delivery.spend(Call.MEMBERS, "", partial(sleep, 0))
    sent = len(chats.requests)
    await sleep(0.15)
    assert 0 < sent < len(chats.requests) < 30


async def test_latency_cannot_crowd_calls_past_a_limit(world, server, chats):
    conversations = list("abcd")
    await posted(world, *conversations)
    one_for_all(chats, 2, 1)
    chats.usual_fate = lambda method: Fate(travel=[2.9, 0.001, 1, 0.3, 0.001][len(chats.requests) % 5])
    await keep_busy(world, conversations, 30)
    assert len(chats.requests) > 20 and chats.violations == []


async def test_a_restart_does_not_refill_a_budget(world, server, chats):
    await posted(world, "a", "b")
    one_for_all(chats, 1, 30)
    await update(server.tasks("a"), 1, status="completed")
    await sleep(1)
    await server.kill()
    await update(world.start().tasks("b"), 1, status="completed")
    await sleep(31)
    assert gaps(chats.requests) == pytest.approx([30], abs=0.1)


async def test_an_answer_goes_before_the_cards_that_were_waiting(world, server, chats):
    conversations = list("abcdef")
    await posted(world, *conversations)
    one_for_all(chats, 1, 2)
    await keep_busy(world, conversations, 1)
    await world.answer("z", "Done.")
    await sleep(15)
    assert methods(chats) == ["edit", "reply", *["edit"] * 5]


@pytest.mark.parametrize(
    ("named", "paused"), [(None, ["a/1", "a/2"]), ("bot", ["a/1", "a/2", "b"]), ("unheard of", ["a/1"])]
)
async def test_a_429_pauses_its_budget_in_every_process_and_nothing_else(world, server, chats, named, paused):
    chats.budgets = lambda call, conversation: (Budget(conversation[0], 100, 1), Budget("bot", 100, 1))
    conversations, other = ["a/1", "a/2", "b"], world.start()
    tasks, began = await posted(world, *conversations), now()
    chats.spoil("edit", errors.RetryAfter(30, named))
    await update(tasks, 1, subject="First")
    await sleep(1)
    for conversation in conversations:
        await update(other.tasks(conversation), 1, subject="Second")
    await sleep(30)
    waited = {request.conversation: request.at - began for request in chats.requests[1:]}
    assert waited == pytest.approx({each: 30 if each in paused else 1 for each in conversations}, abs=0.3)
    assert methods(chats) == ["edit"] * 4 and all("Second" in the_card(chats, each).text for each in conversations)


async def test_a_429_that_names_no_pause_is_not_hammered(world, server, chats):
    tasks = await posted(world)
    chats.refuse("edit", errors.RetryAfter(0))
    await update(tasks, 1, status="completed")
    await sleep(1)
    assert min(gaps(chats.requests)) >= 0.1


async def test_an_adapters_own_call_waits_out_a_short_429_and_pauses_the_cards(world, server, chats):
    tasks = await posted(world)
    one_for_all(chats, 100, 1)
    chats.spoil("notify", errors.RetryAfter(10))
    telling = asyncio.create_task(
        server.delivery.spend(Call.POST, "a", lambda: chats.send_message("a", TextMessage("Hi"), "1"))
    )
    await sleep(1)
    await update(tasks, 1, status="completed")
    await telling
    await sleep(1)
    assert sorted(methods(chats)) == ["edit", "notify", "notify"] and gaps(chats.requests)[0] >= 10

    chats.spoil("notify", errors.RetryAfter(3600))
    with pytest.raises(errors.RetryAfter):
        await server.delivery.spend(Call.POST, "a", lambda: chats.send_message("a", TextMessage("Hi"), "2"))


async def test_an_adapter_can_still_say_that_the_database_is_away(server, chats):
    one_for_all(chats, 1, 1)
    server.link.is_cut = True
    says = [
        server.delivery.spend(Call.POST, "a", lambda: chats.send_message("a", TextMessage("Away"), "1"))
        for _ in range(3)
    ]
    chats.limits = lambda kind, conversation: [("bot", 1, 0.99)]
    await asyncio.gather(*says)
    assert len(chats.messages("a", "notify")) == 3


@pytest.mark.parametrize(
    ("platform", "key"),
    [(limits.discord, "{}"), (limits.slack, "T/C{}"), (limits.telegram, "{}"), (limits.telegram, "-7/{}")],
    ids=["discord", "slack", "telegram", "telegram group"],
)
@pytest.mark.slow
async def test_the_adapters_budgets_keep_a_crowd_within_the_published_limits(platform, key):
    chats, _ = platform()
    conversations = [key.format(number) for number in range(10, 80)]
    async with threadless_database("sqlite://") as database, World(database, chats) as world:
        server = world.start()
        await posted(world, *conversations)
        await keep_busy(world, conversations, 3)
        await sleep(1)
        assert await server.delivery.flush(600)
        assert all("At " in the_card(chats, conversation).text for conversation in conversations)
        await world.service.remove_user("chat", "ann")
        await sleep(600)
    assert not any(map(chats.messages, conversations)) and chats.violations == []


async def test_a_token_bucket_gives_its_burst_at_once_and_then_its_rate(world, server, chats):
    conversations = list("abcdefgh")
    await posted(world, *conversations)
    chats.budgets = lambda call, conversation: (Budget("bot", 1, 5, burst=3),)
    for _ in range(2):  # a quiet spell refills it, and no further than the burst
        chats.requests.clear()
        await keep_busy(world, conversations, 1)
        await sleep(100)
        assert gaps(chats.requests) == pytest.approx([0, 0, 5, 5, 5, 5, 5], abs=0.2)


async def test_a_429_empties_a_token_bucket(world, server, chats):
    await posted(world, *"abc")
    chats.budgets = lambda call, conversation: (Budget("bot", 1, 5, burst=3),)
    chats.spoil("edit", errors.RetryAfter(2))
    await keep_busy(world, "a", 1)
    await keep_busy(world, "bc", 1)
    await sleep(20)
    assert gaps(chats.requests) == pytest.approx([2, 5, 5], abs=0.2)
