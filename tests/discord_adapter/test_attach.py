"""The card in someone's own client or bot."""

import signal
from contextlib import asynccontextmanager

import discord
import pytest
from discord import app_commands
from discord.ext import commands

from taskcard.errors import SetupError
from taskcard_discord import attach
from tests.contract.acts import SECRET, in_background, secret_task
from tests.contract.recipes import documented_example, end_with, running_recipe
from tests.core.lists import create
from tests.discord_adapter.running import caught_up
from tests.fakes.discord.model import PIN_NOTICE, Button


def plain_client():
    return discord.Client(intents=discord.Intents.default(), guild_ready_timeout=0.05)


def bot_with_a_tree():
    return commands.Bot(commands.when_mentioned, intents=discord.Intents.default(), guild_ready_timeout=0.05)


@asynccontextmanager
async def host(fake, service, client, **options):
    """Attached before it logs in, with handlers of its own that record what they get."""
    seen = []

    @client.event
    async def on_message(message):
        seen.append(message)

    @client.event
    async def on_interaction(interaction):
        if interaction.data.get("custom_id") == "theirs":
            await interaction.response.send_message("Theirs")

    async with client, in_background(client.start(fake.token)), attach(client, service, **options) as cards:
        await fake.until(client.is_ready)
        yield cards, seen


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
async def test_the_recipe_stops_and_ends_cleanly(fake, ann, tmp_path, ending):
    start = f"""
import discord, yarl
discord.http.Route.BASE = {fake.api_url!r}
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL({fake.gateway_url!r})
import discord_bot"""
    async with running_recipe(tmp_path, start, DISCORD_BOT_TOKEN=fake.token) as process:
        await fake.ready()
        await ann.mention(fake.channel, "release")
        [card] = await fake.until(lambda: fake.channel.pinned)
        await ann.click(card, "Stop")
        await fake.until(lambda: "Stopped." in [message.text for message in fake.channel.bot_messages])
        await ann.mention(fake.channel, "release")
        await fake.until(lambda: "0 of 4" in card.text and "Stop" in card.labels)
        await ann.slash(fake.channel, "tasks", text="add Last change")
        assert await end_with(process, ending) == 0
    assert "Last change" in card.text and "Stop" not in card.labels


@pytest.mark.slow
async def test_the_released_recipe_runs(fake, ann, tmp_path, monkeypatch):
    async with in_background(documented_example("released_discord.py", tmp_path, monkeypatch)["main"](fake.token)):
        await fake.ready()
        await ann.slash(fake.channel, "release")
        [card] = await fake.until(lambda: fake.channel.pinned)
        await ann.click(card, "Done 2")
        await fake.until(lambda: "1 of 2 done" in card.text)
        await ann.slash(fake.channel, "tasks", text="done 1")
        await fake.until(lambda: card.deleted)


@pytest.mark.parametrize("make", [plain_client, bot_with_a_tree])
async def test_all_that_is_not_ours_is_left_to_the_bot(fake, service, ann, make):
    client, texts = make(), ["Hello", "tasks add Milk"]
    async with host(fake, service, client) as (_, seen):
        for text in texts:
            await ann.dm(text)
        own = await client.get_channel(fake.channel.id).send("Their own message")
        await own.pin()
        click = await ann.click(fake.channel.pinned[0], Button("Vote", "theirs", False))
        await caught_up(fake, client)
    assert ([message.content for message in seen[:2]], click.text) == (texts, "Theirs")
    assert PIN_NOTICE in [message.type for message in fake.channel.messages]
    assert (ann.dm_channel.bot_messages, fake.commands, client.allowed_mentions) == ([], {}, None)


async def test_the_command_joins_the_tree_under_its_name_and_leaves_with_the_block(fake, service, ann):
    bot = bot_with_a_tree()

    @bot.tree.command(description="Their own")
    async def tasks(interaction):
        await interaction.response.send_message("Theirs")

    async with host(fake, service, bot, command="/Todo", language="cs", pin=False):
        await bot.tree.sync()
        assert (await ann.slash(fake.channel, "tasks")).text == "Theirs"
        assert "/todo add" in (await ann.slash(fake.channel, "todo", text="help")).text
        await ann.slash(fake.channel, "todo", text="add Mléko")
        assert await ann.suggestions(fake.channel, "todo", text="done mle") == {"done 1 · Mléko": "done 1"}
    card = fake.channel.bot_messages[-1]
    assert (card.text.partition("\n")[0], card.pinned) == ("**Úkoly · ann · hotovo 0 z 1**", False)
    assert [command.name for command in bot.tree.get_commands()] == ["tasks"]
    assert not any(not future.done() for waits in bot._listeners.values() for future, _ in waits)


@pytest.mark.slow
async def test_cards_ping_nobody_whatever_the_clients_defaults_and_the_allow_list_applies(fake, service, ann, bob):
    client = discord.Client(intents=discord.Intents.default(), allowed_mentions=discord.AllowedMentions.all())
    async with host(fake, service, client, allow=f"discord:{ann.id}") as (cards, seen):
        for user in (ann, bob):
            await user.say(fake.channel, "Plan it")
        for message in list(await fake.until(lambda: len(seen) == 2 and seen)):
            await create(cards.tasks_for(message), secret_task(f"Tell @everyone and <@{bob.id}>"))
        await fake.until(lambda: len(fake.channel.pinned) == 2 and len(fake.channel.messages) == 4)
        anns, bobs = sorted(fake.channel.pinned, key=lambda card: card.text)
        assert SECRET in (await ann.click(anns, "Manage")).text
        assert "not allowed" in (await bob.click(bobs, "Manage")).text
    assert not any(message.pings for message in fake.channel.log)


async def test_a_name_that_is_taken_or_impossible_is_refused(fake, service):
    client = plain_client()

    @app_commands.CommandTree(client).command(description="Their own")
    async def tasks(interaction):
        pass

    async with client:
        for name, says in ("tasks", "already has a /tasks command"), ("my tasks", "cannot be a Discord command"):
            with pytest.raises(SetupError, match=says):
                async with attach(client, service, command=name):
                    pass


async def test_a_question_is_answered_by_its_button_and_words_stay_the_bots(fake, service, ann):
    client = plain_client()
    async with host(fake, service, client) as (cards, seen):
        await ann.dm("Ship it")
        await fake.until(lambda: seen)
        async with in_background(cards.tasks_for(seen[0]).ask("Where?", options=["EU", "US"])) as answer:
            [question] = await fake.until(lambda: ann.dm_channel.bot_messages)
            await ann.dm("EU")
            await ann.click(question, "US")
            assert await answer == "US"
    assert "EU" in [message.content for message in seen]
