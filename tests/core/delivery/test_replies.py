"""Answers and messages: stored, then sent in order by any process."""

import asyncio
import threading
from asyncio import sleep

import pytest

from taskcard.delivery import errors
from taskcard.delivery.timing import MOST_SENDS
from taskcard.delivery.transport import Budget
from taskcard.store import replies
from taskcard.store.tables.delivery import REPLIES
from taskcard.views.components import Button, Mention, TextMessage
from tests.core.delivery.checks import gaps, methods, now, posted, said
from tests.core.delivery.test_alerts import end_a_turn_on_held_work
from tests.core.lists import update

pytestmark = pytest.mark.slow

DAY = 24 * 3600
PARTS = [f"Part {number}." for number in range(1, 16)]
THREE, FIVE, SIX, FIFTEEN = ("\n\n".join(PARTS[:count]) for count in (3, 5, 6, 15))


def one_in(chats, seconds):
    chats.budgets, chats.limits = lambda *_: (Budget("bot", 1, seconds),), lambda *_: [("bot", 1, seconds)]


async def test_replies_go_in_parts_in_order_and_within_the_budget(world, chats):
    one_in(chats, 2)
    servers = [world.start() for _ in range(3)]
    await world.answer("a", THREE, "7")
    await world.say("a", TextMessage("Stopped."))
    await world.answer("a", "Next.", user="bob")
    assert await servers[1].delivery.flush(9)
    assert said(chats) == [*PARTS[:3], "Stopped.", "Next."]
    assert [message.reply_to for message in chats.said("a")] == ["7", None, None, None, None]
    assert await world.rows() == [] == await world.rows(REPLIES)


async def test_a_message_arrives_as_it_was_stored(world, server, chats):
    message = TextMessage("Žofie\0\ud83d", (Mention("7", "Ann"),), "ls", (Button("Go", "x", "primary"),), "3", "ann")
    await world.say("a", message)
    await sleep(0.1)
    assert [each.content for each in chats.said("a")] == [message]


async def test_an_answer_with_nothing_to_show_stores_nothing(world):
    await world.answer("a", " ")
    assert await world.rows() == []


async def test_formatting_runs_on_a_thread_of_its_own(server, chats, monkeypatch):
    loop = asyncio.get_running_loop()
    monkeypatch.delattr(type(loop), "run_in_executor")
    chats.format_answer = lambda markdown: [threading.current_thread().name]
    answer = await server.delivery.format("Done.")
    assert answer.markdown == "Done." and answer.parts[0].startswith("asyncio")


async def test_a_part_outlasts_a_429_and_a_lost_answer_and_keeps_its_nonce(world, server, chats):
    chats.knows_nonces = True
    chats.spoil("reply", errors.RetryAfter(20))
    chats.lose_answer("reply")
    await world.answer("a", THREE)
    assert await server.delivery.flush(30)
    assert said(chats) == PARTS[:3] and gaps(chats.requests)[0] >= 20


async def test_a_restart_during_a_429_sends_the_answer_once_the_pause_is_over(world, server, chats):
    one_in(chats, 1)
    chats.spoil("reply", errors.RetryAfter(30))
    await world.answer("a", "Done.")
    assert not await server.delivery.flush(10)
    await server.stop()
    assert await world.start().delivery.flush(21)
    assert said(chats) == ["Done."] and gaps(chats.requests) == pytest.approx([30], abs=0.1)


@pytest.mark.parametrize("end", ["stop", "kill"])
@pytest.mark.parametrize("moment", ["between parts", "during a part"])
async def test_the_next_process_goes_on_from_part_8_of_15(world, server, chats, end, moment):
    one_in(chats, 1)
    chats.refuse("file", errors.NotAllowed())
    await world.answer("a", FIFTEEN)
    while len(chats.calls("reply")) < 8:
        await sleep(0.005)
    await sleep(0.5 if moment == "between parts" else 0)
    await getattr(server, end)()
    assert await world.start().delivery.flush(30)
    assert said(chats) == (PARTS if moment == "between parts" else [*PARTS[:8], *PARTS[7:]])


