"""A request's message is posted once, with a mention, and ends up showing what came of it."""

import asyncio

import pytest

from taskcard.delivery import errors
from taskcard.service import requests
from taskcard.tasks.identity import Address, Person
from taskcard.tasks.requests import Request, RequestKind, Result
from tests.core.delivery.checks import methods, said

ASKED, APPROVED = "May I run deploy?", "May I run deploy?\n✅ Ann approved it."


async def ask(server, world, *, seconds=3600, **fields):
    request = Request(RequestKind.APPROVAL, '{"env": "secret"}', "deploy", **fields)
    return await server.lists.change(
        Address(world.scope("a")),
        lambda change: requests.open_request(change, request, seconds=seconds, in_process=False),
        create=True,
    )


async def approve(server, request):
    await server.lists.change(
        request.list_id, lambda change: requests.answer(change, request.id, Person("Ann", "ann"), Result.APPROVED)
    )


@pytest.mark.parametrize(("approvers", "mentioned"), [(None, ["ann"]), (("bob", "cy"), ["bob", "cy"])])
async def test_it_mentions_whoever_can_answer_and_costs_nothing_while_it_waits(
    world, server, chats, approvers, mentioned
):
    await ask(server, world, approvers=approvers)
    await asyncio.sleep(120)
    [message] = chats.said("a")
    assert [mention.user for mention in message.content.mentions] == mentioned
    assert (message.text, message.content.code, list(message.buttons)) == (ASKED, "", ["Review", "Deny"])
    assert methods(chats) == ["notify"]


@pytest.mark.parametrize("seconds", [0.5, 5], ids=["during the post", "later"])
async def test_an_answer_is_one_edit_that_takes_the_buttons_away(world, server, chats, seconds):
    chats.spoil("notify", answer=2)
    request = await ask(server, world)
    await asyncio.sleep(seconds)
    await approve(server, request)
    await asyncio.sleep(10)
    assert (said(chats), chats.said("a")[0].buttons, methods(chats)) == ([APPROVED], {}, ["notify", "edit"])
    assert await world.rows() == []


async def test_expiry_is_shown_with_no_change_to_the_list(world, server, chats):
    await ask(server, world, seconds=100)
    await asyncio.sleep(110)
    assert (said(chats), await world.rows()) == ([ASKED + "\n⌛ Nobody answered in time."], [])


async def test_nobody_is_called_for_what_is_already_decided(world, chats):
    await approve(world, await ask(world, world))
    world.start()
    await asyncio.sleep(10)
    assert (methods(chats), await world.rows()) == ([], [])


async def test_it_comes_after_the_replies_before_it(world, server, chats):
    chats.spoil("reply", errors.Unavailable("502"))
    await world.answer("a", "One\n\nTwo")
    await ask(server, world)
    await asyncio.sleep(10)
    assert said(chats) == ["One", "Two", ASKED]


@pytest.mark.parametrize("knows_nonces", [True, False])
async def test_a_post_whose_answer_was_lost_is_not_the_last_word(world, server, chats, knows_nonces):
    chats.knows_nonces = knows_nonces
    chats.lose_answer("notify")
    request = await ask(server, world)
    await asyncio.sleep(0.2)
    await approve(server, request)
    await asyncio.sleep(30)
    assert said(chats) == ([APPROVED] if knows_nonces else [ASKED, APPROVED])
    assert not chats.said("a")[-1].content.mentions


async def test_an_edit_outlasts_an_outage_and_its_server(world, server, chats):
    request = await ask(server, world)
    await asyncio.sleep(1)
    outage = chats.refuse("edit", errors.Unavailable("502"))
    await approve(server, request)
    await asyncio.sleep(200)
    await server.kill()
    outage.times = 0
    world.start()
    await asyncio.sleep(120)
    assert said(chats) == [APPROVED]


async def test_an_open_one_follows_its_conversation(world, server, chats):
    request = await ask(server, world)
    await asyncio.sleep(1)
    await server.lists.move_conversation(chats.platform, "a", "b")
    await asyncio.sleep(5)
    await approve(server, request)
    await asyncio.sleep(5)
    assert said(chats, "b") == [APPROVED]


@pytest.mark.parametrize("seconds", [0.5, 5], ids=["during the post", "later"])
@pytest.mark.parametrize(("removal", "key"), [("remove_user", "ann"), ("remove_conversation", "a")])
async def test_a_removal_leaves_none_that_looks_open(world, server, chats, removal, key, seconds):
    await approve_once_posted(server, await ask(server, world))
    chats.spoil("notify", answer=2)
    await ask(server, world)
    await asyncio.sleep(seconds)
    await getattr(server.lists, removal)(chats.platform, key)
    await asyncio.sleep(30)
    assert [message.text for message in chats.messages("a", "notify")] == [APPROVED]
    assert await world.rows() == []


async def approve_once_posted(server, request):
    await asyncio.sleep(1)
    await approve(server, request)
    await asyncio.sleep(5)
