"""Which messages reach the agent, as what text, and how the answer comes back."""

import pytest

from taskcard.access.allow import Admission
from tests.contract.acts import SECRET, asking, contents
from tests.contract.answers import send_answer
from tests.discord_adapter.running import Bot
from tests.fakes.discord.model import CATEGORY, PIN_NOTICE, Message
from tests.fakes.discord.reading import as_drawn


async def test_mentions_replies_and_direct_messages_are_heard_in_their_own_conversation(fake, bot, ann):
    thread = fake.add_thread("trip")
    await send_answer(bot, bot.scope(ann), "Anything else?")
    said = [
        await ann.mention(fake.channel, "in the channel"),
        await ann.mention(thread, "in a thread"),
        await ann.reply(fake.channel.bot_messages[0], "a reply"),
        await ann.dm("in private"),
    ]
    await bot.settle()
    assert {(prompt.scope, prompt.name, prompt.text, prompt.message_id) for prompt in bot.turns.prompts} == {
        (bot.scope(ann, message.channel), "ann", message.content.split("> ")[-1], str(message.id)) for message in said
    }


async def test_talk_among_people_other_bots_and_edits_start_nothing(fake, bot, ann, bob):
    robot = fake.add_user("robot", bot=True)
    chatter = await ann.say(fake.channel, f"@everyone ask <@{bob.id}>")
    await bob.reply(chatter, "Later")
    await robot.mention(fake.channel, "Do it")
    await robot.dm("Do it")
    await ann.edit(chatter, f"<@{fake.bot.id}> Do it")
    await ann.edit(await ann.dm("First"), "Second")
    assert (await bot.heard(), fake.calls_to("send")) == (["First"], [])


async def test_an_event_that_comes_twice_counts_once(fake, bot, ann):
    fake.repeat(await ann.mention(fake.channel, "Do it"))
    fake.repeat(await ann.mention(fake.channel, "tasks add Milk"))
    assert await bot.heard() == ["Do it"]
    assert len(await contents(bot.tasks(ann))) == 1
    assert sum(message.reference is not None for message in fake.channel.bot_messages) == 1


async def test_the_agent_reads_names_and_not_ids(fake, bot, ann, bob):
    role, me = fake.add_role("crew"), fake.bot.id
    texts = {
        f"<@{me}>, ask <@{bob.id}> and <@&{role.id}> in <#{fake.channel.id}>": "ask @bob and @crew in #general",
        f"<@!{me}>: <:party:123> ship it": ":party: ship it",
        f"Thanks <@{me}> and go on\n    indented": "Thanks and go on\n    indented",
        f"<@{me}> :) fine": ":) fine",
    }
    for text in texts:
        await ann.say(fake.channel, text)
    assert await bot.heard() == list(texts.values())


async def test_a_persons_messages_keep_their_order_while_one_is_fetched(fake, service, ann, bob):
    fake.gateway.message_content = True
    async with Bot(fake, service) as bot:
        fetching = fake.faults.stall("get_message")
        await ann.say(fake.channel, f"<@&{fake.guild.bot_role.id}> One")
        await ann.mention(fake.channel, "Two")
        await bob.mention(fake.channel, "Not held up")
        await fake.until(lambda: fetching.hits and bot.turns.prompts)
        fetching.clear()
        assert await bot.heard() == ["Not held up", "One", "Two"]


async def test_a_bare_mention_gets_a_hint(fake, bot, ann):
    asked = await ann.mention(fake.channel, "")
    assert await bot.heard() == []
    [hint] = fake.channel.bot_messages
    assert ("Tell me what to do" in hint.text, hint.reference, hint.silent, hint.pings) == (True, asked, True, set())


@pytest.mark.parametrize("content_switch", [False, True])
@pytest.mark.parametrize("way", ["role", "silent reply"])
async def test_a_message_that_discord_hides_is_fetched_or_explained(fake, service, ann, content_switch, way):
    fake.gateway.message_content = content_switch
    async with Bot(fake, service) as bot:
        await send_answer(bot, bot.scope(ann), "Anything else?")
        if way == "role":
            await ann.say(fake.channel, f"<@&{fake.guild.bot_role.id}> Do it")
        else:
            await ann.reply(fake.channel.bot_messages[0], "Do it", ping=False)
        assert await bot.heard() == (["Do it"] if content_switch else [])
    assert ("Discord hid that message" in fake.channel.bot_messages[-1].text) != content_switch


