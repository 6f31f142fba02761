"""The Telegram fake, driven through python-telegram-bot."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from telegram import Bot, ForceReply, InlineKeyboardButton, InlineKeyboardMarkup
from telegram.error import BadRequest, ChatMigrated, Conflict, Forbidden, InvalidToken, NetworkError, RetryAfter
from telegram.ext import Application, CallbackQueryHandler, CommandHandler
from telegram.request import HTTPXRequest

from tests.fakes.specs import require_spec
from tests.fakes.telegram import FakeTelegram, RateLimits


def patient():
    return HTTPXRequest(connection_pool_size=4, read_timeout=60, connect_timeout=60, httpx_kwargs={"trust_env": False})


def make_bot(telegram, token=None):
    return Bot(token or telegram.token, base_url=telegram.api_url, request=patient(), get_updates_request=patient())


def keyboard(rows=1, width=1, data="done:1"):
    return InlineKeyboardMarkup([[InlineKeyboardButton("Done 1", callback_data=data)] * width] * rows)


@pytest.fixture
async def telegram():
    async with FakeTelegram() as telegram:
        yield telegram
    assert telegram.violations == []


@pytest.fixture
async def bot(telegram):
    async with make_bot(telegram) as bot:
        yield bot


@pytest.fixture
def ann(telegram):
    return telegram.user("Ann", username="annie", started=True)


async def test_a_polling_application_posts_pins_and_answers_in_a_topic(telegram, bot, ann):
    async def ask(update, _):
        card = await update.message.reply_html("<b>Plan</b>", reply_markup=keyboard(), do_quote=False)
        await card.pin(disable_notification=True)

    async def pressed(update, _):
        await update.callback_query.edit_message_text("Finished")
        await update.callback_query.answer(url=f"https://t.me/{bot.username}?start=panel")

    async def start(update, context):
        await update.message.reply_text(context.args[0])

    app = Application.builder().bot(bot).build()
    app.add_handlers([CommandHandler("ask", ask), CommandHandler("start", start), CallbackQueryHandler(pressed)])
    group = telegram.group(ann, forum=True, bot_admin=True)
    topic = group.new_topic()
    async with app:
        await app.start()
        await app.updater.start_polling()
        try:
            await ann.send("/ask now", group, topic=topic)
            [card] = await telegram.until(lambda: group.pinned)
            assert (card.topic, card.spans("bold"), group.service_messages[-1].silent) == (topic, ["Plan"], True)
            await ann.follow((await ann.press(card, "Done 1")).url)
            [panel] = await telegram.until(lambda: ann.chat.bot_messages)
        finally:
            await app.updater.stop()
            await app.stop()
    assert (panel.text, card.buttons, group.ever_shown) == ("panel", [], "Plan\nDone 1\n\nFinished")
    assert telegram.updates.pending == []


async def test_text_tells_whom_it_pings_and_what_becomes_a_link(bot, ann):
    html = '\n😀 @annie <code>@hidden /no</code> /go example.com <a href="tg://user?id=9">Bo</a> '
    await bot.send_message(ann.id, html, parse_mode="HTML", disable_notification=True)
    [message] = ann.chat.messages
    assert message.text == "😀 @annie @hidden /no /go example.com Bo"
    assert message.auto_links == [("mention", "@annie"), ("bot_command", "/go"), ("url", "example.com")]
    assert (message.pings, message.silent) == ({ann.id, 9}, True)


async def test_limits_are_exact_and_going_over_is_recorded(telegram, bot, ann):
    sent = await bot.send_message(ann.id, "😀" * 4096, reply_markup=keyboard(12, 8, "é" * 32))
    attempts = {
        "message is too long": lambda: bot.send_message(ann.id, "x" * 4097),
        "text is empty": lambda: bot.send_message(ann.id, "<b> </b>", parse_mode="HTML"),
        "can't parse entities": lambda: bot.send_message(ann.id, "a < b", parse_mode="HTML"),
        "entities_too_long": lambda: bot.send_message(ann.id, "<b>x</b> " * 101, parse_mode="HTML"),
        "button_data_invalid": lambda: bot.send_message(ann.id, "x", reply_markup=keyboard(data="é" * 33)),
        "markup is too long": lambda: sent.edit_reply_markup(keyboard(1, 9)),
        "reply markup is too long": lambda: sent.edit_reply_markup(keyboard(101, 1)),
        "not modified": lambda: sent.edit_text(sent.text, reply_markup=sent.reply_markup),
        "message_too_long": lambda: bot.answer_callback_query("1", "x" * 201),
        "thread not found": lambda: bot.send_message(telegram.group(ann, forum=True).id, "x", message_thread_id=1),
    }
    for error, attempt in attempts.items():
        with pytest.raises(BadRequest, match=f"(?i){error}"):
            await attempt()
        assert error in telegram.violations.pop().lower()
    assert len(ann.chat.history) == 1


async def test_requests_are_checked_against_the_spec(telegram, bot, ann):
    require_spec("telegram/api.json")
    with pytest.raises(BadRequest):
        await bot.send_message(ann.id, "x", api_kwargs={"link_preview_options": {"is_disabled": "yes"}})
    assert "is_disabled must be of type Boolean" in telegram.violations.pop()


async def test_privacy_mode_and_reply_threads(telegram, bot, ann):
    group = telegram.group(ann)
    for text in ["@taskcard_bot hello", "/bare", "/ask@other_bot", "/ask@taskcard_bot"]:
        await ann.send(text, group)
    prompt = await bot.send_message(group.id, "Name?", reply_markup=ForceReply())
    await ann.reply(group.bot_messages[0], "Milk")
    await ann.edit(await ann.send("/bare", group, anonymous=True), "/edited")
    updates = await bot.get_updates()
    assert [each.effective_message.text for each in updates] == ["/ask@taskcard_bot", "Milk", "/bare", "/edited"]
    assert (updates[1].message.message_thread_id, updates[1].message.is_topic_message) == (prompt.id, None)
    assert updates[3].edited_message.sender_chat.id == group.id


async def test_rights_kicks_blocks_and_migration(telegram, bot, ann):
    group = telegram.group(ann, basic=True)
    sent = await bot.send_message(group.id, "x")
    with pytest.raises(BadRequest, match="rights to manage pinned"):
        await sent.pin()
    group.promote_bot()
    await sent.pin()
    assert (await bot.get_chat(group.id)).pinned_message.id == sent.id
    assert (await bot.get_chat_member(group.id, bot.id)).can_pin_messages
    await ann.delete(group.pinned[0])
    with pytest.raises(BadRequest, match="to edit not found"):
        await sent.edit_text("y")
    supergroup = group.migrate()
    with pytest.raises(ChatMigrated) as moved:
        await bot.send_message(group.id, "x")
    assert moved.value.new_chat_id == supergroup.id
    supergroup.kick_bot()
    await ann.block()
    for chat, reason in [(supergroup, "kicked"), (ann.chat, "blocked"), (telegram.user("Bo").chat, "can't initiate")]:
        with pytest.raises(Forbidden, match=reason):
            await bot.send_message(chat.id, "x")
    changes = [each.my_chat_member.new_chat_member.status for each in await bot.get_updates() if each.my_chat_member]
    assert changes == ["administrator", "kicked", "kicked"]


async def test_offsets_duplicates_filters_and_a_second_poller(telegram, bot, ann):
    message = await ann.send("hello")
    [first] = await bot.get_updates(allowed_updates=["message"])
    await ann.edit(message, "filtered out")
    telegram.updates.duplicate()
    assert await bot.get_updates(first.update_id + 1) == (first,)
    poll = asyncio.create_task(bot.get_updates(first.update_id + 1, timeout=50))
    await telegram.until(lambda: telegram.updates.polling)
    assert await bot.get_updates() == ()
    with pytest.raises(Conflict):
        await poll
    with pytest.raises(InvalidToken):
        async with make_bot(telegram, "1:wrong"):
            pass


async def test_a_webhook_gets_the_secret_and_a_retry(telegram, bot, ann):
    received = []

    async def receive(request):
        secret = request.headers["X-Telegram-Bot-Api-Secret-Token"]
        received.append((request.path, secret, (await request.json())["message"]["text"]))
        return web.Response(status=503 if len(received) == 1 else 200)

    async with RawTestServer(receive) as server:
        telegram.updates.proxy_to = server.make_url("")
        await bot.set_webhook("https://bot.invalid/hook", secret_token="123")
        await ann.send("hello")
        await telegram.until(lambda: not telegram.updates.pending)
    assert received == [("/hook", "123", "hello")] * 2
    assert (await bot.get_webhook_info()).url == "https://bot.invalid/hook"
    with pytest.raises(Conflict):
        await bot.get_updates()


async def test_faults_strike_their_method_and_chat_only(telegram, bot, ann):
    telegram.faults.flood("sendMessage", 7, chat=ann.chat)
    telegram.faults.fail("sendMessage", 502, chat=ann.chat)
    telegram.faults.drop_answer("sendMessage", chat=ann.chat)
    held = telegram.faults.hold_answer("sendMessage", chat=ann.chat)
    await bot.send_message(telegram.group(ann).id, "elsewhere")
    await bot.send_chat_action(ann.id, "typing")
    for text, error in [("flooded", RetryAfter), ("failed", NetworkError), ("dropped", NetworkError)]:
        with pytest.raises(error):
            await bot.send_message(ann.id, text)
    sending = asyncio.create_task(bot.send_message(ann.id, "held"))
    await telegram.until(lambda: held.hits)
    assert ([each.text for each in ann.chat.messages], sending.done()) == (["dropped", "held"], False)
    held.end()
    await sending
    assert [call.status for call in telegram.calls_to("sendMessage", chat=ann.chat)] == [429, 502, 200, 200]


async def test_rate_limits_follow_the_clock():
    now = 0
    async with FakeTelegram(rate_limits=RateLimits(), clock=lambda: now) as telegram, make_bot(telegram) as bot:
        group = telegram.group(telegram.user())
        for _ in range(20):
            await bot.send_message(group.id, "x")
            now += 1
        with pytest.raises(RetryAfter, match="40"):
            await bot.send_message(group.id, "x")
        now = 60
        await bot.send_message(group.id, "x")
    assert len(telegram.violations) == 1


async def test_commands_are_kept_per_language(telegram, bot):
    await bot.set_my_commands([("tasks", "Úkoly")], language_code="cs")
    assert (await bot.get_my_commands(), telegram.commands(language="cs")) == ((), ["tasks"])


async def test_a_file_is_served_after_get_file_and_only_up_to_20_mb(telegram):
    file_url = telegram.api_url.replace("/bot", "/file/bot")
    small, large = telegram.files.add(b"log"), telegram.files.add(bytes(20 * 2**20 + 1))
    async with Bot(telegram.token, telegram.api_url, file_url, request=patient()) as bot:
        assert await (await bot.get_file(small["file_id"])).download_as_bytearray() == b"log"
        with pytest.raises(BadRequest, match="too big"):
            await bot.get_file(large["file_id"])


async def test_an_album_and_a_long_paste_come_as_several_messages(telegram, bot):
    ann = telegram.user()
    await ann.send_album("Look", [{"photo": telegram.files.photo(b"x")}] * 2)
    await ann.paste("a" * 5000)
    first, second, *texts = [update.message for update in await bot.get_updates()]
    assert (first.caption, second.caption, first.media_group_id) == ("Look", None, second.media_group_id)
    assert [len(message.text) for message in texts] == [4096, 904]
