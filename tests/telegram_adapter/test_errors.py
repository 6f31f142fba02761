"""Each of Telegram's refusals as a core error, and what then becomes of the card."""

import traceback

import pytest

from taskcard.access.allow import AllowList
from taskcard.delivery import errors
from taskcard.delivery.transport import Call
from taskcard.views.card import CardView
from taskcard_telegram.connection import TelegramConnection
from tests.contract.acts import card, cards, contents, plan
from tests.core.lists import update

pytestmark = pytest.mark.slow

BAD_REQUESTS = {
    errors.MessageGone: [f"message to {verb} not found" for verb in ("edit", "pin", "unpin", "delete", "be replied")],
    errors.Uneditable: ["message can't be edited", "message can't be deleted"],
    errors.NotAllowed: ["not enough rights to manage pinned messages in the chat", "CHAT_ADMIN_REQUIRED"],
    errors.ChatGone: [
        "not enough rights to send text messages to the chat",
        "have no write access to the chat",
        "chat not found",
        "message thread not found",
        "TOPIC_CLOSED",
        "TOPIC_DELETED",
    ],
    errors.Rejected: [
        "message is too long",
        "text is too long",
        "MESSAGE_TOO_LONG",
        "reply markup is too long",
        "can't parse entities: unsupported start tag",
    ],
}
FORBIDDEN = [
    "bot was kicked from the group chat",
    "bot was kicked from the supergroup chat",
    "bot is not a member of the supergroup chat",
    "the group chat was deleted",
    "bot was blocked by the user",
    "user is deactivated",
    "bot can't initiate conversation with a user",
]
REFUSALS = [
    *((400, f"Bad Request: {text}", kind) for kind, texts in BAD_REQUESTS.items() for text in texts),
    *((403, f"Forbidden: {text}", errors.ChatGone) for text in FORBIDDEN),
    *((code, None, errors.Unavailable) for code in (401, 404, 429, 500, 502, 504)),
]
VIEW = CardView("Tasks")


@pytest.fixture
async def transport(telegram):
    connection = TelegramConnection(telegram.token, api_url=telegram.api_url)
    yield connection.transport
    await connection.close()


async def test_each_refusal_has_its_error(telegram, transport):
    for code, description, kind in REFUSALS:
        telegram.faults.fail("editMessageText", code, description)
        with pytest.raises(errors.PlatformError) as raised:
            await transport.edit("5", "2", VIEW)
        assert raised.type is kind, (code, description)


async def test_what_is_already_so_counts_as_done(telegram, transport):
    telegram.tolerate.append("not modified")
    chat = telegram.user(started=True).chat
    message_id = await transport.post(str(chat.id), VIEW, "nonce")
    await transport.edit(str(chat.id), message_id, VIEW)
    assert "not modified" in telegram.calls[-1].error


async def test_a_429_and_a_move_carry_their_facts(telegram, transport):
    telegram.faults.flood("sendMessage", 7)
    with pytest.raises(errors.RetryAfter) as flood:
        await transport.post("5", VIEW, "nonce")
    assert flood.value.seconds == 7
    old = telegram.group(telegram.user(), basic=True)
    new = old.migrate()
    with pytest.raises(errors.ChatMoved) as moved:
        await transport.post(str(old.id), VIEW, "nonce")
    assert moved.value.conversation == str(new.id)


async def test_a_lost_answer_is_not_sent_again_by_the_transport(telegram, transport):
    chat = telegram.user(started=True).chat
    telegram.faults.drop_answer("sendMessage")
    with pytest.raises(errors.Unavailable):
        await transport.post(str(chat.id), VIEW, "nonce")
    assert len(chat.messages) == 1


async def test_an_error_never_quotes_the_token(telegram, transport):
    telegram.faults.fail("sendMessage", 502, f"No route to /bot{telegram.token.replace(':', '%3A')}/sendMessage")
    with pytest.raises(errors.Unavailable) as raised:
        await transport.post("5", VIEW, "nonce")
    assert telegram.token.partition(":")[2] not in "".join(traceback.format_exception(raised.value))


async def test_a_key_that_is_no_address_makes_no_request(telegram, transport):
    with pytest.raises(errors.ChatGone, match="CHAT/TOPIC"):
        await transport.post("general", VIEW, "nonce")
    assert telegram.calls == []


async def test_the_general_topic_is_addressed_without_its_id(telegram, transport):
    forum = telegram.group(telegram.user(), forum=True)
    await transport.post(f"{forum.id}/1", VIEW, "nonce")
    assert [message.topic for message in forum.messages] == [None]


