"""The Discord fake, driven by a real discord.py client."""

import asyncio
from contextlib import asynccontextmanager

import aiohttp
import discord
import pytest
import simcord
from discord import ui

from tests.fakes.discord import FakeDiscord, spec_problems
from tests.fakes.specs import require_spec

pytestmark = pytest.mark.slow

INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True)


class Listener:
    def __init__(self, intents=INTENTS, **options):
        super().__init__(intents=intents, guild_ready_timeout=0.05, **options)
        self.heard = []

    async def before_identify_hook(self, shard_id, *, initial=False):
        """Skip the five seconds between logins."""

    async def on_message(self, message):
        if message.author != self.user:
            self.heard.append(message)


class Bot(Listener, discord.Client):
    pass


class ShardedBot(Listener, discord.AutoShardedClient):
    pass


@asynccontextmanager
async def running(fake, bot):
    async with bot:
        await bot.login(fake.token)
        connection = asyncio.create_task(bot.connect())
        await fake.until(bot.is_ready)
        yield bot
    await connection


@pytest.fixture
async def fake():
    async with FakeDiscord() as fake:
        with fake.redirect_discord_py():
            yield fake


@pytest.fixture
async def bot(fake):
    async with running(fake, Bot()) as bot:
        yield bot


@pytest.fixture
def general(fake, bot):
    return bot.get_channel(fake.channel.id)


def card(text, *custom_ids):
    rows = [ui.ActionRow(ui.Button(label=f"Done {custom_id}", custom_id=custom_id)) for custom_id in custom_ids]
    return ui.LayoutView().add_item(ui.Container(ui.TextDisplay(text), *rows))


async def refusal(call):
    with pytest.raises(discord.HTTPException) as caught:
        await call
    return caught.value.status, caught.value.code


async def test_the_globals_are_restored():
    before = discord.http.Route.BASE, discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY
    async with FakeDiscord() as fake:
        with fake.redirect_discord_py():
            assert fake.api_url == discord.http.Route.BASE
    assert before == (discord.http.Route.BASE, discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY)


async def test_a_card_is_posted_pinned_edited_and_removed(fake, general):
    await general.typing()
    sent = await general.send(view=card("Plan", "1"), silent=True, nonce="a")
    await sent.pin()
    await sent.edit(view=card("Plan, later", "2"))
    [seen] = fake.channel.pinned
    assert (seen.versions, seen.labels, seen.silent) == (["Plan", "Plan, later"], ["Done 2"], True)
    assert [pin.id async for pin in general.pins()] == [sent.id]
    assert (await general.send("again", nonce="a")).id == sent.id
    await sent.unpin()
    assert not fake.channel.pinned
    await sent.delete()
    assert not fake.channel.bot_messages
    assert await refusal(sent.edit(content="x")) == await refusal(general.send("x", nonce="a")) == (404, 10008)
    fake.forget_nonces()
    assert (await general.send("x", nonce="a")).id != sent.id
    assert not fake.violations


async def test_pings_follow_allowed_mentions_on_edits_too(fake, general):
    ann, role = fake.add_user("ann"), fake.add_role("crew")
    text = f"<@{ann.id}> <@&{role.id}> @here"
    sent = await general.send(view=card(text), allowed_mentions=discord.AllowedMentions.none())
    await sent.reply(text, allowed_mentions=discord.AllowedMentions(users=[ann], roles=False, everyone=False))
    first, second = fake.channel.bot_messages
    assert (first.pings, second.pings) == (set(), {ann.id, fake.bot.id})
    await sent.edit(view=card(text), allowed_mentions=None)
    assert first.pings == {ann.id, role.id, "everyone"}


def row(*custom_ids):
    return {"type": 1, "components": [{"type": 2, "style": 1, "label": "x", "custom_id": id_} for id_ in custom_ids]}


def displays(*texts):
    return {"flags": 1 << 15, "components": [{"type": 10, "content": text} for text in texts]}


