"""Answers, files and messages of our own, through discord.py's client to the fake and to simcord."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

import aiohttp
import discord
import pytest
import simcord
from aiohttp import web
from hypothesis import given

from taskcard.delivery import errors
from taskcard.views.components import Mention, TextMessage
from taskcard_discord import render
from taskcard_discord.transport import DiscordTransport
from tests.contract.samples import BUTTONS, FILE_TEXT, LINES, LONG_ANSWER, any_code, largest_messages
from tests.fakes.discord.reading import as_drawn


@asynccontextmanager
async def logged_in(fake, **options):
    async with discord.Client(intents=discord.Intents(guilds=True), **options) as client:
        await client.login(fake.token)
        yield DiscordTransport(client)


@pytest.fixture
async def transport(fake):
    async with logged_in(fake) as transport:
        yield transport


@pytest.fixture
def place(fake):
    return str(fake.channel.id)


def mention(user):
    return Mention(str(user.id), user.name)


def as_seen(markdown):
    """A zero-width space is all that keeps three backticks from ending a block."""
    return as_drawn(markdown).replace("\u200b", "")


async def test_an_answer_arrives_whole_and_a_repeated_part_once(fake, transport, place, ann):
    asked = await ann.say(fake.channel, "Show me")
    for number, part in enumerate(transport.format_answer(LONG_ANSWER)):
        for _ in range(2):
            await transport.send_answer(place, part, None if number else str(asked.id), f"n{number}")
    parts = fake.channel.bot_messages
    assert "\n".join(as_drawn(part.text) for part in parts).splitlines() == LINES
    assert parts[0].reference is asked and not any(part.pings for part in parts)


async def test_a_file_arrives_as_it_is_and_once(fake, transport, place, ann):
    asked = await ann.say(fake.channel, "Show me")
    fake.faults.fail("send", 400, 160002)  # no right to quote
    for _ in range(2):
        await transport.send_file(place, "odpověď.md", FILE_TEXT, str(asked.id), "nonce")
    assert [message.files for message in fake.channel.bot_messages] == [{"odpověď.md": FILE_TEXT.encode()}]


async def test_a_file_that_may_not_be_sent_does_not_shut_the_chat(fake, transport, place):
    with pytest.raises(errors.Rejected):
        await transport.send_file(place, "answer.md", "x" * (10 * 2**20 + 1), None, "a")
    fake.channel.can_attach = False
    with pytest.raises(errors.NotAllowed):
        await transport.send_file(place, "answer.md", "Text", None, "b")


async def test_a_message_pings_only_those_whom_it_mentions(fake, transport, place, ann, bob):
    eve = fake.add_user("eve")
    asked = await eve.say(fake.channel, "Deploy")
    both = (mention(ann), mention(bob), Mention("1> @everyone", "Nobody"))
    await transport.send_message(place, TextMessage("may I?", both, f"<@{eve.id}> @here", reply_to=str(asked.id)), "a")
    await transport.send_message(place, TextMessage("Saved."), "b")
    request, receipt = fake.channel.bot_messages
    assert request.text.startswith(f"<@{ann.id}>, <@{bob.id}>, may I?\n```")
    assert (request.pings, request.silent, request.reference) == ({ann.id, bob.id}, False, asked)
    assert (receipt.text, receipt.pings, receipt.silent) == ("Saved.", set(), True)


async def test_the_largest_message_is_whole_and_can_be_edited_either_way(fake, transport, place, ann, bob):
    for number, message in enumerate(largest_messages((mention(ann),))):
        message_id = await transport.send_message(place, message, f"n{number}")
        sent = fake.channel.bot_messages[-1]
        assert as_seen(sent.text).endswith(f" {message.text}\n{message.code}")
        assert sent.labels == [button.label for button in BUTTONS]
        await transport.edit_message(place, message_id, TextMessage("Approved.", (mention(bob),)))
        if not sent.content:  # only this refusal tells the transport that the message is Components V2
            assert "cannot be used with Components V2" in fake.violations.pop()
        assert (sent.text, sent.buttons, sent.pings) == (f"<@{bob.id}>: Approved.", [], {ann.id})

        message_id = await transport.send_message(place, TextMessage("Short."), f"s{number}")
        await transport.edit_message(place, message_id, replace(message, mentions=()))
        assert as_seen(fake.channel.bot_messages[-1].text) == f"{message.text}\n{message.code}"


@given(any_code())
def test_any_code_reads_as_it_was(code):
    assert as_seen(render.text_message(TextMessage("Run?", code=code), [])["content"]) == f"Run?\n{code}"


@pytest.mark.filterwarnings("ignore:BasicAuth is deprecated", "ignore:.*proxy_auth")  # what discord.py takes
async def test_requests_go_through_the_clients_proxy(fake, place):
    seen = []

    async def forward(request):
        seen.append((request.method, request.headers.get("Proxy-Authorization")))
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers}
        url = fake.api_url + request.path.removeprefix("/api/v10")
        async with aiohttp.request(request.method, url, headers=headers, data=await request.read()) as answer:
            return web.Response(status=answer.status, body=await answer.read(), content_type="application/json")

    runner = web.ServerRunner(web.Server(forward))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    auth = aiohttp.BasicAuth("ann", "secret")
    try:
        async with logged_in(fake, proxy=f"http://127.0.0.1:{runner.addresses[0][1]}", proxy_auth=auth) as transport:
            await transport.send_message(place, TextMessage("Hello"), "nonce")
    finally:
        await runner.cleanup()
    assert (seen[-1], fake.channel.messages[0].text) == (("POST", auth.encode()), "Hello")


async def test_simcord_takes_files_and_the_largest_messages():
    async def run():
        async with simcord.run(discord.Client(intents=discord.Intents.default()), settle_timeout=60) as env:
            channel = env.create_guild().create_text_channel("general")
            transport, place = DiscordTransport(env.bot), str(channel.id)
            await transport.send_file(place, "answer.md", FILE_TEXT, None, "file")
            assert await channel.last_message.attachments[0].read() == FILE_TEXT.encode()
            for number, message in enumerate(largest_messages((Mention(str(env.bot.user.id), "Bot"),))):
                message_id = await transport.send_message(place, message, f"n{number}")
                await transport.edit_message(place, message_id, TextMessage("Approved."))
                last = channel.last_message
                assert [last.content or part.content for part in last.components or [None]] == ["Approved."]

    await asyncio.create_task(run())  # simcord sets context variables
