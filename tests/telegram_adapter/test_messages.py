"""Which messages reach the agent or a command, and under which key."""

import pytest

from taskcard.access.allow import AllowList
from taskcard.tasks.model import Driver
from tests.contract.acts import card, cards, contents, plan, session
from tests.contract.answers import send_answer


async def heard(stage):
    await stage.handled()
    return [(prompt.scope.conversation, prompt.text) for prompt in stage.turns.prompts]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("/ask plan it", "plan it"),
        ("/ASK@Taskcard_Bot  plan\nit", "plan\nit"),
        ("@TASKCARD_bot, plan it", "plan it"),
        ("😀 please @taskcard_bot plan it", "😀 please plan it"),
        ("@taskcard_bot tasks are late", "tasks are late"),
        ("/ask tasks done 1", "tasks done 1"),
        ("plan it", None),
        ("/ask@other_bot plan it", None),
        ("/weather", None),
        ("/tmp is full @taskcard_bot", "/tmp is full"),
        ("/weather@taskcard_bot today", "/weather today"),
        ("/start", None),
        ("@taskcard_bot2 plan it", None),
        ("mail me@taskcard_bot.example", None),
    ],
)
@pytest.mark.slow
async def test_in_a_group_only_what_is_meant_for_the_bot_reaches_the_agent(stage, ann, text, told):
    await ann.send(text, stage.group)
    assert await heard(stage) == ([(str(stage.group.id), told)] if told else [])
    assert stage.group.bot_messages == []


@pytest.mark.parametrize("text", ["/TASKS add Milk", "/tasks@TaskCard_bot\nadd Milk", "@taskcard_bot Tasks add Milk"])
async def test_the_command_works_however_it_is_spelt(stage, ann, text):
    await ann.send(text, stage.group)
    assert await heard(stage) == []
    assert "#1 Milk" in (await card(stage, str(stage.group.id))).text


@pytest.mark.parametrize("text", ["/tmp is full", "/etc/hosts is wrong", "/start the deploy", "/help me", "/weather"])
@pytest.mark.slow
async def test_a_private_message_that_merely_begins_with_a_slash_reaches_the_agent_whole(stage, ann, text):
    await ann.send(text)
    assert await heard(stage) == [(stage.ann.id, text)]
    assert ann.chat.bot_messages == []


@pytest.mark.parametrize("text", ["/stop", "/STOP@taskcard_bot", "/stop right now"])
async def test_stop_stops_the_agent(stage, ann, text):
    await plan(stage)
    await session(stage, Driver.HOSTED).begin_turn()
    answer = await stage.answer_to(ann.send(text, stage.group, topic=stage.place()[1]), stage.group)
    assert (answer.text, await heard(stage)) == ("The agent is stopping…", [])


async def test_a_reply_to_the_bot_reaches_the_agent_in_privacy_mode_and_is_no_topic(stage, ann, bob):
    group = stage.telegram.group(ann, bob)
    await plan(stage, conversation=str(group.id))
    await ann.reply((await card(stage, str(group.id))).native, "Go on")
    await ann.send("/ask and this", group, reply_to=await bob.send("Lunch?", group))
    assert await heard(stage) == [(str(group.id), "Go on"), (str(group.id), "and this")]


async def test_bots_edits_and_repeats_start_nothing(stage, ann):
    message = await ann.send("Once")
    await stage.handled()
    stage.telegram.updates.duplicate()
    await stage.handled()
    stage.telegram.updates.allowed = []  # Telegram may still send kinds that we have stopped asking for
    await ann.edit(message, "/ask Twice")
    await stage.telegram.user("Other", is_bot=True).send("/ask Thrice", stage.group)
    assert await heard(stage) == [(stage.ann.id, "Once")]


async def test_a_repeated_click_does_not_undo_what_came_after_it(stage):
    tasks = await plan(stage)
    await stage.press(stage.ann, await card(stage), "Done 2")
    click = stage.telegram.updates.sent[-1]
    await stage.command(stage.ann, "reopen 2")
    stage.telegram.updates.duplicate(click)
    await stage.handled()
    assert (await contents(tasks))[2].is_open