@pytest.mark.parametrize(
    ("fits", "breaks"),
    [
        ({"content": "😀" * 1000}, {"content": "😀" * 1000 + "x"}),
        ({"components": [row(n) for n in "12345"]}, {"components": [row(n) for n in "123456"]}),
        ({"components": [row(*"12345")]}, {"components": [row(*"123456")]}),
        ({"components": [row("a"), row("b")]}, {"components": [row("a"), row("a")]}),
        (displays("x" * 2000, "x" * 2000), displays("x" * 2000, "x" * 2001)),
        (displays(*"x" * 40), displays(*"x" * 41)),
        (displays("x"), displays("x") | {"content": "x"}),
        (displays("x"), displays("x") | {"flags": 0}),
    ],
)
async def test_limits_are_exact(fake, bot, fits, breaks):
    route = discord.http.Route("POST", f"/channels/{fake.channel.id}/messages")
    await bot.http.request(route, json=fits)
    assert not fake.violations
    assert await refusal(bot.http.request(route, json=breaks)) == (400, 50035)
    assert fake.violations and len(fake.channel.messages) == 1


async def test_the_spec_checks_simcord_requests_too():
    require_spec("discord/openapi.json")
    assert spec_problems("POST", "/channels/1/messages", {"tts": "yes"})
    assert spec_problems("POST", "/nowhere")
    bot = discord.Client(intents=INTENTS)
    async with simcord.run(bot) as env:
        channel = env.create_guild().create_text_channel("general")
        await bot.get_partial_messageable(channel.id).send(view=card("Plan", "1"))
        assert {len(spec_problems(call.method, call.path, call.json)) for call in env.http_requests} == {0}


async def test_people_are_heard_as_the_intents_allow(fake, bot, general):
    role = fake.add_role("crew")
    ann, thread = fake.add_user("ann", roles=[role]), fake.add_thread("trip")
    await general.send("hello")
    fake.repeat(await ann.mention(thread, "one"))
    await ann.reply(fake.channel.bot_messages[0], "two")
    await ann.dm("three")
    await fake.add_user("other", bot=True).say(fake.channel, "unseen")
    await fake.until(lambda: len(bot.heard) == 5)
    mention, again, reply, dm, other = bot.heard
    assert mention.id == again.id and bot.user in mention.mentions and mention.author.get_role(role.id)
    assert mention.channel.parent == general
    assert (reply.content, reply.reference.resolved.author) == ("two", bot.user)
    assert (dm.content, dm.guild, (await dm.author.create_dm()).id) == ("three", None, ann.dm_channel.id)
    assert (other.content, other.author.bot) == ("", True)
    assert not fake.violations


async def test_an_archived_thread_takes_no_edits_until_a_post_reopens_it(fake, bot):
    ann, thread = fake.add_user("ann"), fake.add_thread("trip")
    channel = await bot.fetch_channel(thread.id)
    sent = await channel.send("one")
    await ann.archive(thread)
    assert await refusal(sent.edit(content="two")) == (400, 50083)
    await channel.send("wake")
    await sent.edit(content="two")
    await ann.delete(thread.bot_messages[1])
    await ann.archive(thread, locked=True)
    assert await refusal(channel.send("no")) == (403, 160005)
    assert [message.text for message in thread.messages] == ["two"]


async def test_commands_and_clicks_get_their_answers(fake, bot):
    tree, ann = discord.app_commands.CommandTree(bot), fake.add_user("ann")

    @tree.command(description="Ask")
    async def ask(interaction, text: str):
        await interaction.response.defer(ephemeral=True)
        await interaction.edit_original_response(view=card(text, "1"))

    @bot.event
    async def on_interaction(interaction):
        if interaction.message:
            await interaction.response.edit_message(view=card("ticked"))
            await interaction.followup.send(interaction.data["custom_id"], ephemeral=True)

    await tree.sync()
    await bot.http.upsert_global_command(bot.application_id, {"name": "more", "description": "More"})
    assert [command.name for command in await tree.fetch_commands()] == ["ask", "more"]
    for channel in fake.channel, ann.dm_channel:
        answer = await ann.slash(channel, "ask", text="milk")
        assert (answer.text, answer.ephemeral, channel.messages) == ("milk", True, [])
        click = await ann.click(answer.original, "Done 1")
        await fake.until(lambda click=click: click.messages)
        assert (click.callback, answer.text, click.text, click.ephemeral) == (7, "ticked", "1", True)
    assert not fake.violations
    again = discord.http.Route("POST", f"/interactions/{click.id}/{click.token}/callback")
    assert await refusal(bot.http.request(again, json={"type": 6})) == (400, 40060)


