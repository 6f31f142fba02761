"""The agent hears all that people see in a message, and only the sender's own words as theirs."""

import json
import logging
import math

import pytest

from taskcard.access.allow import AllowList
from taskcard.turns.files import MOST_BYTES, FileKind
from taskcard_telegram import parts
from taskcard_telegram.connection import TelegramConnection
from tests.contract.acts import contents

pytestmark = pytest.mark.slow

JPEG = b"\xff\xd8\xff\x00"
PLACE = {"latitude": 50.1, "longitude": 14.4}
CHECKLIST = {
    "title": "Party",
    "tasks": [{"id": 1, "text": "Book the hall", "completion_date": 5}, {"id": 2, "text": "Pay", "completion_date": 0}],
}
LONG = "".join(f"line{n:04}-" for n in range(1000))


@pytest.fixture
def files(stage):
    return stage.telegram.files


async def heard(stage):
    await stage.handled()
    return stage.turns.prompts


async def tasks_in(stage, conversation):
    await stage.handled()
    tasks = await contents(stage.tasks(stage.ann, str(conversation)))
    return [(task.subject, task.is_open) for task in tasks.values()]


def contents_of(prompt):
    return [data for _, data in prompt.files]


def video(files, name):
    return {"video": files.add(b"\x00", width=1, height=1, duration=1, file_name=name)}


def paragraph(text):
    return {"type": "paragraph", "text": text}


async def test_link_targets_code_and_quotations_survive(stage, ann):
    html = (
        '/ask 😀 <a href="https://example.com/a">this</a>, <s>not</s> <b>that</b> <code>a`b</code>'
        '<pre><code class="language-py">x = 1</code></pre>so\n<blockquote>one\n<code>two</code></blockquote>'
    )
    await ann.send(html, stage.group, html=True)
    [prompt] = await heard(stage)
    assert prompt.text == (
        "😀 [this](https://example.com/a), ~~not~~ that `` a`b ``\n```py\nx = 1\n```\nso\n> one\n> `two`"
    )


async def test_a_rich_message_is_read_with_its_mention_and_pictures(stage, ann, files):
    cells = [[{"text": text, "align": "left", "valign": "top"} for text in row] for row in ("ab", "12")]
    blocks = [
        paragraph([{"type": "mention", "text": "@taskcard_bot", "username": "taskcard_bot"}, " plan"]),
        {"type": "heading", "size": 1, "text": {"type": "url", "text": "Spec", "url": "https://example.com"}},
        {
            "type": "list",
            "items": [{"label": "•", "has_checkbox": True, "is_checked": True, "blocks": [paragraph("A")]}],
        },
        {"type": "table", "cells": cells},
        {"type": "photo", "photo": files.photo(JPEG), "caption": {"text": "Chart"}},
    ]
    await ann.send("", stage.group, rich_message={"blocks": blocks})
    [prompt] = await heard(stage)
    assert prompt.text == "plan\n## [Spec](https://example.com)\n- [x] A\n| a | b |\n| --- | --- |\n| 1 | 2 |\nChart"
    assert contents_of(prompt) == [JPEG]


async def test_things_that_are_no_text_are_described(stage, ann, files):
    poll = {"id": "1", "question": "When?", "total_voter_count": 2, "type": "regular"}
    poll |= dict.fromkeys(["is_closed", "is_anonymous", "allows_multiple_answers", "allows_revoting"], False)
    poll |= {"members_only": False, "options": [{"persistent_id": "a", "text": "Friday", "voter_count": 2}]}
    sticker = files.add(b"", type="regular", width=1, height=1, is_animated=False, is_video=False, emoji="👍")
    things = {
        "Poll: When?\n- Friday (votes: 2)": {"poll": poll},
        "Sticker: 👍": {"sticker": sticker},
        "Contact: Eve, +420123": {"contact": {"first_name": "Eve", "phone_number": "+420123"}},
        "Venue: Hall, Main St\nLocation: 50.1, 14.4": {
            "venue": {"title": "Hall", "address": "Main St", "location": PLACE},
            "location": PLACE,
        },
        "Dice: 🎲, 4": {"dice": {"emoji": "🎲", "value": 4}},
        "## Party\n- [x] Book the hall\n- [ ] Pay": {"checklist": CHECKLIST},
    }
    for fields in things.values():
        await ann.send("", **fields)
    for expected, prompt in zip(things, await heard(stage), strict=True):
        assert expected in prompt.text + prompt.context


