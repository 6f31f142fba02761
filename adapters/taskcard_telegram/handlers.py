"""From an update to the desk, and from the desk's answer to the right place in Telegram."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from telegram import Chat, Message, Update, User

from taskcard.access.flood import RateLimit
from taskcard.delivery.delivery import Delivery
from taskcard.desk.desk import Desk
from taskcard.desk.visit import Visitor
from taskcard.errors import StoreUnavailable
from taskcard.views.actions import Action, Expect, Verb, expects, read_action
from taskcard.views.parts import Answer, Button, Door, Form, Screen, Toast
from taskcard.views.words import words_for
from taskcard_telegram import keys, reading, render
from taskcard_telegram.lanes import Lanes
from taskcard_telegram.reading import (
    Command,
    FormAnswer,
    LetIn,
    Link,
    Moved,
    News,
    Press,
    Question,
    Reopened,
    Request,
    Written,
)
from taskcard_telegram.render import Drawing
from taskcard_telegram.replies import Replies
from taskcard_telegram.transport import TelegramTransport

DRAIN_SECONDS = 2.0


class Handlers:
    """An update is handled once the desk has stored its effect. What is said in reply follows in the background."""

    def __init__(self, desk: Desk, delivery: Delivery, transport: TelegramTransport, *, whole_bot: bool) -> None:
        self._desk, self._delivery, self._whole_bot = desk, delivery, whole_bot
        self._me = transport.bot.bot
        self._name = transport.bot.username
        self._words = words_for(desk.office.words.language, "taskcard_telegram")
        self._replies = Replies(transport, delivery)
        self._lanes = Lanes()
        self._hints_to_the_nameless = RateLimit(1)

    def news_in(self, update: Update) -> News | None:
        return reading.read_news(update, self._me)

    def request_in(self, update: Update) -> Request | None:
        command = self._desk.office.command.lstrip("/")
        return reading.read_request(update, self._me, command, whole_bot=self._whole_bot)

    async def take(self, updates: Sequence[Update]) -> None:
        """Each person's updates in order, and different people's side by side. Cancelling this interrupts none.

        Raises StoreUnavailable if they must be delivered again.
        """
        # News first, so that a message in a new supergroup already finds the old group's lists.
        for news in filter(None, map(self.news_in, updates)):
            await self.hear(news)
        tasks = [self.start(update, request) for update in updates if (request := self.request_in(update))]
        if tasks:
            await asyncio.wait(tasks)

    async def hear(self, news: News) -> None:
        if isinstance(news, Moved):
            await self._delivery.moved(news.old, news.new)
        elif isinstance(news, LetIn):
            self._delivery.rights_changed(news.chat)
        elif isinstance(news, Reopened):
            self._delivery.heard_from(news.conversation)
        else:
            self._replies.tidy(news.message, str(news.message.id))

    def start(self, update: Update, request: Request) -> "asyncio.Task[None]":
        event_id = f"{self._me.id}:{update.update_id}"
        if isinstance(request, Press):
            return self._lanes.add(request.query.from_user.id, partial(self._press, request, event_id))
        return self._lanes.add(request.sender.id, partial(self._written, request, event_id))

    async def drain(self, timeout: float = DRAIN_SECONDS) -> None:
        await self._lanes.drain(timeout)
        await self._replies.drain(timeout)

    async def _press(self, press: Press, event_id: str) -> None:
        query, expected = press.query, expects(press.data)
        message, user = query.message, query.from_user
        private = message is not None and message.chat.type == Chat.PRIVATE
        visitor = await self._visitor(
            user, message.chat if message else None, keys.key_of(message) if message else None
        )
        if private and expected in (Expect.SCREEN, Expect.FORM):  # a panel, whose list may be a group's
            visitor = replace(visitor, conversation=None)
        # Telegram does not say which topic an inaccessible message is in, so its address would be wrong.
        card_id = str(message.id) if isinstance(message, Message) else None
        buttons = render.button_data(message)
        answer = await self._desk.press(visitor, press.data, message_id=card_id, buttons=buttons, event_id=event_id)
        if not isinstance(answer, Screen | Form):
            self._replies.acknowledge(query, answer if isinstance(answer, Toast) else None)
        elif message is None or not private:
            self._replies.acknowledge(query, url=render.deep_link(self._name, _way_in(press.data)))
        else:
            self._replies.acknowledge(query)
            conversation, drawing = keys.key_of(message), self._draw(answer)
            if isinstance(answer, Screen) and expected is Expect.SCREEN and not render.is_card(message):
                self._replies.replace(visitor.user, conversation, str(message.message_id), drawing)
            else:
                self._replies.send(visitor.user, conversation, drawing)

    async def _written(self, written: Written, event_id: str) -> None:
        message, conversation = written.message, keys.key_of(written.message)
        self._delivery.heard_from(conversation)
        if message.sender_chat:
            answer: Answer = self._ask_for_a_name(conversation)
        else:
            answer = await self._ask_desk(
                written, await self._visitor(written.sender, message.chat, conversation), event_id
            )
        if answer is None:
            return
        drawing = self._draw(answer)
        if isinstance(written, FormAnswer):
            if isinstance(answer, Toast) and answer.refused:
                drawing = render.notice(answer.text, Button(self._words.say("Try again"), written.data))
            else:  # or the app would go on offering to reply to it
                self._replies.tidy(message, written.prompt_id)
        self._replies.send(str(written.sender.id), conversation, drawing, keys.reference_to(message))

    async def _ask_desk(self, written: Written, visitor: Visitor, event_id: str) -> Answer:
        desk, private = self._desk, written.message.chat.type == Chat.PRIVATE
        match written:
            case Command(text=text):
                return await desk.command(visitor, text, private=private, event_id=event_id)
            case Question(text=text, mentions_bot=True) if (command := desk.command_in(text)) is not None:
                return await desk.command(visitor, command, private=private, event_id=event_id)
            case Question(text=text):
                return await desk.message(
                    visitor, text, event_id=event_id, message_id=keys.reference_to(written.message)
                )
            case FormAnswer(data=data, text=text):
                return await desk.submit(replace(visitor, conversation=None), data, text, event_id=event_id)
            case Link(data=data):
                return await desk.press(replace(visitor, conversation=None), data, event_id=event_id)
        overview = await desk.command(visitor, "help", private=private, event_id=event_id)
        if isinstance(overview, Toast) and not overview.refused and desk.office.turns:
            welcome = self._words.say("Tell me what to do, and follow my plan on a pinned card. In a group, use /ask.")
            return Toast(f"{welcome}\n\n{overview.text}")
        return overview

    def _ask_for_a_name(self, conversation: str) -> Toast | None:
        """All anonymous admins and channels share one placeholder user, which must never own a list."""
        if not self._hints_to_the_nameless.admits(conversation, self._desk.office.lists.now()):
            return None
        return Toast(
            self._words.say("Each list belongs to a person. Please write as yourself, not as a group or channel.")
        )

    async def _visitor(self, user: User, chat: Chat | None, conversation: str | None) -> Visitor:
        groups: tuple[str, ...] = ()
        if chat and chat.type != Chat.PRIVATE:
            groups = (str(chat.id),)
        if chat and chat.type == Chat.SUPERGROUP:  # an allow list may still name the group that it once was
            with suppress(StoreUnavailable):  # the desk meets the same fault, and explains it
                groups += await self._desk.office.lists.former_keys(keys.PLATFORM, str(chat.id))
        return Visitor(str(user.id), user.full_name, conversation, groups)

    def _draw(self, answer: Screen | Form | Toast | Door) -> Drawing:
        match answer:
            case Screen():
                return render.screen(answer)
            case Form():
                return render.form(answer, self._name, self._words)
            case Door():
                return render.door(answer, self._name)
        return render.notice(answer.text)


def _way_in(data: str) -> str:
    """The link for a button that was pressed in public and has a private answer."""
    action = read_action(data)
    return data if action is None or reading.opens_something(data) else Action(Verb.MANAGE, action.list_id).data
