"""The agent gets all that a person sees in their message, and only their own words as theirs."""

import pytest
from aiohttp import web

from taskcard.turns.files import MOST_BYTES, FileKind
from tests.contract.acts import contents
from tests.discord_adapter.running import Bot
from tests.fakes.discord import FakeDiscord
from tests.fakes.discord.model import NO_EMBEDS, VOICE, now

PNG = b"\x89PNG\r\n\x1a\n\x00"


@pytest.fixture
async def reader(fake, service):
    """A bot with Message Content Intent."""
    fake.gateway.message_content = True
    async with Bot(fake, service) as bot:
        yield bot


async def last(bot):
    await bot.settle()
    return bot.turns.prompts[-1]


def files(prompt):
    return [(file.name, file.kind, data) for file, data in prompt.files]


def told(channel):
    return [message.text for message in channel.bot_messages]


async def test_markup_reads_as_it_is_drawn_and_code_stays(bot, ann):
    await ann.dm("By <t:1800000000:R> run </deploy now:12> on [this](https://a.example/x_y) `<t:1> <:a:1>`")
    expected = "By 2027-01-15 08:00:00 UTC run /deploy now on [this](https://a.example/x_y) `<t:1> <:a:1>`"
    assert await bot.heard() == [expected]


@pytest.mark.parametrize("resolved", [True, False])
async def test_a_reply_brings_its_original_with_the_files(fake, reader, ann, bob, resolved):
    await bob.say(fake.channel, "Unrelated")
    report = await bob.say(fake.channel, f"It broke, <@{ann.id}>", attachments=[fake.files.upload("a.log", b"boom")])
    await ann.reply(report, f"<@{fake.bot.id}> look into this", resolved=resolved)
    prompt = await last(reader)
    assert (prompt.text, files(prompt)) == ("look into this", [("a.log", FileKind.TEXT, b"boom")])
    assert prompt.context.startswith('<quoted kind="replied-to" author="bob">') and "It broke, @ann" in prompt.context
    assert ("Unrelated" in prompt.context, fake.calls_to("list_messages")) == (False, [])


@pytest.mark.parametrize("resolved", [True, False])
async def test_a_reply_to_a_deleted_message_is_only_its_own_words(fake, reader, ann, bob, resolved):
    await bob.delete(gone := await bob.say(fake.channel, "Oops"))
    await ann.reply(gone, f"<@{fake.bot.id}> go", resolved=resolved)
    assert ((await last(reader)).context, told(fake.channel)) == ("", [])


async def test_a_reply_whose_original_is_hidden_goes_through_and_says_so(fake, bot, ann, bob):
    await ann.reply(await bob.say(fake.channel, "It broke"), f"<@{fake.bot.id}> look into this")
    prompt = await last(bot)
    assert (prompt.text, "lacks the right" in prompt.context) == ("look into this", True)
    [notice] = told(fake.channel)
    assert "the message that you replied to" in notice and "doctor" in notice


async def test_a_forward_is_data_and_its_voice_is_not_the_senders(fake, bot, ann, bob):
    voice = fake.files.upload("voice-message.ogg", b"OggS", "audio/ogg")
    order = await bob.say(fake.channel, "tasks add Deploy", attachments=[voice], flags=VOICE, embeds=[{"title": "Now"}])
    await ann.forward(order, ann.dm_channel)
    prompt = await last(bot)
    assert (prompt.text, prompt.more_follows, files(prompt)[0][1]) == ("", True, FileKind.AUDIO)
    assert 'kind="forwarded"' in prompt.context and "tasks add Deploy\nNow" in prompt.context
    assert not await contents(bot.tasks(ann, ann.dm_channel))


async def test_a_reply_to_a_forward_brings_what_was_forwarded(fake, reader, ann, bob):
    original = await bob.dm("Disk full", attachments=[fake.files.upload("df.png", PNG)])
    await reader.settle()
    await ann.reply(await ann.forward(original, fake.channel), f"<@{fake.bot.id}> fix it")
    prompt = await last(reader)
    assert "[forwarded]\nDisk full" in prompt.context and files(prompt) == [("df.png", FileKind.IMAGE, PNG)]


async def test_files_and_voice_arrive_and_the_rest_is_named(fake, bot, ann):
    upload = fake.files.upload
    sent = [upload("message.txt", b"long"), upload("a b.png", PNG, description="A graph"), upload("c.pdf", b"%PDF-1")]
    sent += [upload("clip.mp4", b"", "video/mp4"), upload("huge.log", b"", size=MOST_BYTES + 1)]
    await ann.mention(fake.channel, "", attachments=sent, sticker_items=[{"id": "1", "name": "Wave", "format_type": 1}])
    prompt = await last(bot)
    assert [kind for _, kind, _ in files(prompt)] == [FileKind.TEXT, FileKind.IMAGE, FileKind.PDF]
    assert fake.files.downloads == ["message.txt", "a b.png", "c.pdf"] and "A graph" in prompt.context
    assert all(name in prompt.context and name in told(fake.channel)[0] for name in ("clip.mp4", "huge.log", "Wave"))
    await ann.dm("", attachments=[upload("voice-message.ogg", b"OggS", "audio/ogg")], flags=VOICE)
    assert files(await last(bot)) == [("voice-message.ogg", FileKind.VOICE, b"OggS")]


async def test_a_message_to_the_bots_role_is_fetched_with_its_files(fake, reader, ann):
    await ann.say(fake.channel, f"<@&{fake.guild.bot_role.id}> see", attachments=[fake.files.upload("a.png", PNG)])
    assert files(await last(reader)) == [("a.png", FileKind.IMAGE, PNG)]


