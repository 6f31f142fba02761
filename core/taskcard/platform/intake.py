"""The one way from a chat adapter into the core."""

import asyncio
import hashlib
import logging
from collections.abc import Awaitable, Callable, Coroutine, Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

from taskcard.access.allow import AllowList
from taskcard.access.rate_limit import RateLimit
from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import PlatformError
from taskcard.delivery.transport import Call, Transport
from taskcard.errors import StoreUnavailable
from taskcard.i18n import Words, words_for
from taskcard.interactions.commands import COMMANDS
from taskcard.interactions.context import ChatReply, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.interactions.routing import Suggestion
from taskcard.platform.background import Background
from taskcard.platform.events import IncomingMessage
from taskcard.platform.memberships import MembershipChecks
from taskcard.platform.missed import MissedMessages
from taskcard.platform.responses import as_message
from taskcard.service.lists import for_a_person
from taskcard.tasks.identity import Scope
from taskcard.views.components import Form, PrivateLink, Screen, Toast, UiResponse
from taskcard.views.parsing import split_verb

log = logging.getLogger(__name__)

T = TypeVar("T")

# How long the store may take before a platform gets its acknowledgement anyway. That is due in three seconds.
PATIENCE_SECONDS = 1.2
DRAIN_SECONDS = 3.0
# Whoever types faster than the chat's budget can answer would otherwise keep its cards waiting without end.
WAITING_REPLIES = 10


