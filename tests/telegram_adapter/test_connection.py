"""The real connection in both modes, with real budgets and the real clock."""

import asyncio
import json
import logging
import socket
import traceback
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web

import taskcard
from taskcard.api import lists_of
from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import Unavailable
from taskcard.errors import SetupError
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.platform import Intake, findings_of
from taskcard_telegram import connection as connection_module
from taskcard_telegram.connection import TelegramConnection
from tests.contract.acts import SECRET, RecordedTurns, secret_task
from tests.core.lists import create, update
from tests.fakes.telegram import RateLimits

pytestmark = pytest.mark.slow

WEBHOOK = {"webhook_url": "https://bot.example/telegram/webhook", "webhook_secret": "s3cret-s3cret"}
SIGNED = {"x-telegram-bot-api-secret-token": WEBHOOK["webhook_secret"]}


@pytest.fixture
async def service(database_url):
    async with taskcard.connect(database_url) as service:
        yield service


@asynccontextmanager
async def bot(telegram, service, turns=None, *, token=None, api_url=None, **options):
    connection = TelegramConnection(token or telegram.token, api_url=api_url or telegram.api_url, **options)
    lists, words, turns = lists_of(service), words_for(), turns or RecordedTurns()
    delivery = Delivery(lists, connection.transport, words)
    dispatcher = Dispatcher(
        PlatformContext(lists, "telegram", words, connection.panel_limits, cards=delivery, turns=turns)
    )
    intake = Intake(dispatcher, delivery, connection.transport)
    tasks = [asyncio.create_task(delivery.run())]
    try:
        await connection.open(intake)
        tasks.append(asyncio.create_task(connection.listen()))
        await telegram.until(lambda: connection.is_listening or tasks[1].done())
        yield SimpleNamespace(connection=connection, listening=tasks[1], prompts=turns.prompts)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await intake.drain()
        await connection.close()


@asynccontextmanager
async def front(telegram, connection):
    """The HTTP server that stands behind the public URL."""

    async def receive(request):
        answer = await connection.receive({k.lower(): v for k, v in request.headers.items()}, await request.read())
        return web.Response(status=answer.status)

    app = web.Application()
    app.router.add_post("/telegram/webhook", receive)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    telegram.updates.proxy_to = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield
    await runner.cleanup()


async def examined(telegram, token=None, **options):
    connection = TelegramConnection(token or telegram.token, **{"api_url": telegram.api_url, **options})
    try:
        return await findings_of(connection.examine())
    finally:
        await connection.close()


def texts(prompts):
    return [prompt.text for prompt in prompts]


@pytest.mark.parametrize("options", [{}, WEBHOOK], ids=["polling", "webhook"])
async def test_a_list_is_kept_within_telegrams_rate_limits(telegram, service, options):
    telegram.rate_limits, ann = RateLimits(), telegram.user()
    async with bot(telegram, service, **options) as running, front(telegram, running.connection):
        assert (running.connection.exclusive is None) == bool(options)
        await ann.send("/tasks add Milk\nBread\nTea\nJam")
        [card] = await telegram.until(lambda: ann.chat.pinned)
        for number in (1, 2, 3):
            await ann.press(card, f"Done {number}")
        await telegram.until(lambda: "3 of 4 done" in card.text)
        await ann.press(card, "Done 4")
        await telegram.until(lambda: card.deleted)
    assert not card.link_preview
    assert telegram.updates.allowed == ["message", "callback_query", "my_chat_member"]


async def test_a_429_pauses_that_chat_and_no_other(telegram, service):
    ann, bob = telegram.user("Ann", started=True), telegram.user("Bob", started=True)
    hers, his = (service.tasks(taskcard.Scope("telegram", str(user.id), str(user.id))) for user in (ann, bob))
    flood = telegram.faults.flood("sendMessage", 3600, chat=ann.chat)
    async with bot(telegram, service):
        await create(hers, "Hers")
        await telegram.until(lambda: flood.hits)
        await update(hers, 1, subject="Still hers")
        await create(his, "His")
        await telegram.until(lambda: bob.chat.pinned)
    assert len([call for call in telegram.calls if call.chat_id == ann.id]) == 1