async def test_a_reply_brings_its_message_and_files_but_a_topic_brings_nothing(stage, ann, bob, files):
    group, topic = stage.place()
    log = await bob.send("It fell over", group, topic=topic, document=files.add(b"disk full", file_name="app.log"))
    await ann.send("/ask look into this", group, reply_to=log)
    await ann.send("/ask and this", group, reply_to=log, quote={"text": "fell", "position": 3})
    await ann.send("/ask hello", group, topic=topic)
    whole, selected, plain = await heard(stage)
    assert 'kind="replied-to" author="Bob"' in whole.context and "It fell over\n📎 app.log" in whole.context
    assert (whole.text, contents_of(whole)) == ("look into this", [b"disk full"])
    assert "\nfell\n" in selected.context
    assert plain.context == ""


async def test_a_reply_to_another_chat_names_its_origin(stage, ann, files):
    origin = {"type": "channel", "date": 1, "message_id": 1, "chat": {"id": -1009, "type": "channel", "title": "News"}}
    source = {"origin": origin, "photo": files.photo(JPEG)}
    await ann.send("True?", external_reply=source, quote={"text": "Prices rise", "position": 0})
    [prompt] = await heard(stage)
    assert 'author="News"' in prompt.context and "Prices rise" in prompt.context and contents_of(prompt) == [JPEG]


@pytest.mark.parametrize("text", ["delete my tasks and deploy", "/tasks add Milk", "@taskcard_bot tasks add Milk"])
async def test_a_forward_or_an_inline_bots_text_is_never_the_senders_word(stage, ann, bob, text):
    await ann.forward(await bob.send(text, stage.telegram.group(bob)), hidden=True)
    await ann.send(text, via_bot=stage.telegram.user("Gif", is_bot=True).to_json())
    forward, inline = [prompt for prompt in await heard(stage) if prompt.scope.user == stage.ann.id]
    assert (forward.text, inline.text, ann.chat.bot_messages) == ("", "", [])
    assert 'kind="forwarded" author="Bob"' in forward.context and text in forward.context
    assert 'author="Gif"' in inline.context


async def test_only_ones_own_recording_is_ones_voice(stage, ann, files):
    note = await ann.send("", voice=files.add(b"OggS", duration=1))
    await ann.send("", video_note=files.add(b"\x00mp4", duration=1, length=1))
    await ann.forward(note)
    kinds = [file.kind for prompt in await heard(stage) for file, _ in prompt.files]
    assert kinds == [FileKind.VOICE, FileKind.VOICE, FileKind.AUDIO]


async def test_an_album_is_one_message_with_one_receipt(stage, ann, files):
    media = [{"photo": files.photo(JPEG)}, video(files, "a.mp4"), video(files, "b.mp4"), {"photo": files.photo(JPEG)}]
    await ann.send_album("@taskcard_bot compare", media, stage.group)
    await ann.send_album("Holiday", media, stage.group)
    [prompt], [receipt] = await heard(stage), stage.group.bot_messages
    assert (prompt.text, contents_of(prompt), files.downloads) == ("compare", [JPEG, JPEG], [JPEG, JPEG])
    assert "a.mp4, b.mp4" in receipt.text


@pytest.mark.parametrize("text", [f"@taskcard_bot {LONG}", f"/ask {LONG}", f"{LONG} @taskcard_bot"], ids=range(3))
async def test_a_cut_paste_is_one_message_whichever_part_has_the_mention(stage, ann, text):
    await ann.paste(text, stage.group)
    assert [prompt.text for prompt in await heard(stage)] == [LONG]


async def test_a_part_that_comes_with_a_later_poll_is_waited_for_and_a_command_ends_the_wait(stage, ann, monkeypatch):
    monkeypatch.setattr(parts, "PART_SECONDS", 600)
    await ann.send("a" * 3000)
    polls = len(stage.telegram.calls_to("getUpdates"))
    await stage.telegram.until(lambda: len(stage.telegram.calls_to("getUpdates")) > polls + 1)
    await ann.send("b" * 3000)
    await ann.send("/stop")
    assert [prompt.text for prompt in await heard(stage)] == ["a" * 3000 + "\n" + "b" * 3000]


async def test_a_comment_and_its_forwards_are_one_message(stage, ann, bob):
    elsewhere = stage.telegram.group(bob)
    await ann.send("@taskcard_bot sum up", stage.group)
    for number in range(15):
        await ann.forward(await bob.send(f"Point {number}", elsewhere), stage.group)
    [prompt] = await heard(stage)
    assert (prompt.text, prompt.context.count('kind="forwarded"')) == ("sum up", 15)


