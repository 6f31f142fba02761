"""The card in someone's own application."""

import asyncio
import signal
from contextlib import asynccontextmanager

import pytest
from telegram import Update
from telegram.ext import Application, ApplicationHandlerStop, Defaults, TypeHandler

import taskcard
from taskcard_telegram import attach
from tests.contract.acts import SECRET, in_background, secret_task
from tests.contract.recipes import documented_example, end_with, running_recipe
from tests.core.lists import create


@pytest.fixture
async def service(database_url):
    async with taskcard.connect(database_url) as service:
        yield service


def builder(telegram):
    return Application.builder().token(telegram.token).base_url(telegram.api_url)


@asynccontextmanager
async def host(telegram, service, **options):
    """An application with awkward defaults, whose own handler takes everything."""
    application = builder(telegram).defaults(Defaults(parse_mode="MarkdownV2", block=False)).build()
    seen = []

    async def record(update, _context):
        seen.append(update)

    application.add_handler(TypeHandler(Update, record))
    async with application, attach(application, service, **options) as cards:
        await application.start()
        await application.updater.start_polling()
        try:
            yield application, cards, seen
        finally:
            await application.updater.stop()
            await application.stop()
    assert [len(handlers) for handlers in application.handlers.values() if handlers][-1:] == [1]


def written(seen):
    return [update.message.text for update in seen if update.message and update.message.text]


@pytest.mark.slow
async def test_the_recipe_stops_and_ends_cleanly(telegram, tmp_path):
    pointed = f"Application.builder().token({telegram.token!r}).base_url({telegram.api_url!r})"
    ann = telegram.user()
    async with running_recipe(tmp_path, f"from telegram_bot import *; main({pointed})") as process:
        await ann.send("/release")
        [card] = await telegram.until(lambda: ann.chat.pinned, 60)
        await ann.press(card, "Stop")
        await telegram.until(lambda: "Stopped." in [message.text for message in ann.chat.messages])
        await ann.press(card, "Done 2")
        assert await end_with(process, signal.SIGTERM) == 0
    assert "1 of 2 done" in card.text
    assert (tmp_path / "stderr").read_text() == ""


@pytest.mark.slow
async def test_the_released_recipe_runs(telegram, tmp_path, monkeypatch):
    example = documented_example("released_telegram.py", tmp_path, monkeypatch)
    running, ann = asyncio.create_task(example["main"](builder(telegram).build())), telegram.user()
    try:
        await ann.send("/release")
        [card] = await telegram.until(lambda: ann.chat.pinned)
        await ann.press(card, "Done 2")
        await telegram.until(lambda: "1 of 2 done" in card.text)
    finally:
        running.cancel()
        await asyncio.wait([running])
    assert running.cancelled()
    assert telegram.commands() == []


async def test_all_that_is_not_ours_is_left_to_the_application(telegram, service):
    ann = telegram.user()
    group = telegram.group(ann, basic=True, bot_admin=True)
    theirs = ["/start", "/start their-payload", "/tasks", "/ask this", "Hello", "@taskcard_bot todo help"]
    async with host(telegram, service, command="/Todo") as (_, _, seen):
        for text in theirs:
            message = await ann.send(text)
        await ann.press(message, data="their-button", wait=False)
        group.migrate()
        await telegram.until(lambda: len(seen) == len(theirs) + 3)
    assert written(seen) == theirs
    assert (ann.chat.bot_messages, ann.answers, telegram.commands()) == ([], [], [])


@pytest.mark.slow
async def test_the_command_the_panel_and_forms_work_and_are_kept_from_the_application(telegram, service):
    ann = telegram.user()
    group = telegram.group(ann, forum=True, bot_admin=True)
    topic = group.new_topic()
    async with host(telegram, service, command="todo", language="cs") as (_, cards, seen):
        await ann.send("Plan it", group, topic=topic)
        await telegram.until(lambda: written(seen))
        await create(cards.tasks_for(seen[-1]), secret_task("Fix a_b.c"))
        assert await cards.tasks_for(seen[-1].message).card()
        [card] = await telegram.until(lambda: group.pinned)
        assert (card.topic, card.text.partition("\n")[0]) == (topic, "Úkoly · Ann · hotovo 0 z 1")

        await ann.follow((await ann.press(card, "Spravovat")).url)
        [panel] = await telegram.until(lambda: ann.chat.bot_messages)
        assert SECRET in panel.text
        await ann.press(panel, "Přidat")
        [form] = await telegram.until(lambda: [each for each in ann.chat.bot_messages if each.force_reply])
        await ann.reply(form, "Ship")
        await ann.send("/todo done 1,2", group, topic=topic)
        await telegram.until(lambda: card.deleted)
    assert written(seen) == ["Plan it"]
    assert not any(update.callback_query for update in seen)


async def test_the_applications_gate_and_the_allow_list_both_apply(telegram, service):
    ann, bob = telegram.user("Ann"), telegram.user("Bob")

    async def gate(update, _context):
        if update.effective_user.id == ann.id:
            raise ApplicationHandlerStop

    async with host(telegram, service, allow=f"telegram:{ann.id}") as (application, _, _):
        application.add_handler(TypeHandler(Update, gate, block=True), group=-1)
        for user in (ann, bob):
            await user.send("/tasks help")
        [refusal] = await telegram.until(lambda: bob.chat.bot_messages)
    assert "not allowed" in refusal.text
    assert ann.chat.bot_messages == []


async def test_only_a_person_has_a_list(telegram, service):
    ann = telegram.user()
    async with host(telegram, service) as (_, cards, seen):
        await ann.send("Hello", telegram.group(ann, bot_admin=True), anonymous=True)
        [update] = await telegram.until(lambda: seen)
        with pytest.raises(ValueError, match="only a person"):
            cards.tasks_for(update)
        with pytest.raises(ValueError, match="no conversation"):
            cards.tasks_for(Update(1))


async def test_a_name_that_telegram_cannot_take_is_refused(telegram, service):
    with pytest.raises(ValueError, match="my-tasks"):
        async with attach(builder(telegram).build(), service, command="my-tasks"):
            pass


@pytest.mark.slow
async def test_a_question_is_answered_by_its_button_and_words_stay_the_bots(telegram, service):
    ann = telegram.user()
    async with host(telegram, service) as (_, cards, seen):
        await ann.send("Ship it")
        await telegram.until(lambda: seen)
        async with in_background(cards.tasks_for(seen[0]).ask("Where?", options=["EU", "US"])) as answer:
            [question] = await telegram.until(lambda: ann.chat.bot_messages)
            await ann.send("EU")
            await ann.press(question, "US")
            assert await answer == "US"
    assert written(seen) == ["Ship it", "EU"]