async def test_a_command_in_a_message_is_answered_in_public_and_its_panel_in_private(fake, bot, ann, bob):
    await bot.plan(ann)
    await ann.mention(fake.channel, "Tasks DONE 2")
    await ann.mention(fake.channel, "tasks are piling up")
    assert await bot.heard() == ["tasks are piling up"]
    assert fake.channel.bot_messages[-1].text == "Done: #2 Fix."
    await ann.mention(fake.channel, "tasks")
    await bot.settle()
    offer = fake.channel.bot_messages[-1]
    refusal, panel = await bob.click(offer, "Open"), await ann.click(offer, "Open")
    assert (refusal.ephemeral, "someone else" in refusal.text) == (True, True)
    assert (panel.ephemeral, SECRET in panel.text, SECRET in offer.text) == (True, True, False)


@pytest.mark.parametrize("entry", ["user", "server", "role", "category", "channel"])
async def test_the_allow_list_admits_by_user_server_role_category_or_channel(fake, service, entry):
    role, elsewhere = fake.add_role("crew"), fake.add_channel("general", fake.add_guild("elsewhere"))
    ann, bob, thread = fake.add_user("ann", roles=[role]), fake.add_user("bob"), fake.add_thread("trip")
    category = fake.channel.parent = fake.add_channel("projects", kind=CATEGORY)
    named = {"user": ann, "server": fake.guild, "role": role, "category": category, "channel": fake.channel}[entry]
    async with Bot(fake, service, allow=f"discord:{named.id}") as bot:
        await ann.mention(thread, "in a thread")
        await ann.dm("in private")
        await bob.mention(fake.channel, "no role")
        await bob.mention(elsewhere, "another server")
        heard = set(await bot.heard())
        assert "not allowed" not in (await ann.slash(thread, "tasks", text="add Milk")).text
        assert f"discord:{bob.id}" in as_drawn((await bob.slash(elsewhere, "tasks")).text)
    others = {"user": {"in private"}, "role": set()}.get(entry, {"no role"})
    assert heard == {"in a thread"} | others
    assert {prompt.admission for prompt in bot.turns.prompts} == {Admission.NAMED if named is ann else Admission.BROAD}


async def test_a_stranger_is_refused_in_public_only_once(fake, service, ann):
    async with Bot(fake, service, allow="discord:1") as bot:
        for _ in range(5):
            await ann.mention(fake.channel, "Hello?")
        assert await bot.heard() == []
    [refusal] = fake.channel.bot_messages
    assert f"discord:{ann.id}" in refusal.text


async def test_an_answer_follows_typing_quotes_the_question_once_and_keeps_its_code_blocks(fake, bot, ann):
    asked, code = await ann.mention(fake.channel, "Show me"), [f"line_{number} = '@everyone'" for number in range(300)]
    async with bot.delivery.working(bot.scope(ann)):
        await fake.until(lambda: fake.calls_to("typing", fake.channel))
    await send_answer(bot, bot.scope(ann), "```python\n" + "\n".join(code) + "\n```", str(asked.id))
    parts = fake.channel.bot_messages
    assert [part.reference for part in parts] == [asked, None, None, None]
    assert all(part.text.startswith("```python\n") and part.text.endswith("\n```") for part in parts)
    assert [line for part in parts for line in as_drawn(part.text).splitlines()] == code
    assert not any(part.pings or part.silent for part in parts)


async def test_an_answer_outlives_its_question(fake, bot, ann):
    asked = await ann.mention(fake.channel, "Hello")
    await ann.delete(asked)
    await send_answer(bot, bot.scope(ann), "Hi", str(asked.id))
    assert [message.text for message in fake.channel.messages] == ["Hi"]


async def test_only_the_bots_own_pin_announcements_are_removed(fake, bot, ann):
    await bot.plan(ann)
    [card] = fake.channel.pinned
    theirs = fake.publish(Message(fake.channel, ann, PIN_NOTICE, reference=card))
    await bot.settle()
    assert fake.channel.messages == [card, theirs]


@pytest.mark.parametrize("content_switch", [True, False])
async def test_an_answer_needs_no_mention_if_discord_lets_us_read_it(fake, service, ann, bob, content_switch):
    fake.gateway.message_content = content_switch
    async with Bot(fake, service) as bot, asking(bot, bot.tasks(ann)) as answer:
        await ann.reply(await bob.say(fake.channel, "Lunch?"), "At one", ping=False)
        await ann.say(fake.channel, f"<@{bob.id}> which one?")
        await ann.say(fake.channel, "Prague")
        assert await bot.heard() == []
        assert await answer == "Prague" if content_switch else not answer.done()
        assert len(fake.channel.bot_messages) == 1