async def test_after_a_5xx_an_edit_is_tried_again_as_an_edit(telegram, service):
    ann = telegram.user(started=True)
    tasks = service.tasks(taskcard.Scope("telegram", str(ann.id), str(ann.id)))
    async with bot(telegram, service):
        await create(tasks, "Test", "Fix")
        [card] = await telegram.until(lambda: ann.chat.pinned)
        telegram.faults.fail("editMessageText", 502)
        await update(tasks, 1, status="completed")
        await telegram.until(lambda: "1 of 2 done" in card.text)
    assert ann.chat.bot_messages == [card]


async def test_what_came_while_no_server_ran_is_handled_once(telegram, service):
    ann, turns = telegram.user(), RecordedTurns()
    async with bot(telegram, service, turns) as first:
        await telegram.until(lambda: telegram.updates.polling)
        telegram.faults.fail("getUpdates", 502)  # the request that would have confirmed it
        await ann.send("One")
        with pytest.raises(Unavailable):
            await first.listening
        await telegram.until(lambda: turns.prompts)  # it waited in case forwards follow
        assert (texts(turns.prompts), len(telegram.updates.pending)) == (["One"], 1)
    await ann.send("Two")
    async with bot(telegram, service, turns):
        await telegram.until(lambda: not telegram.updates.pending)
    assert texts(turns.prompts) == ["One", "Two"]


async def test_an_update_is_not_confirmed_before_it_is_stored_nor_cut_off_by_a_stop(telegram, service, monkeypatch):
    entered, may_go, usual = asyncio.Event(), asyncio.Event(), Dispatcher.message

    async def slowly(dispatcher, sender, text, **rest):
        if text == "Slow":
            entered.set()
            await may_go.wait()
        return await usual(dispatcher, sender, text, **rest)

    monkeypatch.setattr(Dispatcher, "message", slowly)
    await telegram.user("Ann").send("Slow")
    await telegram.user("Bob").send("Quick")
    async with bot(telegram, service) as running:
        await telegram.until(lambda: entered.is_set() and running.prompts)
        await telegram.user("Eve").send("Later")  # a slow update holds up neither its batch nor the next
        await telegram.until(lambda: len(running.prompts) == 2)
        running.listening.cancel()
        await asyncio.wait([running.listening])
        assert len(telegram.updates.pending) == 3
        may_go.set()
    assert texts(running.prompts) == ["Quick", "Later", "Slow"]


async def test_the_reply_to_a_command_outlasts_an_outage_and_a_restart(telegram, service):
    ann = telegram.user()
    outage = telegram.faults.fail("sendMessage", 502, times=1000)
    async with bot(telegram, service):
        await ann.send("/tasks done 1")
        await telegram.until(lambda: outage.hits)
    outage.end()
    async with bot(telegram, service):
        [reply] = await telegram.until(lambda: ann.chat.bot_messages)
    assert "no task" in reply.text


async def test_an_update_that_the_library_cannot_read_is_skipped(telegram, service):
    ann = telegram.user()
    telegram.tolerate.append("is required")
    telegram.updates.add("callback_query", {"id": "1"})
    await ann.send("After it")
    async with bot(telegram, service) as running:
        await telegram.until(lambda: not telegram.updates.pending)
    assert texts(running.prompts) == ["After it"]


async def test_commands_join_the_menu_and_leave_the_others(telegram, service):
    theirs = TelegramConnection(telegram.token, api_url=telegram.api_url)
    await theirs.transport.bot.set_my_commands([("weather", "Today's weather")])
    await theirs.close()
    for _ in range(2):
        async with bot(telegram, service):
            assert telegram.commands() == ["weather", "tasks", "ask", "stop"]
    assert len(telegram.calls_to("setMyCommands")) == 2


@pytest.mark.parametrize("token", ["7000000001:not-the-right-token", "pasted with spaces?"])
async def test_a_bad_token_is_one_clear_error(telegram, service, token):
    with pytest.raises(SetupError, match="TELEGRAM_BOT_TOKEN") as raised:
        async with bot(telegram, service, token=token):
            pass
    assert token not in "".join(traceback.format_exception(raised.value))
    assert [(finding.ok, finding.text) for finding in await examined(telegram, token)] == [(False, str(raised.value))]


@pytest.mark.parametrize("revoked", [True, False])
async def test_a_token_that_is_revoked_ends_polling_but_a_passing_404_does_not(telegram, service, revoked):
    async with bot(telegram, service) as running:
        await telegram.until(lambda: telegram.updates.polling)
        if revoked:
            telegram.token = "7000000001:a-new-one"
        else:
            telegram.faults.fail("getUpdates", 404)
        await telegram.user().send("Hello")
        with pytest.raises(SetupError if revoked else Unavailable):
            await running.listening
        assert not running.connection.is_listening


