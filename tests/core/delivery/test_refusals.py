"""What follows from each answer in which a platform says no."""

from asyncio import sleep
from dataclasses import replace

import pytest

from taskcard.delivery import errors
from taskcard.store.tables.delivery import CARDS
from tests.core.delivery.checks import methods, posted, the_card
from tests.core.lists import create, ok, statuses, update


async def finish(tasks):
    for task_id in await statuses(tasks):
        await update(tasks, task_id, status="completed")


async def test_a_deleted_card_comes_back_once_at_the_next_change(world, server, chats):
    tasks = await posted(world)
    chats.remove(the_card(chats))
    await sleep(600)
    assert chats.requests == []
    await update(tasks, 1, status="completed")
    await sleep(600)
    assert methods(chats) == ["edit", "post", "pin"] and "1 of 2 done" in the_card(chats).text


async def test_a_deleted_card_does_not_come_back_only_to_go(world, server, chats):
    tasks = await posted(world)
    chats.remove(the_card(chats))
    await ok(tasks, "TaskDelete", {"taskIds": [1, 2]})
    await sleep(60)
    assert methods(chats) == ["unpin"] and await world.rows() == []


async def test_a_card_that_cannot_be_edited_is_replaced_once_and_the_pin_moves(world, server, chats):
    tasks = await posted(world)
    old = the_card(chats)
    chats.spoil("edit", errors.Uneditable())
    await update(tasks, 1, status="completed")
    await sleep(60)
    assert old.deleted and "1 of 2 done" in the_card(chats).text and len(chats.calls("post")) == 1


@pytest.mark.parametrize("error", [errors.Uneditable(), errors.NotAllowed(), errors.Rejected()], ids=repr)
async def test_a_card_that_cannot_be_deleted_becomes_one_line_without_buttons(world, server, chats, error):
    tasks = await posted(world)
    chats.refuse("delete", error)
    await finish(tasks)
    await sleep(60)
    [left] = chats.messages("a")
    assert (left.text, left.buttons, left.pinned) == ("Tasks · Ann · 2 of 2 done", {}, False)
    assert await world.rows() == []


async def test_a_card_that_cannot_be_touched_at_all_is_given_up(world, server, chats):
    tasks = await posted(world)
    for method in ("unpin", "delete", "edit"):
        chats.refuse(method, errors.NotAllowed())
    await ok(tasks, "TaskDelete", {"taskIds": [1, 2]})
    await sleep(600)
    assert methods(chats) == ["unpin", "delete", "edit"] and await world.rows() == []


@pytest.mark.parametrize("method", ["post", "edit"])
@pytest.mark.parametrize("error", [errors.Rejected(), errors.NotAllowed()], ids=repr)
async def test_a_refused_card_waits_for_the_next_change(world, server, chats, method, error):
    tasks = await posted(world) if method == "edit" else server.tasks("a")
    chats.spoil(method, error)
    await create(tasks, "Refused")
    await sleep(600)
    assert methods(chats) == [method] and await server.delivery.flush(1)
    await create(tasks, "Taken")
    await sleep(1)
    assert "Taken" in the_card(chats).text


async def test_without_the_right_to_pin_cards_work_and_the_conversation_is_told_once(world, server, chats):
    chats.refuse("pin", errors.NotAllowed())
    for user in ("ann", "bob", "ann"):
        await create(server.tasks("a", user), "Pack", "Book")
        await sleep(5)
        await server.command("a", "card", user)
        await sleep(5)
    [told] = chats.messages("a", "notify")
    assert "cannot pin" in told.text and not told.content.mentions
    assert [(card.text.split("\n")[0], card.pinned) for card in chats.messages("a")] == [
        ("Tasks · Bob · 0 of 2 done", False),
        ("Tasks · Ann · 0 of 4 done", False),
    ]


async def test_new_rights_pin_the_cards_of_that_chat_and_its_topics(world, server, chats):
    refusal = chats.refuse("pin", errors.NotAllowed())
    await posted(world, "a", "a/1", "ab")
    refusal.times = 0
    server.delivery.rights_changed("a")
    await sleep(1)
    assert [chats.messages(each)[0].pinned for each in ("a", "a/1", "ab")] == [True, True, False]