async def test_an_answer_of_more_than_five_messages_is_its_first_part_and_a_file(world, server, chats):
    await world.answer("a", FIVE)
    await world.answer("a", SIX)
    await world.answer("a", "Next.")
    assert await server.delivery.flush(1)
    assert said(chats) == [*PARTS[:5], PARTS[0], SIX, "Next."]
    assert [file.name for file in chats.messages("a", "file")] == ["answer.md"]


@pytest.mark.parametrize("error", [errors.NotAllowed(), errors.Rejected(), errors.Unavailable()], ids=repr)
async def test_the_parts_stand_in_for_a_file_that_cannot_be_sent(world, server, chats, error):
    chats.refuse("file", error)
    await world.answer("a", SIX)
    assert await server.delivery.flush(3600) and said(chats) == PARTS[:6]


@pytest.mark.parametrize("error", [errors.MessageGone(), errors.NotAllowed(), errors.Rejected()], ids=repr)
async def test_a_reply_that_cannot_quote_goes_without(world, server, chats, error):
    chats.spoil("reply", error)
    chats.spoil("notify", error)
    await world.answer("a", "Done.", "7")
    await world.say("a", TextMessage("Stopped.", reply_to="8"))
    await sleep(1)
    assert [(each.text, each.reply_to) for each in chats.said("a")] == [("Done.", None), ("Stopped.", None)]


@pytest.mark.parametrize(("error", "times"), [(errors.Rejected("blocked"), 1), (KeyError("blocked"), MOST_SENDS)])
async def test_a_part_that_cannot_be_sent_does_not_cost_the_rest(world, server, chats, caplog, error, times):
    chats.spoil("reply", error, times=times)
    await world.answer("a", THREE)
    assert await server.delivery.flush(3600)
    assert said(chats) == PARTS[1:3] and "blocked" in caplog.text and PARTS[0] not in caplog.text


async def test_an_outage_loses_no_answer_and_a_sign_of_life_ends_the_wait(world, server, chats):
    outage = chats.refuse("reply", errors.Unavailable())
    await world.answer("a", THREE)
    await world.answer("a", "Next.")
    await sleep(6 * 3600)
    assert len(chats.requests) < 20 and max(gaps(chats.requests)) < 3601
    outage.times = 0
    server.delivery.heard_from("a")
    await sleep(1)
    assert said(chats) == [*PARTS[:3], "Next."]


@pytest.mark.parametrize("error", [errors.ChatGone(), errors.NotAllowed()], ids=repr)
@pytest.mark.parametrize("sign", ["an event", "a new reply"])
async def test_a_conversation_that_refuses_gets_its_answers_when_it_opens(world, server, chats, error, sign):
    refusal = chats.refuse("reply", error)
    await world.answer("a", "First.")
    await sleep(600)
    assert len(chats.requests) == 1 and await server.delivery.flush(1)
    refusal.times = 0
    if sign == "an event":
        server.delivery.heard_from("a")
        await sleep(1)
        assert said(chats) == ["First."]
    await world.answer("a", "Second.")
    await sleep(1)
    assert said(chats) == ["First.", "Second."]


@pytest.mark.parametrize("error", [errors.ChatGone(), errors.NotAllowed(), errors.Unavailable()], ids=repr)
async def test_an_answer_is_given_up_only_after_days_and_that_is_logged(world, chats, caplog, error):
    chats.refuse("reply", error, conversation="a")
    await world.answer("a", THREE)
    for is_kept, days in ((True, 2.9), (False, 0.2)):
        server = world.start()
        await sleep(3600)
        await server.stop()
        await sleep(days * DAY - 3600)
        server = world.start()
        await world.answer("b", "Elsewhere.")
        await sleep(60)
        await server.stop()
        assert bool(await world.rows(REPLIES)) == is_kept != ("is given up" in caplog.text)
    assert await world.rows() == []


async def test_an_answer_outlasts_the_databases_absence(world, server, chats):
    one_in(chats, 2)
    await world.answer("a", THREE)
    await sleep(1)
    server.link.is_cut = True
    await sleep(60)
    server.link.is_cut = False
    assert await server.delivery.flush(10) and said(chats) == PARTS[:3]