def test_budgets_are_shared_as_telegram_shares_them():
    budgets = TelegramConnection("1:unused").transport.budgets
    assert budgets(Call.EDIT, "-100/7") == budgets(Call.EDIT, "-100/8")
    in_chat = set(Call) - {Call.TYPING, Call.MEMBERS}
    assert len({budgets(call, "-100/7")[0] for call in in_chat}) == 1  # what a 429 pauses
    [shared] = set(budgets(Call.POST, "-100")) & set(budgets(Call.POST, "5"))
    assert shared.calls / shared.seconds <= 30
    for conversation, a_minute in (("-100", 20), ("5", 60)):
        sharing = set(budgets(Call.POST, conversation)) & set(budgets(Call.EDIT, conversation))
        assert min(budget.calls * 60 / budget.seconds for budget in sharing) <= a_minute


async def test_without_the_right_to_pin_the_card_works_and_says_so_once(stage, ann):
    group = stage.telegram.group(ann)
    tasks = await plan(stage, conversation=str(group.id))
    await update(tasks, 1, status="completed")
    seen = await card(stage, str(group.id))
    assert ("1 of 4 done" in seen.text, seen.pinned) == (True, False)
    assert sum("pin" in message.text for message in group.bot_messages) == 1


async def test_a_click_on_a_stray_copy_counts_and_takes_the_copy_down(stage):
    stage.telegram.faults.drop_answer("sendMessage")
    tasks = await plan(stage)
    stray, true = await cards(stage)
    assert (stray.pinned, true.pinned) == (False, True)
    await stage.press(stage.ann, stray, "Done 2")
    assert not (await contents(tasks))[2].is_open
    assert (await card(stage)).id == true.id


async def test_a_card_too_old_to_delete_is_unpinned_and_closed(stage):
    tasks = await plan(stage, "Only")
    [message] = stage.group.bot_messages
    message.date -= 49 * 3600
    await update(tasks, 1, status="completed")
    await stage.settle()
    assert (message.text, message.buttons, stage.group.pinned) == ("Tasks · Ann · 1 of 1 done", [], [])


async def test_a_card_that_cannot_be_edited_is_replaced(stage):
    tasks = await plan(stage)
    old = await card(stage)
    stage.telegram.faults.fail("editMessageText", 400, "Bad Request: message can't be edited")
    await update(tasks, 1, status="completed")
    new = await card(stage)
    assert (new.id != old.id, new.pinned) == (True, True)


async def test_a_refused_edit_is_not_answered_with_a_new_message(stage):
    tasks = await plan(stage)
    stage.telegram.faults.fail("editMessageText", 400, "Bad Request: message is too long")
    await update(tasks, 1, status="completed")
    await stage.settle()
    await update(tasks, 2, status="completed")
    assert "2 of 4 done" in (await card(stage)).text
    assert len(stage.telegram.calls_to("sendMessage")) == 1


@pytest.mark.parametrize("how", ["kicked", "blocked"])
async def test_a_bot_that_was_shut_out_stops_trying_and_catches_up_when_let_back(stage, ann, how):
    conversation = stage.conversation if how == "kicked" else await stage.direct_conversation(stage.ann)
    chat, tasks = stage.place(conversation)[0], await plan(stage, conversation=conversation)
    await stage.handled()
    chat.kick_bot()
    for task_id in (1, 2, 3):
        await update(tasks, task_id, status="completed")
        await stage.settle()
    assert len(stage.telegram.calls_to("editMessageText")) == 1
    chat.add_bot()
    await stage.handled()
    assert "3 of 4 done" in (await card(stage, conversation)).text


async def test_a_closed_topic_gets_its_card_when_it_reopens(stage):
    topic = stage.place()[1]
    stage.group.close_topic(topic)
    await plan(stage)
    assert await cards(stage) == []
    stage.group.reopen_topic(topic)
    await stage.handled()
    assert (await card(stage)).pinned


@pytest.mark.parametrize("announced", [True, False])
async def test_a_group_that_becomes_a_supergroup_keeps_its_lists_and_its_admission(stage, ann, announced):
    old = stage.telegram.group(ann, basic=True, bot_admin=True)
    await stage.restart(allow=AllowList.parse(f"telegram:{old.id}"))
    tasks = await plan(stage, conversation=str(old.id))
    await stage.handled()
    new = old.migrate(announce=announced)
    await stage.handled()
    await update(tasks, 1, status="completed")
    seen = await card(stage, str(new.id))
    assert seen.pinned
    await stage.press(stage.ann, seen, "Done 2")
    await stage.command(stage.ann, "done 3", str(new.id))
    assert [task.is_open for task in (await contents(tasks)).values()] == [False, False, False, True]


async def test_a_click_that_is_answered_too_late_still_counts(stage, ann):
    tasks = await plan(stage)
    too_old = "Bad Request: query is too old and response timeout expired or query ID is invalid"
    stage.telegram.faults.fail("answerCallbackQuery", 400, too_old)
    await ann.press((await card(stage)).native, "Done 2", wait=False)
    await stage.handled()
    assert not (await contents(tasks))[2].is_open