async def test_faults_strike_the_chosen_calls(fake, bot, general):
    elsewhere = fake.add_channel("elsewhere")
    fake.faults.fail("send", 403, 50013, channel=elsewhere)
    fake.faults.rate_limit("send", is_global=True, channel=fake.channel)
    sent = await general.send("one")
    assert await refusal(bot.get_partial_messageable(elsewhere.id).send("x")) == (403, 50013)
    fake.faults.rate_limit("edit", code=30046)
    fake.faults.fail("edit", 503)
    assert await refusal(sent.edit(content="x")) == (503, 0)
    assert [(call.status, call.code) for call in fake.calls_to("edit")] == [(429, 30046), (503, 0)]
    fake.faults.lose_answer("send")
    with pytest.raises(aiohttp.ClientError):
        await general.send("two", nonce="n")
    await general.send("two", nonce="n")
    stall = fake.faults.stall("send")
    sending = asyncio.create_task(general.send("three"))
    await fake.until(lambda: stall.hits)
    assert [message.text for message in fake.channel.messages] == ["one", "two", "three"]
    assert not sending.done()
    stall.clear()
    await sending


async def test_enforced_limits_are_announced_and_kept_per_channel(fake):
    fake.faults.enforce_limits(2, per=3600)
    seen = []
    async with aiohttp.ClientSession(headers={"Authorization": f"Bot {fake.token}"}) as http:
        for channel in [fake.channel] * 3 + [fake.add_channel("elsewhere")]:
            async with http.post(f"{fake.api_url}/channels/{channel.id}/messages", json={"content": "x"}) as answer:
                seen.append((answer.status, answer.headers["X-RateLimit-Remaining"]))
    assert seen == [(200, "1"), (200, "0"), (429, "0"), (200, "1")]


@pytest.mark.parametrize("code", [None, 4000])
async def test_a_resume_replays_what_was_missed(fake, bot, code):
    fake.gateway.drop(code)
    await fake.owner.dm("meanwhile")
    await fake.until(lambda: bot.heard)
    assert (len(fake.gateway.identifies), fake.gateway.resumes, bot.heard[0].content) == (1, 1, "meanwhile")


async def test_a_lost_session_costs_a_login(fake, bot):
    fake.gateway.drop(4009, resumable=False)
    await fake.ready()
    assert (await bot.http.get_bot_gateway())[2]["remaining"] == 998


async def test_bad_tokens_and_intents_are_refused(fake):
    async with Bot() as bot:
        with pytest.raises(discord.LoginFailure):
            await bot.login("wrong")
    async with Bot(INTENTS | discord.Intents(message_content=True)) as bot:
        with pytest.raises(discord.PrivilegedIntentsRequired):
            await bot.start(fake.token)
    async with Bot() as bot:
        await bot.login(fake.token)
        fake.token = "reset"
        with pytest.raises(discord.ConnectionClosed):
            await bot.connect()
    assert [identify.refused for identify in fake.gateway.identifies] == [4014, 4004]


async def test_events_go_to_their_shard(fake):
    even, odd = (fake.add_channel("c", fake.add_guild("g", shard=(shard, 2))) for shard in (0, 1))
    async with (
        running(fake, ShardedBot(shard_ids=[0], shard_count=2)) as first,
        running(fake, ShardedBot(shard_ids=[1], shard_count=2)) as second,
    ):
        for channel in fake.owner.dm_channel, even, odd:
            await fake.owner.mention(channel, "hi")
        await fake.until(lambda: len(first.heard) >= 2 and second.heard)
    assert [message.channel.id for message in first.heard] == [fake.owner.dm_channel.id, even.id]
    assert [message.channel.id for message in second.heard] == [odd.id]


async def test_history_and_files_follow_the_intent_and_the_right(fake):
    await fake.add_user("ann").say(fake.channel, "Look", attachments=[fake.files.upload("a.txt", b"text")])
    async with running(fake, Bot()) as bot:
        channel = bot.get_channel(fake.channel.id)
        assert [(each.content, each.attachments) async for each in channel.history()] == [("", [])]
        fake.gateway.message_content = True
        [shown] = [each async for each in channel.history()]
        assert (shown.content, await shown.attachments[0].read()) == ("Look", b"text")
        fake.channel.can_read_history = False
        assert [each async for each in channel.history()] == []
        with pytest.raises(discord.Forbidden):
            await channel.fetch_message(shown.id)