async def test_a_bot_that_is_shut_out_stops_until_the_conversation_is_heard_from(world, server, chats):
    tasks = await posted(world, "a", "b")
    chats.shut.add("a")
    for number in range(5):
        await update(tasks, 1, subject=f"Take {number}")
        await sleep(1)
        await create(server.tasks("a", "bob"), "Another list")
    await server.stop()
    server = world.start()
    server.delivery.heard_from("b")
    await sleep(3600)
    assert methods(chats) == ["edit"] and await server.delivery.flush(1)

    server.delivery.heard_from("a")  # though it is still shut
    await sleep(3600)
    assert len(chats.requests) <= 3
    chats.shut.clear()
    server.delivery.heard_from("a")
    await sleep(1)
    anns, bobs = chats.messages("a")
    assert "Take 4" in anns.text and "0 of 5 done" in bobs.text and bobs.pinned


async def test_a_thread_that_reopens_while_its_refusal_is_on_the_way_catches_up(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", errors.ChatGone("archived"), answer=2)
    await update(tasks, 1, status="completed")
    await sleep(1)
    server.delivery.heard_from("a")
    await sleep(2)
    assert "1 of 2 done" in the_card(chats).text


async def test_a_removed_lists_card_goes_when_its_archived_thread_reopens(world, server, chats):
    await posted(world, "a/1")
    chats.shut.add("a/1")
    await world.service.remove_user("chat", "ann")
    await sleep(600)
    chats.shut.clear()
    server.delivery.rights_changed("a")
    await sleep(1)
    assert chats.messages("a/1") == [] == await world.rows(CARDS)


@pytest.mark.parametrize("learnt_from", ["an edit", "an event", "an answer"])
async def test_a_chat_that_moves_keeps_its_lists(world, server, chats, learnt_from):
    await create(world.tasks("a", "bob"), "Bob's own")
    tasks = await posted(world)
    chats.moved["a"] = "z"
    if learnt_from == "an event":
        await server.delivery.moved("a", "z")
    elif learnt_from == "an answer":
        await world.answer("a", "Done.", "7")
        await sleep(1)
        assert [(each.text, each.reply_to) for each in chats.messages("z", "reply")] == [("Done.", None)]
    await update(tasks, 1, status="completed")
    await sleep(5)
    headings = {card.content.heading for card in chats.messages("z") if card.pinned}
    assert headings == {"Tasks · Ann · 1 of 2 done", "Tasks · Bob · 0 of 1 done"} and len(chats.messages("z")) == 2
    assert await statuses(world.tasks("z")) == await statuses(tasks) == {1: "completed", 2: "pending"}


async def test_a_card_that_cannot_be_drawn_holds_up_no_other(world, chats, caplog):
    chats.room = replace(chats.room, fits=lambda view: 1 / ("Cursed" not in repr(view)))
    server = world.start()
    await create(server.tasks("a"), "Cursed")
    await create(server.tasks("b"), "Pack")
    await sleep(600)
    assert chats.messages("a") == [] and "Pack" in the_card(chats, "b").text
    assert caplog.text.count("cannot be drawn") == 1 and "private" not in caplog.text
    await update(server.tasks("a"), 1, subject="Mended")
    await sleep(1)
    assert "Mended" in the_card(chats).text


@pytest.mark.parametrize(
    "fate",
    [
        {"answer": 10_000},
        {"error": errors.Unavailable()},
        {"error": errors.RetryAfter(600)},
        {"error": KeyError("a fault in the adapter"), "lands": True},
    ],
    ids=["hangs", "5xx", "429", "crashes"],
)
async def test_a_card_whose_calls_fail_holds_up_no_other(world, server, chats, fate):
    tasks = await posted(world, "a", "b")
    chats.spoil("edit", times=1000, conversation="a", **fate)
    for number in range(10):
        await update(tasks, 1, subject=f"Take {number}")
        await update(server.tasks("b"), 1, subject=f"Take {number}")
        await sleep(0.1)
        assert f"Take {number}" in the_card(chats, "b").text
        await sleep(20)
    assert chats.calls("post") == []
