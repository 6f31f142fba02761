"""Timeouts, 5xx and lost answers: back-off, and the stray copies that a repeated send can leave."""

from asyncio import sleep

import pytest

from taskcard.delivery import errors
from taskcard.delivery.timing import MOST_SENDS
from tests.core.delivery.checks import gaps, methods, posted, the_card
from tests.core.lists import create, update


async def test_a_failed_edit_is_repeated_as_an_edit_ever_more_slowly_and_without_end(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", errors.Unavailable("502"), times=12)
    for number in range(60):  # which cut no pause short
        await update(tasks, 1, subject=f"Take {number}")
        await sleep(1)
    await sleep(600)
    assert methods(chats) == ["edit"] * 13 and "Take 59" in the_card(chats).text
    assert gaps(chats.requests) == pytest.approx([1, 2, 4, 8, 16, 32, *[60] * 6], rel=0.28)

    chats.spoil("edit", errors.Unavailable("502"))
    await update(tasks, 1, subject="Afresh")
    await sleep(1.5)
    assert "Afresh" in the_card(chats).text


async def test_cards_that_failed_together_do_not_come_back_together(world, server, chats):
    conversations = [f"c{number}" for number in range(20)]
    await posted(world, *conversations)
    chats.spoil("edit", errors.Unavailable("502"), times=20)
    for conversation in conversations:
        await update(server.tasks(conversation), 1, status="completed")
    await sleep(2)
    pauses = [gap for conversation in conversations for gap in gaps(chats.calls("edit", conversation))]
    assert len(pauses) == 20 and max(pauses) - min(pauses) > 0.15


async def test_a_call_that_never_ends_is_given_up_and_repeated(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", errors.Unavailable(), answer=10_000)
    await update(tasks, 1, status="completed")
    await sleep(62)
    assert methods(chats) == ["edit", "edit"] and "1 of 2 done" in the_card(chats).text


async def test_an_edit_whose_answer_was_lost_is_undone_when_the_list_changes_back(world, server, chats):
    tasks = await posted(world)
    chats.lose_answer("edit")
    await update(tasks, 2, subject="A slip")
    await sleep(0.1)
    await update(tasks, 2, subject="Book")
    await sleep(5)
    assert "slip" not in the_card(chats).text


@pytest.mark.parametrize("method", ["pin", "unpin", "delete"])
async def test_pins_and_deletions_outlast_a_long_outage(world, server, chats, method):
    chats.spoil(method, errors.Unavailable("502"), times=20)
    await create(server.tasks("a"), "Pack")
    await sleep(1500)
    assert the_card(chats)
    await update(server.tasks("a"), 1, status="completed")
    await sleep(1500)
    assert chats.messages("a") == [] == await world.rows()


async def test_where_nonces_count_a_lost_answer_leaves_one_card_with_the_latest_state(world, server, chats):
    chats.knows_nonces = True
    chats.lose_answer("post", times=2)
    chats.spoil("post", errors.RetryAfter(1))
    await create(server.tasks("a"), "Pack")
    await sleep(0.1)
    await create(server.tasks("a"), "Book")
    await sleep(30)
    assert "Book" in the_card(chats).text


async def test_where_nonces_count_a_card_is_taken_down_though_its_id_never_came(world, server, chats):
    chats.knows_nonces = True
    chats.lose_answer("post")
    await create(server.tasks("a"), "Pack")
    await sleep(0.1)
    await world.service.remove_user("chat", "ann")
    await sleep(30)
    assert chats.messages("a") == [] == await world.rows()


async def test_elsewhere_a_stray_copy_is_unpinned_works_and_goes_when_pressed(world, server, chats):
    chats.lose_answer("post")
    await posted(world)
    stray, card = chats.messages("a")
    assert (stray.pinned, card.pinned) == (False, True)
    assert "#2 Book" in (await server.press(stray, "Done 2")).text
    await sleep(1)
    assert the_card(chats) is card and "1 of 2 done" in card.text


async def test_a_click_cannot_have_any_other_message_deleted(world, server, chats):
    await create(world.tasks("a", "bob"), "Bob's own")
    await posted(world, "a", "b")
    [bobs, anns], [elsewhere] = chats.messages("a"), chats.messages("b")
    anns_list, anns_buttons = anns.buttons["Manage"].split("_")[2], list(anns.buttons.values())
    server.delivery.saw_card(anns_list, "a", anns.id, anns_buttons)
    server.delivery.saw_card(anns_list, "a", bobs.id, list(bobs.buttons.values()))
    server.delivery.saw_card(anns_list, "a", bobs.id, [])
    server.delivery.saw_card(anns_list, "b", elsewhere.id, anns_buttons)
    await sleep(10)
    assert chats.requests == []


async def test_a_card_that_is_pressed_before_its_post_is_answered_stays(world, server, chats):
    chats.spoil("post", answer=5)
    await create(server.tasks("a"), "Pack", "Book")
    await sleep(1)
    await server.press(chats.messages("a")[0], "Done 2")
    await sleep(10)
    assert methods(chats).count("post") == 1 and "1 of 2 done" in the_card(chats).text


@pytest.mark.parametrize("way_on", ["a change", "a message"])
async def test_copies_are_bounded_when_every_answer_is_lost(world, server, chats, way_on):
    fault = chats.lose_answer("post", times=1000)
    await create(server.tasks("a"), "Pack")
    await sleep(3600)
    assert len(chats.messages("a")) == MOST_SENDS
    fault.times = 0
    if way_on == "a change":
        await create(server.tasks("a"), "Book")
    else:
        server.delivery.heard_from("a")
    await sleep(1)
    assert [card.pinned for card in chats.messages("a")] == [False] * MOST_SENDS + [True]


async def test_failed_edits_do_not_use_up_the_tries_of_a_later_post(world, server, chats):
    tasks = await posted(world)
    chats.spoil("edit", errors.Unavailable("502"), times=MOST_SENDS)
    chats.spoil("post", errors.Unavailable("502"))
    chats.remove(the_card(chats))
    await update(tasks, 1, status="completed")
    await sleep(3600)
    assert "1 of 2 done" in the_card(chats).text
    assert gaps(chats.calls("post")) == pytest.approx([1], abs=0.3)