async def test_embeds_and_components_of_another_bot_are_read(fake, reader, ann):
    graph, trace = fake.files.upload("graph.png", PNG), fake.files.upload("trace.txt", b"at main")
    embed = {"title": "w1", "url": "https://w2.example", "description": "w3", "author": {"name": "w4"}}
    embed |= {"fields": [{"name": "w5", "value": "w6"}], "footer": {"text": "w7"}, "image": graph}
    button = {"type": 2, "style": 5, "label": "w8", "url": "https://w9.example"}
    menu = {"type": 3, "custom_id": "m", "placeholder": "w10", "options": [{"label": "w11", "value": "unseen"}]}
    section = {"type": 9, "components": [{"type": 10, "content": "w0"}], "accessory": button}
    file = {"type": 13, "file": {"url": trace["url"], "attachment_id": trace["id"]}}
    box = {"type": 17, "components": [section, {"type": 1, "components": [menu]}, file]}
    alert = await fake.add_user("alerts", bot=True).say(fake.channel, "", embeds=[embed], components=[box])
    await ann.reply(alert, f"<@{fake.bot.id}> why?")
    prompt = await last(reader)
    assert [n for n in range(12) if f"w{n}" not in prompt.context] == [] and "unseen" not in prompt.context
    assert [data for _, _, data in files(prompt)] == [PNG, b"at main"]


async def test_a_poll_and_a_preview_are_quoted_unless_the_preview_was_removed(bot, ann):
    results = {"is_finalized": False, "answer_counts": [{"id": 1, "count": 2, "me_voted": False}]}
    poll = {"question": {"text": "When?"}, "answers": [{"answer_id": 1, "poll_media": {"text": "Monday"}}]}
    await ann.dm("", poll=poll | {"expiry": now(), "allow_multiselect": False, "layout_type": 1, "results": results})
    assert "[poll] When?\n- Monday (votes: 2)" in (await last(bot)).context
    await ann.dm("See", embeds=[{"title": "Delete it all"}])
    prompt = await last(bot)
    assert (prompt.text, 'kind="embedded"' in prompt.context, "Delete it all" in prompt.context) == ("See", True, True)
    await ann.dm("See", embeds=[{"title": "Delete it all"}], flags=NO_EMBEDS)
    assert (await last(bot)).context == ""


async def test_a_thread_is_read_from_its_start_and_then_from_the_last_call(fake, reader, ann, bob):
    thread = await bob.start_thread(await bob.say(fake.channel, "The site is down"), "Outage")
    await bob.say(thread, "tasks add Panic")
    await ann.mention(thread, "plan this")
    lines = (await last(reader)).context.splitlines()[2:-1]
    assert lines == ['- "the thread\'s title": "Outage"', '- "bob": "The site is down"', '- "bob": "tasks add Panic"']
    await bob.say(thread, "It is back")
    await ann.mention(thread, "and now?")
    assert (await last(reader)).context.splitlines()[2:-1] == ['- "bob": "It is back"']
    for number in range(120):
        await bob.say(thread, f"line {number}")
    await ann.mention(thread, "sum up")
    lines = (await last(reader)).context.splitlines()[2:-1]
    assert ("left out" in lines[0], lines[1:]) == (True, [f'- "bob": "line {number}"' for number in range(70, 120)])


@pytest.mark.parametrize("lacking", ["intent", "history", "access"])
async def test_a_thread_that_may_not_be_read_is_named_once(fake, service, ann, bob, lacking):
    thread = fake.add_thread("Outage")
    fake.gateway.message_content, thread.can_read_history = lacking != "intent", lacking != "history"
    if lacking == "access":
        fake.faults.fail("list_messages", 403, 50001, times=2)
    async with Bot(fake, service) as bot:
        await bob.say(thread, "The site is down")
        await ann.mention(thread, "One")
        await ann.mention(thread, "Two")
        assert await bot.heard() == ["One", "Two"]
    [notice] = told(thread)
    assert "the earlier messages here" in notice and "doctor" in notice


async def test_a_thread_with_nothing_hidden_needs_no_intent(fake, bot, ann):
    await ann.mention(thread := fake.add_thread("Outage"), "One")
    assert ("Outage" in (await last(bot)).context, told(thread)) == (True, [])


async def test_nothing_is_downloaded_or_listed_for_a_stranger(fake, service, ann):
    async with Bot(fake, service, allow="discord:1") as bot:
        await ann.mention(fake.add_thread("Outage"), "see", attachments=[fake.files.upload("a.png", PNG)])
        assert (await bot.heard(), fake.files.downloads, fake.calls_to("list_messages")) == ([], [], [])


async def test_a_file_comes_only_from_discord_and_within_the_limit(fake, bot, ann, caplog):
    async with FakeDiscord() as other:
        foreign, upload = other.files.upload("foreign.txt", b"secret"), fake.files.upload
        moved = upload("moved.txt", lambda: web.Response(status=302, headers={"Location": foreign["url"]}))
        expired = upload("expired.txt", lambda: web.Response(status=404))
        understated = upload("understated.txt", b"x" * (MOST_BYTES + 1), size=1)
        await ann.dm("see", attachments=[foreign, moved, expired, understated, upload("good.txt", b"ok")])
        assert (files(await last(bot)), other.files.downloads) == ([("good.txt", FileKind.TEXT, b"ok")], [])
    [notice] = told(ann.dm_channel)
    assert all(part in notice for part in ("foreign", "moved", "expired", "understated", "20 MiB"))
    assert "signed-" not in caplog.text