async def test_an_unreachable_api_is_worth_another_try(telegram, service):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        api_url = f"http://127.0.0.1:{deaf.getsockname()[1]}/bot"
        with pytest.raises(Unavailable):
            async with bot(telegram, service, api_url=api_url):
                pass
        [finding] = await examined(telegram, api_url=api_url)
    assert (finding.ok, "out of reach" in finding.text) == (False, True)


async def test_another_poller_is_named(telegram, service):
    async with bot(telegram, service) as running:
        await telegram.until(lambda: telegram.updates.polling)
        await telegram.updates.get_updates()
        with pytest.raises(Unavailable, match="another program polls"):
            await running.listening


async def test_another_programs_webhook_is_named_and_left_alone(telegram, service):
    async with bot(telegram, service) as running:
        telegram.updates.set_webhook("https://other.example/their-secret")
        with pytest.raises(SetupError, match=r"webhook at other\.example, so"):
            await running.listening
    with pytest.raises(SetupError, match=r"webhook at other\.example, so"):
        async with bot(telegram, service):
            pass
    assert [finding.ok for finding in await examined(telegram)][:2] == [True, False]
    assert telegram.updates.webhook_url == "https://other.example/their-secret"


async def test_going_back_from_our_webhook_to_polling_loses_nothing(telegram, service):
    async with bot(telegram, service, **WEBHOOK):
        await telegram.user().send("Meanwhile")
    async with bot(telegram, service) as running:
        assert texts(await telegram.until(lambda: running.prompts)) == ["Meanwhile"]
        assert (await running.connection.receive(SIGNED, b"{}")).status == 404


async def test_the_webhook_takes_only_signed_updates_and_each_once(telegram, service):
    await telegram.user().send("Hello")
    body = json.dumps(telegram.updates.sent[-1]).encode()
    async with bot(telegram, service, **WEBHOOK) as running:
        receive = running.connection.receive
        for headers in ({}, dict.fromkeys(SIGNED, "wrong"), dict.fromkeys(SIGNED, "žádné")):
            assert (await receive(headers, body)).status == 403
        assert running.prompts == []
        for garbage in (b"", b"\xff", b"[]", b"{}", b"[" * 100_000):
            assert (await receive(SIGNED, garbage)).status == 400
        assert [(await receive(SIGNED, body)).status for _ in range(2)] == [200, 200]
    assert texts(running.prompts) == ["Hello"]


async def test_a_webhook_that_telegram_refuses_says_why(telegram, service):
    telegram.tolerate.append("HTTPS")
    options = WEBHOOK | {"webhook_url": "http://bot.example/telegram/webhook"}
    async with bot(telegram, service, **options) as running:
        with pytest.raises(SetupError, match=r"https url.*TASKCARD_PUBLIC_URL"):
            await running.listening
    assert not all(finding.ok for finding in await examined(telegram, **options))
    with pytest.raises(SetupError, match="TELEGRAM_WEBHOOK_SECRET"):
        TelegramConnection(telegram.token, webhook_url=WEBHOOK["webhook_url"])


async def test_a_webhook_that_someone_removed_is_set_again(telegram, service, monkeypatch):
    monkeypatch.setattr(connection_module, "WEBHOOK_CHECK_SECONDS", 0.02)
    async with bot(telegram, service, **WEBHOOK):
        telegram.updates.set_webhook("")
        await telegram.until(lambda: telegram.updates.webhook_url)
    assert telegram.updates.webhook_secret == WEBHOOK["webhook_secret"]


async def test_examining_changes_nothing(telegram):
    findings = await examined(telegram)
    assert all(finding.ok for finding in findings)
    assert "@taskcard_bot" in findings[0].text
    assert "Privacy mode is on" in findings[-1].text
    assert {call.method for call in telegram.calls} == {"getMe", "getWebhookInfo"}


async def test_no_log_line_holds_the_token_or_a_description(telegram, service, caplog):
    caplog.set_level(logging.DEBUG)
    ann = telegram.user(started=True)
    await create(service.tasks(taskcard.Scope("telegram", str(ann.id), str(ann.id))), secret_task("Fix"))
    async with bot(telegram, service):
        await ann.send("/tasks")
        await telegram.until(lambda: SECRET in ann.chat.ever_shown)
    assert "[hidden]/getMe" in caplog.text
    assert telegram.token.partition(":")[2] not in caplog.text
    assert SECRET not in caplog.text
