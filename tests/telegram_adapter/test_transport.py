"""Answers, files, messages of our own and typing, through python-telegram-bot to the fake."""

import pytest
from telegram import Bot

from taskcard.delivery import errors
from taskcard.delivery.rate_limiter import RateLimiter
from taskcard.delivery.transport import Call
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, Mention, TextMessage
from taskcard_telegram.transport import TelegramTransport
from tests.contract.samples import BUTTONS, FILE_TEXT, LINES, LONG_ANSWER, largest_messages
from tests.fakes.telegram import RateLimits


@pytest.fixture
async def transport(telegram):
    async with Bot(telegram.token, base_url=telegram.api_url) as bot:
        yield TelegramTransport(bot)


@pytest.fixture
def group(telegram):
    return telegram.group(telegram.user("Ann", started=True), telegram.user("@Bob <b>", username="a"), forum=True)


def mentions(group):
    return tuple(Mention(str(user.id), user.name) for user in group.members)


async def test_an_answer_arrives_whole_and_silently(transport, group):
    asked = await group.members[0].send("Show me", group)
    for number, part in enumerate(transport.format_answer(LONG_ANSWER)):
        await transport.send_answer(str(group.id), part, None if number else f"{group.id}:{asked.id}", "nonce")
    parts = group.bot_messages
    assert "\n".join(code for part in parts for code in part.spans("pre")).splitlines() == LINES
    assert parts[0].reply_to is asked and all(part.silent and not part.mentioned for part in parts)


async def test_a_file_arrives_as_it_is_in_its_topic(transport, group):
    topic = group.new_topic()
    asked = await group.members[0].send("Show me", group, topic=topic)
    await transport.send_file(f"{group.id}/{topic}", "odpověď.md", FILE_TEXT, f"{group.id}:{asked.id}", "nonce")
    [sent] = group.bot_messages
    assert (sent.files, sent.topic, sent.reply_to, sent.silent) == (
        {"odpověď.md": FILE_TEXT.encode()},
        topic,
        asked,
        True,
    )


async def test_a_group_that_forbids_files_is_not_taken_for_shut(transport, group):
    group.can_send_documents = False
    with pytest.raises(errors.NotAllowed):
        await transport.send_file(str(group.id), "answer.md", "Text", None, "nonce")


async def test_a_mention_is_set_off_from_the_sentence_and_nothing_else_rings(transport, group):
    ann = mentions(group)[:1]
    for message in TextMessage("may I?", ann), TextMessage("#2 failed.", ann), TextMessage("Saved."):
        await transport.send_message(str(group.id), message, "nonce")
    seen = [(message.text, message.silent) for message in group.bot_messages]
    assert seen == [("Ann, may I?", False), ("Ann: #2 failed.", False), ("Saved.", True)]


async def test_the_largest_message_is_whole_and_loses_its_buttons_in_an_edit(transport, group):
    for message in largest_messages(mentions(group)):
        message_id = await transport.send_message(str(group.id), message, "nonce")
        sent = group.bot_messages[-1]
        assert message.text in sent.text.replace("\u2060", "") and sent.spans("pre") == [message.code]
        assert (sent.pings, sent.labels) == ({user.id for user in group.members}, [button.label for button in BUTTONS])
        assert [len(row) for row in sent.rows] == [4, 4]
        await transport.edit_message(str(group.id), message_id, TextMessage("Approved."))
        assert (sent.text, sent.buttons) == ("Approved.", [])


async def test_in_a_group_a_button_with_a_private_answer_leads_to_the_bots_chat(transport, group):
    manage, add, done = (Action(verb, "abcdef", 1).data for verb in (Verb.MANAGE, Verb.ADD, Verb.DONE))
    message = TextMessage("Open it.", buttons=(Button("Manage", manage), Button("Add", add), Button("Done", done)))
    link, private = "https://t.me/taskcard_bot?start=", group.members[0].chat
    for chat, targets in (group, [link + manage, link + add, done]), (private, [manage, add, done]):
        await transport.send_message(str(chat.id), message, "nonce")
        assert [button.url or button.data for button in chat.bot_messages[-1].buttons] == targets


def made(connection, transport, call, conversation, now):
    """Whether delivery would make the call at this moment, which then counts."""
    limiter, budgets = RateLimiter(connection, "telegram", lambda: now), transport.budgets(call, conversation)
    if call is Call.TYPING:
        if is_made := limiter.take_for_typing(budgets, conversation):
            limiter.settle_typing(budgets, conversation, now, None)
    elif is_made := limiter.take_first(budgets) is None:
        limiter.settle(budgets, now, now, None)
    return is_made


@pytest.mark.parametrize("turns", [1, 2, 5])
@pytest.mark.parametrize("answer_at", [20, 55, 130])
async def test_turns_in_a_group_share_typing_which_leaves_room_for_an_answer(lists, transport, turns, answer_at):
    def run(connection):
        limits, typed = RateLimits(), 0
        for tick in range(answer_at * 2):  # each turn asks every 4.5 s
            if tick % 9 < turns and made(connection, transport, Call.TYPING, f"-100/{tick % 9 + 2}", 1000 + tick / 2):
                limits.spend(-100, tick / 2, typing=True)
                typed += 1
        assert answer_at / 8 <= typed <= 1 + answer_at / 4
        for moment in (answer_at + 1.1 * part for part in range(5)):
            assert made(connection, transport, Call.POST, "-100/2", 1000 + moment)
            limits.spend(-100, moment)

    await lists.database.write(run)


@pytest.mark.parametrize("chat", ["-100", "5"])
async def test_a_429_on_typing_pauses_only_typing(lists, transport, chat):
    def run(connection):
        limiter = RateLimiter(connection, "telegram", lambda: 1000)
        limiter.settle(transport.budgets(Call.TYPING, chat), 1000, 1000, errors.RetryAfter(30))
        return [made(connection, transport, call, chat, 1010) for call in (Call.TYPING, Call.POST)]

    assert await lists.database.write(run) == [False, True]