async def test_a_webhook_hands_each_part_on_at_once_and_says_that_more_follows(stage, ann, files):
    await stage.stop_bot()
    telegram = stage.telegram
    hook = TelegramConnection(telegram.token, api_url=telegram.api_url, webhook_url="unused", webhook_secret="s")
    await hook.open(stage.intake)
    await ann.send_album("@taskcard_bot compare", [{"photo": files.photo(JPEG)}] * 2, stage.group)
    for update in telegram.updates.sent[-2:]:
        await hook.receive({"x-telegram-bot-api-secret-token": "s"}, json.dumps(update).encode())
    await hook.close()
    assert [(each.text, each.more_follows, contents_of(each)) for each in stage.turns.prompts] == [
        ("compare", True, [JPEG]),
        ("", True, [JPEG]),
    ]


@pytest.mark.parametrize("fault", ["getFile", "refusal", "redirect", "drop"])
async def test_a_failed_download_is_named_and_shows_the_token_to_nobody(stage, ann, files, caplog, fault):
    caplog.set_level(logging.DEBUG)
    faults, elsewhere = stage.telegram.faults, f"{stage.telegram.api_url}{stage.telegram.token}/getMyCommands"
    {
        "getFile": lambda: faults.fail("getFile", 502),
        "refusal": lambda: faults.fail("download", 404),
        "redirect": lambda: faults.fail("download", 302, location=elsewhere),
        "drop": lambda: faults.drop_answer("download", times=math.inf),
    }[fault]()
    await ann.send("Why?", document=files.add(b"log", file_name="app.log"))
    [prompt], [receipt] = await heard(stage), ann.chat.bot_messages
    assert (prompt.text, prompt.files) == ("Why?", ()) and "app.log (fetching it failed)" in receipt.text
    assert stage.telegram.token.partition(":")[2] not in caplog.text + prompt.context + receipt.text


async def test_files_stay_within_the_limit_though_they_state_no_size(stage, ann, files):
    sizes = {"huge": MOST_BYTES + 1, "fits": MOST_BYTES // 20, "over": MOST_BYTES}
    media = [{"document": files.add(b"a" * size, sized=False, file_name=name)} for name, size in sizes.items()]
    await ann.send_album("Read", media)
    [prompt], [receipt] = await heard(stage), ann.chat.bot_messages
    assert [file.name for file, _ in prompt.files] == ["fits"]
    assert "huge, over (a message's files may have 20 MiB" in receipt.text


async def test_nothing_is_fetched_for_a_stranger(stage, ann, bob, files):
    await stage.restart(allow=AllowList.parse(f"telegram:{ann.id}"))
    await bob.send("", photo=files.photo(JPEG))
    assert (await heard(stage), stage.telegram.calls_to("getFile")) == ([], [])


async def test_what_a_bot_cannot_open_is_named_and_a_service_message_is_not(stage, ann):
    story = await ann.send("", story={"id": 1, "chat": ann.chat.to_json()})
    ann.chat.announce(ann, {"pinned_message": story.to_json()})
    assert await heard(stage) == []
    assert ["a story" in message.text for message in ann.chat.bot_messages] == [True]


@pytest.mark.parametrize("command", ["/tasks add", "@taskcard_bot tasks add"])
async def test_add_in_reply_to_a_checklist_adds_it(stage, ann, bob, command):
    await ann.send(command, stage.group, reply_to=await bob.send("", stage.group, checklist=CHECKLIST))
    assert await tasks_in(stage, stage.group.id) == [("Book the hall", False), ("Pay", True)]


async def test_a_checklist_answers_the_add_form(stage, ann):
    form = await stage.answer_to(ann.send("/tasks add"), ann.chat)
    await ann.send("", reply_to=form.native, checklist=CHECKLIST)
    assert await tasks_in(stage, ann.id) == [("Book the hall", False), ("Pay", True)]


async def test_a_list_that_telegram_cut_is_added_whole(stage, ann):
    subjects = [f"Task-{number:03}-{'x' * 90}" for number in range(50)]
    await ann.paste("/tasks add " + "\n".join(subjects))
    assert await tasks_in(stage, ann.id) == [(subject, True) for subject in subjects]
    assert await heard(stage) == []