class Intake:
    """An adapter hands each event to `start`, as work that calls `message`, `command`, `press` or `submit`.

    Those return once the event is stored, or its sender is to be told that it was not. An event that the platform would
    deliver again is acknowledged only after that. Any other is acknowledged after `is_prompt`.

    As a `guest` in someone's own bot, an adapter takes only our buttons, forms and command.
    """

    def __init__(
        self, dispatcher: Dispatcher, delivery: Delivery, transport: Transport, *, guest: bool = False
    ) -> None:
        context = dispatcher.platform
        self.platform = context.name
        self.command_name = context.command
        self.command_word = context.command_word
        self._language = context.words.language
        self.has_agent = context.turns is not None
        self.guest = guest
        self.help_note = ""  # the adapter's own last line of the help
        self._dispatcher = dispatcher
        self._delivery = delivery
        self._transport: Transport = delivery.labelled or transport
        self.labelled = delivery.labelled
        self.missed = MissedMessages(context.lists, context.name, context.allow)
        # Someone's own bot has an allow list of its own, so its rounds do not stand in for a server's.
        allow, lease = context.allow or AllowList(is_open=True), f"{context.name}:members{':attached' if guest else ''}"
        self.memberships = MembershipChecks(context.lists, allow, delivery, transport, lease)
        self._lists = context.lists
        self._background = Background(context.name)
        self._hints = RateLimit(1)
        self.now = context.lists.now

    @cached_property
    def words(self) -> Words:
        """The adapter's own messages, from its package `taskcard_<platform>`."""
        return words_for(self._language, f"taskcard_{self.platform}")

    def start(self, work: Coroutine[Any, Any, T], *, after: Hashable = None) -> asyncio.Task[T]:
        """Run it in the background, after earlier work with the same key. An event's key is its sender's id."""
        with for_a_person():  # the task inherits it
            return self._background.start(work, after)

    def checkpoint(self, work: Sequence[asyncio.Task[Any]], save: Callable[[], object]) -> None:
        """For a stream of events whose position the adapter keeps: `save` runs behind this work and all earlier."""

        async def save_behind() -> None:
            await asyncio.gather(*map(asyncio.shield, work), return_exceptions=True)
            if not any(each.cancelled() for each in work):
                save()

        self.start(save_behind(), after=(self.platform, "checkpoint"))

    async def is_prompt(self, work: asyncio.Future[Any]) -> bool:
        """Wait a little for the work, which goes on either way."""
        await asyncio.wait([work], timeout=PATIENCE_SECONDS)
        return work.done()

    async def drain(self, timeout: float = DRAIN_SECONDS) -> None:
        await self._background.drain(timeout)

    async def message(self, message: IncomingMessage) -> Screen | Form | None:
        """Text in reply goes through the outbox. A private message may get a screen or a form, to be shown."""
        sender, top, event_id = message.sender, message.above_threads, message.event_id
        if not message.is_addressed and not (message.text and self.is_allowed(sender)):
            return None  # they did not speak to the bot, so it owes them no hint or refusal
        reply = ChatReply(top or sender.conversation or "", message.message_id)
        command = message.text if message.meant_for == "command" else None
        if message.meant_for == "either":
            command = self._dispatcher.command_in(message.text)
        answer: UiResponse
        if message.unreadable:
            answer = await self._dispatcher.message(sender, "", event_id=event_id)
            answer = Toast(message.unreadable) if answer and not answer.refused else answer
        elif command is None:
            answer = await self._dispatcher.message(
                sender,
                message.text,
                event_id=event_id,
                message_id=message.message_id,
                reply=reply,
                extras=message.extras,
            )
        else:
            # A command that needs no list yet, such as `add`, begins one where an answer to the message would go.
            spec = COMMANDS.get(split_verb(command)[0])
            beneath = top is not None and (spec is None or spec.fits is not None)
            there = replace(sender, conversation=top) if beneath else sender
            answer = await self.command(
                there,
                command,
                event_id=event_id,
                private=message.private,
                beneath=beneath,
                reply=reply,
                on_success=lambda: self._name_unread_files(message, reply),
            )
        if isinstance(answer, Toast | PrivateLink):
            self.tell(sender.user, reply.conversation, answer, reply_to=message.message_id)
            return None
        return answer

    async def command(
        self,
        sender: Sender,
        text: str,
        *,
        event_id: str | None,
        private: bool = True,
        beneath: bool = False,
        reply: ChatReply | None = None,
        on_success: Callable[[], None] = lambda: None,
    ) -> UiResponse:
        """The text after the command's name. With `beneath`, it may mean a list in a thread of the conversation."""
        note = self.help_note if split_verb(text)[0] == "help" else ""
        answer = await self._dispatcher.command(
            sender,
            text,
            private=private,
            event_id=event_id,
            beneath=beneath,
            reply=None if note else reply,
            on_success=on_success,
        )
        return Toast(f"{answer.text}\n{note}") if note and isinstance(answer, Toast) and not answer.refused else answer

    async def press(
        self,
        sender: Sender,
        data: str,
        *,
        event_id: str | None,
        message_id: str | None = None,
        carried: Sequence[str] = (),
        reply: ChatReply | None = None,
    ) -> UiResponse:
        """`message_id` names the public message that holds the button, if one does, and `carried` all its buttons."""
        return await self._dispatcher.press(
            sender, data, message_id=message_id, carried=carried, event_id=event_id, reply=reply
        )

    async def submit(self, sender: Sender, data: str, text: str, *, event_id: str | None) -> UiResponse:
        return await self._dispatcher.submit(sender, data, text, event_id=event_id)

    async def own_lists(self, sender: Sender) -> UiResponse:
        return await self._dispatcher.own_lists(sender)

    async def overview(self, sender: Sender) -> UiResponse:
        """What `all` shows, for a platform that has a place of its own for it."""
        return await self._dispatcher.overview(sender)

    async def suggest(self, sender: Sender, text: str) -> list[Suggestion]:
        """Empty if the store is slow, since suggestions can only be an acknowledgement."""
        try:
            return await asyncio.wait_for(self._dispatcher.suggest(sender, text), PATIENCE_SECONDS)
        except TimeoutError:
            return []

    async def talks_to_agent(self, user: str, conversation: str) -> bool:
        """Whether what they write there needs no mention. Raises StoreUnavailable."""
        return await self._dispatcher.talks_to_agent(user, conversation)

    async def awaits_answer(self, user: str, conversation: str, *, written_at: float | None = None) -> bool:
        """Whether a question to them is open there, so that their words need no mention.

        For someone with no list there, it costs one indexed read. While the store is away, the question stays open.
        Words that are read late give `written_at`, since they cannot answer what was asked after them.
        """
        try:
            return not self.guest and await self._dispatcher.awaits_answer(user, conversation, written_at)
        except StoreUnavailable:
            return False

    async def is_on_team(self, user: str, conversation: str) -> bool:
        """Whether their words there reach a team list. It costs one indexed read."""
        try:
            return await self._dispatcher.is_on_team(user, conversation)
        except StoreUnavailable:
            return False  # a message to the bot meets the same fault, and its sender is told

    def _name_unread_files(self, message: IncomingMessage, reply: ChatReply) -> None:
        if message.extras.files:
            say = self._dispatcher.platform.words.say
            text = say("That was a command, so its files were not read. Send them in a message of their own.")
            self.tell(message.sender.user, reply.conversation, Toast(text), reply_to=message.message_id, about="files")

    def is_allowed(self, sender: Sender) -> bool:
        """Ask before fetching anything for their message."""
        allow = self._dispatcher.platform.allow
        return allow is None or bool(allow.admission(Scope(self.platform, sender.user, "-"), sender.groups))

    def may_invite(self, sender: Sender) -> bool:
        """Whether the bot is to join a chat at their invitation."""
        allow, scope = self._dispatcher.platform.allow, Scope(self.platform, sender.user, "-")
        return allow is None or allow.accepts_invitation(scope, sender.groups, self.now())

    def tell(
        self, user: str, conversation: str, answer: Toast | PrivateLink, *, reply_to: str, about: str = ""
    ) -> None:
        """Reply to a message without the outbox: the store is away, or the message changed nothing.

        A second reply to one message needs an `about`, or a platform takes it for a repeat of the first.
        """
        message = replace(as_message(answer), reply_to=reply_to or None, only_for=user)
        nonce = hashlib.sha256(f"{conversation} {reply_to}{about}".encode()).hexdigest()[:24]
        send = partial(self._transport.send_message, conversation, message, nonce)
        self.queue_reply(user, conversation, partial(self.spend, Call.POST, conversation, send))

    def queue_reply(self, user: str, conversation: str, send: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """In the background, so that waiting for a chat's budget holds up no event."""
        if self._background.waiting((conversation, user)) < WAITING_REPLIES:
            self.start(send(), after=(conversation, user))
        else:
            log.info("A reply in %s was left out, because %d are waiting.", conversation, WAITING_REPLIES)

    def may_hint(self, conversation: str) -> bool:
        """True once a minute, for a reply that no sender's rate limit covers."""
        return self._hints.admits(conversation, self.now())

    async def spend(self, call: Call, conversation: str, send: Callable[[], Awaitable[T]]) -> T:
        """Make an adapter's own call within the platform's budgets."""
        return await self._delivery.spend(call, conversation, send)

    def tidy(self, conversation: str, message_id: str) -> None:
        """Delete a message that has served its purpose, such as a pin's announcement, if the platform lets us."""

        async def delete() -> None:
            with suppress(PlatformError):
                await self.spend(Call.DELETE, conversation, partial(self._transport.delete, conversation, message_id))

        self.start(delete(), after=(conversation, Call.DELETE))

    def heard_from(self, conversation: str) -> None:
        """Something happened there, so what it refused is worth another try."""
        self._delivery.heard_from(conversation)

    def rights_changed(self, chat: str) -> None:
        """The bot was added or promoted. What was refused there or under `chat/…` is tried again, pins too."""
        self._delivery.rights_changed(chat)

    async def moved(self, old: str, new: str) -> None:
        await self._delivery.moved(old, new)

    async def deleted(self, conversation: str) -> None:
        await self._lists.remove_conversation(self.platform, conversation)

    async def became_shared(self, chat: str) -> None:
        """Others can now read what was a direct chat, and its threads. Raises StoreUnavailable."""
        await self._lists.mark_shared(self.platform, chat)

    async def former_keys(self, chat: str) -> tuple[str, ...]:
        """What a chat was called before it `moved`. An allow list may still name that."""
        try:
            return await self._lists.former_keys(self.platform, chat)
        except StoreUnavailable:
            return ()  # the event meets the same fault, and its sender is told
