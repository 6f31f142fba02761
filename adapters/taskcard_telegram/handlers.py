"""From an update to the desk, and from the desk's answer to the right place in Telegram."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from telegram import Chat, Message, Update, User

from taskcard.access.rate_limit import RateLimit
from taskcard.delivery.delivery import Delivery
from taskcard.errors import StoreUnavailable
from taskcard.i18n import words_for
from taskcard.interactions.context import Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.actions import Action, Expect, Verb, expects, read_action
from taskcard.views.components import Button, Form, PrivateLink, Screen, Toast, UiResponse
from taskcard_telegram import addresses, incoming, render
from taskcard_telegram.incoming import (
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
from taskcard_telegram.lanes import Lanes
from taskcard_telegram.render import Drawing
from taskcard_telegram.replies import Replies
from taskcard_telegram.transport import TelegramTransport

DRAIN_SECONDS = 2.0


class Handlers:
    """An update is handled once the desk has stored its effect. What is said in reply follows in the background."""

    def __init__(
        self, dispatcher: Dispatcher, delivery: Delivery, transport: TelegramTransport, *, whole_bot: bool
    ) -> None:
        self._dispatcher, self._delivery, self._whole_bot = dispatcher, delivery, whole_bot
        self._me = transport.bot.bot
        self._name = transport.bot.username
        self._words = words_for(dispatcher.platform.words.language, "taskcard_telegram")
        self._replies = Replies(transport, delivery)
        self._lanes = Lanes()
        self._hints_to_the_nameless = RateLimit(1)

    def news_in(self, update: Update) -> News | None:
        return incoming.read_news(update, self._me)

    def request_in(self, update: Update) -> Request | None:
        command = self._dispatcher.platform.command.lstrip("/")
        return incoming.read_request(update, self._me, command, whole_bot=self._whole_bot)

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
        sender = await self._sender(
            user, message.chat if message else None, addresses.key_of(message) if message else None
        )
        if private and expected in (Expect.SCREEN, Expect.FORM):  # a panel, whose list may be a group's
            sender = replace(sender, conversation=None)
        # Telegram does not say which topic an inaccessible message is in, so its address would be wrong.
        card_id = str(message.id) if isinstance(message, Message) else None
        buttons = render.button_data(message)
        answer = await self._dispatcher.press(
            sender, press.data, message_id=card_id, carried=buttons, event_id=event_id
        )
        if not isinstance(answer, Screen | Form):
            self._replies.acknowledge(query, answer if isinstance(answer, Toast) else None)
        elif message is None or not private:
            self._replies.acknowledge(query, url=render.deep_link(self._name, _way_in(press.data)))
        else:
            self._replies.acknowledge(query)
            conversation, drawing = addresses.key_of(message), self._draw(answer)
            if isinstance(answer, Screen) and expected is Expect.SCREEN and not render.is_card(message):
                self._replies.replace(sender.user, conversation, str(message.message_id), drawing)
            else:
                self._replies.send(sender.user, conversation, drawing)

    async def _written(self, written: Written, event_id: str) -> None:
        message, conversation = written.message, addresses.key_of(written.message)
        self._delivery.heard_from(conversation)
        if message.sender_chat:
            answer: UiResponse = self._ask_for_a_name(conversation)
        else:
            answer = await self._ask_desk(
                written, await self._sender(written.sender, message.chat, conversation), event_id
            )
        if answer is None:
            return
        drawing = self._draw(answer)
        if isinstance(written, FormAnswer):
            if isinstance(answer, Toast) and answer.refused:
                drawing = render.notice(answer.text, Button(self._words.say("Try again"), written.data))
            else:  # or the app would go on offering to reply to it
                self._replies.tidy(message, written.prompt_id)
        self._replies.send(str(written.sender.id), conversation, drawing, addresses.reference_to(message))

    async def _ask_desk(self, written: Written, sender: Sender, event_id: str) -> UiResponse:
        dispatcher, private = self._dispatcher, written.message.chat.type == Chat.PRIVATE
        match written:
            case Command(text=text):
                return await dispatcher.command(sender, text, private=private, event_id=event_id)
            case Question(text=text, mentions_bot=True) if (command := dispatcher.command_in(text)) is not None:
                return await dispatcher.command(sender, command, private=private, event_id=event_id)
            case Question(text=text):
                return await dispatcher.message(
                    sender, text, event_id=event_id, message_id=addresses.reference_to(written.message)
                )
            case FormAnswer(data=data, text=text):
                return await dispatcher.submit(replace(sender, conversation=None), data, text, event_id=event_id)
            case Link(data=data):
                return await dispatcher.press(replace(sender, conversation=None), data, event_id=event_id)
        overview = await dispatcher.command(sender, "help", private=private, event_id=event_id)
        if isinstance(overview, Toast) and not overview.refused and dispatcher.platform.turns:
            welcome = self._words.say("Tell me what to do, and follow my plan on a pinned card. In a group, use /ask.")
            return Toast(f"{welcome}\n\n{overview.text}")
        return overview

    def _ask_for_a_name(self, conversation: str) -> Toast | None:
        """All anonymous admins and channels share one placeholder user, which must never own a list."""
        if not self._hints_to_the_nameless.admits(conversation, self._dispatcher.platform.lists.now()):
            return None
        return Toast(
            self._words.say("Each list belongs to a person. Please write as yourself, not as a group or channel.")
        )

    async def _sender(self, user: User, chat: Chat | None, conversation: str | None) -> Sender:
        groups: tuple[str, ...] = ()
        if chat and chat.type != Chat.PRIVATE:
            groups = (str(chat.id),)
        if chat and chat.type == Chat.SUPERGROUP:  # an allow list may still name the group that it once was
            with suppress(StoreUnavailable):  # the desk meets the same fault, and explains it
                groups += await self._dispatcher.platform.lists.former_keys(addresses.PLATFORM, str(chat.id))
        return Sender(str(user.id), user.full_name, conversation, groups)

    def _draw(self, answer: Screen | Form | Toast | PrivateLink) -> Drawing:
        match answer:
            case Screen():
                return render.screen(answer)
            case Form():
                return render.form(answer, self._name, self._words)
            case PrivateLink():
                return render.door(answer, self._name)
        return render.notice(answer.text)


def _way_in(data: str) -> str:
    """The link for a button that was pressed in public and has a private answer."""
    action = read_action(data)
    return data if action is None or incoming.opens_something(data) else Action(Verb.MANAGE, action.list_id).data
