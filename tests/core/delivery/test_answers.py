"""The hosted agent's typing indicator and answers."""

import asyncio
from asyncio import sleep

import pytest

from taskcard.delivery import errors
from taskcard.delivery.replies import MOST_UNANSWERED
from taskcard.delivery.transport import Budget
from tests.core.delivery.checks import gaps, methods

PARTS = [message * 80 for message in "abc"]
LONG = "\n\n".join(PARTS)


@pytest.fixture
def any_database_url():
    """Answers keep nothing in the database but their budgets."""
    return "sqlite://"


@pytest.fixture
def answer(world, server):
    return lambda markdown, reply_to=None: server.delivery.answer(world.scope("a"), markdown, reply_to)


def said(chats):
    return [message.text for message in chats.messages("a", "reply")]


async def test_answers_go_in_parts_in_order_and_within_the_budget(chats, answer):
    chats.budgets, chats.limits = lambda *_: (Budget("a", 1, 2),), lambda *_: [("a", 1, 2)]
    await asyncio.gather(answer(LONG, "7"), answer("Next."))
    assert said(chats) == [*PARTS, "Next."]
    assert [message.reply_to for message in chats.messages("a", "reply")] == ["7", None, None, None]


async def test_a_part_outlasts_a_429_and_a_lost_answer_and_keeps_its_nonce(chats, answer):
    chats.knows_nonces = True
    chats.spoil("reply", errors.RetryAfter(20))
    chats.lose_answer("reply")
    await answer(LONG)
    assert said(chats) == PARTS and gaps(chats.requests)[0] >= 20


@pytest.mark.parametrize("error", [errors.MessageGone(), errors.NotAllowed(), errors.Rejected()], ids=repr)
async def test_an_answer_that_cannot_quote_goes_without(chats, answer, error):
    chats.spoil("reply", error)
    await answer("Done.", "7")
    assert [(message.text, message.reply_to) for message in chats.messages("a", "reply")] == [("Done.", None)]


async def test_a_rejected_part_does_not_cost_the_rest(chats, answer, caplog):
    chats.spoil("reply", errors.Rejected("blocked"))
    await answer(LONG)
    assert said(chats) == PARTS[1:] and "blocked" in caplog.text and PARTS[0] not in caplog.text


@pytest.mark.parametrize(
    ("error", "calls"), [(errors.ChatGone(), 1), (errors.NotAllowed(), 1), (errors.Unavailable(), MOST_UNANSWERED)]
)
async def test_an_answer_with_no_chance_is_given_up_and_logged(chats, answer, caplog, error, calls):
    chats.refuse("reply", error)
    await answer(LONG)
    assert len(chats.requests) == calls and "An answer on chat failed" in caplog.text


async def test_an_answer_outlasts_its_caller_and_the_databases_absence(server, chats, answer):
    chats.budgets = lambda *_: (Budget("a", 1, 2),)
    answering = asyncio.create_task(answer(LONG))
    await sleep(1)
    answering.cancel()
    server.link.is_cut = True
    await sleep(60)
    server.link.is_cut = False
    assert await server.delivery.flush(10) and said(chats) == PARTS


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


async def test_typing_never_arrives_after_the_answer(world, server, chats, answer):
    """Slack would go on showing it for two minutes."""
    chats.spoil("typing", travel=1)
    chats.spoil("reply", answer=10)
    async with server.delivery.working(world.scope("a")):
        await sleep(0.1)
        await answer("Done.")
    await sleep(60)
    assert methods(chats) == ["typing", "reply"] and gaps(chats.requests)[0] >= 1