async def test_an_anonymous_admin_is_told_once_to_write_as_a_person(stage, ann):
    for text in ("Hello all", "/tasks add Milk", "/ask plan it"):
        await ann.send(text, stage.group, anonymous=True)
    assert await heard(stage) == []
    [hint] = stage.group.bot_messages
    assert "write as yourself" in hint.text
    assert await cards(stage, str(stage.group.id)) == []


async def test_a_channels_post_and_a_forwarded_command_do_nothing(stage, ann):
    group, channel = stage.group, {"id": -1009, "type": "channel", "title": "News"}
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Eve"}
    for extra in ({"sender_chat": channel, "is_automatic_forward": True}, {"forward_origin": origin}):
        group.deliver(group.add(ann, text="/tasks add Milk", extra=extra))
    assert await heard(stage) == []
    assert group.bot_messages == []


async def test_a_picture_arrives_with_or_without_a_caption(stage, ann):
    for caption in ("Plan this", ""):
        await ann.send(caption, photo=stage.telegram.files.photo(b"\xff\xd8\xff"))
    assert await heard(stage) == [(stage.ann.id, "Plan this"), (stage.ann.id, "")]
    assert [len(prompt.files) for prompt in stage.turns.prompts] == [1, 1]
    assert ann.chat.bot_messages == []


async def test_start_greets_and_tells_a_stranger_the_entry_to_add(stage, ann, bob):
    await stage.restart(allow=AllowList.parse(f"telegram:{ann.id}"))
    greeting = await stage.answer_to(ann.send("/start"), ann.chat)
    assert "pinned card" in greeting.text
    assert "/tasks done 3" in greeting.text
    assert f"telegram:{bob.id}" in (await stage.answer_to(bob.send("/start"), bob.chat)).text
    assert await heard(stage) == []


async def test_an_answer_quotes_its_question_silently_in_a_group_and_rings_in_private(stage, ann):
    questions = [await ann.send("/ask one", stage.group, topic=stage.place()[1]), await ann.send("two")]
    await stage.handled()
    for prompt in stage.turns.prompts:
        async with stage.delivery.working(prompt.scope):
            chat = stage.place(prompt.scope.conversation)[0]
            await stage.telegram.until(lambda chat=chat: stage.telegram.calls_to("sendChatAction", chat=chat))
            await send_answer(stage, prompt.scope, "See https://example.com", prompt.message_id)
    await stage.settle()
    [public], [private] = stage.group.bot_messages, ann.chat.bot_messages
    assert (public.reply_to, public.silent, public.link_preview) == (questions[0], True, False)
    assert (private.reply_to, private.silent, private.link_preview) == (None, False, False)


async def test_one_persons_slow_reply_holds_up_nobody(stage, ann, bob):
    tasks = await plan(stage)
    seen = await card(stage)
    slow = stage.telegram.faults.hold_answer("sendMessage", chat=bob.chat)
    await bob.send("/tasks help")
    await stage.telegram.until(lambda: slow.hits)
    await ann.press(seen.native, "Done 2")
    assert "belongs to Ann" in (await bob.press(seen.native, "Done 3")).text
    assert not (await contents(tasks))[2].is_open
    slow.end()


async def test_one_persons_updates_take_effect_in_order(stage, ann):
    for text in ("add Milk", "rename 1 Tea", "add Bread", "done 2"):
        await ann.send(f"/tasks {text}")
    await stage.handled()
    tasks = await contents(stage.tasks(stage.ann, stage.ann.id))
    assert [(task.subject, task.is_open) for task in tasks.values()] == [("Tea", True), ("Bread", False)]


async def test_the_line_that_announces_the_pin_is_tidied_away(stage):
    await plan(stage)
    await stage.handled()
    assert (await card(stage)).pinned
    assert not [each for each in stage.group.service_messages if "pinned_message" in each.service]