async def test_one_conversations_trouble_and_long_answers_hold_up_no_other(world, server, chats):
    one_in(chats, 1)
    chats.spoil("reply", errors.Unavailable(), conversation="a", answer=50)
    for conversation in "ab":
        await world.answer(conversation, FIVE)
    await sleep(4.5)
    await world.answer("c", "Done.")
    await sleep(2.1)
    assert said(chats, "c") == ["Done."] and len(said(chats, "b")) < 5


async def test_a_crowd_of_replies_costs_a_few_transactions_each(world, server, chats):
    one_in(chats, 1)
    for number in range(60):
        await world.answer(f"c{number}", "Done.")
    await sleep(62)
    assert [request.conversation for request in chats.requests] == [f"c{number}" for number in range(60)]
    assert server.link.transactions < 60 * 10


async def test_an_answer_goes_before_the_card_that_changed_before_it(world, server, chats):
    await posted(world)
    await server.stop()
    one_in(chats, 2)
    await update(world.tasks("a"), 1, status="completed")
    await world.answer("a", THREE)
    assert await world.start().delivery.flush(10) and methods(chats) == [*["reply"] * 3, "edit"]


async def test_a_mention_comes_after_the_replies_before_it(world, chats):
    chats.spoil("reply", errors.Unavailable(), times=3)
    await end_a_turn_on_held_work(world)
    await world.answer("a", THREE)
    assert await world.start().delivery.flush(60)
    assert [message.method for message in chats.said("a")] == [*["reply"] * 3, "notify"]


async def test_only_messages_without_a_list_are_ever_left_out(world, chats):
    for number in range(12):
        await world.say("a", TextMessage(f"Refusal {number}"))
        await world.say("a", TextMessage(f"Error {number}"), list_id="list")
        await world.answer("a", f"Answer {number}")
    await world.say("a", TextMessage("Bob's"), user="bob")
    await world.say("b", TextMessage("Elsewhere"))
    assert await world.start().delivery.flush(10)
    counts = [sum(text.startswith(start) for text in said(chats)) for start in ("Refusal", "Error", "Answer", "Bob")]
    assert counts == [10, 12, 12, 1] and said(chats, "b") == ["Elsewhere"]


@pytest.mark.parametrize(
    ("whose", "left"),
    [
        ({"user": "ann"}, ["bob in a"]),
        ({"conversation": "a"}, ["ann in b"]),
        ({"user": "ann", "conversation": "a"}, ["bob in a", "ann in b"]),
    ],
)
async def test_a_removal_drops_what_waits_and_lets_the_rest_go_on(world, server, chats, whose, left):
    chats.spoil("reply", errors.RetryAfter(10), times=2)
    for user, conversation in (("ann", "a"), ("bob", "a"), ("ann", "b")):
        await world.answer(conversation, f"{user} in {conversation}", user=user)
    await sleep(1)
    await world.write(replies.remove, "chat", **whose)
    assert await server.delivery.flush(20)
    assert said(chats) + said(chats, "b") == left and await world.rows() == [] == await world.rows(REPLIES)


async def test_replies_follow_a_chat_that_moves_and_keep_their_order(world, server, chats):
    chats.spoil("reply", answer=2)
    await world.answer("a", THREE)
    await world.answer("a", "Before.", "7")
    await sleep(1)
    chats.moved["a"] = "z"
    await server.delivery.moved("a", "z")
    await world.answer("a", "Under the old key.", "8")
    await world.answer("z", "Under the new key.")
    assert await server.delivery.flush(10)
    assert said(chats) == PARTS[:1]
    assert said(chats, "z") == [*PARTS[1:3], "Before.", "Under the old key.", "Under the new key."]
    assert not any(message.reply_to for message in chats.said("z"))


async def test_an_answer_leaves_at_once(world, server, chats):
    await sleep(1)
    began = now()
    await world.answer("a", "Done.")
    await sleep(1)
    assert chats.requests[0].at - began < 0.01
