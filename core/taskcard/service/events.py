"""A platform's event takes effect once: it is marked as seen, and answered, in the transaction of its effect."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

from sqlalchemy import Connection

from taskcard.errors import TaskcardError
from taskcard.service.lists import Change, ListService, Ref, Topic
from taskcard.store import replies, seen_events
from taskcard.tasks.identity import Scope
from taskcard.views.components import PrivateLink, TextMessage, Toast

T = TypeVar("T")


class ChatReply(NamedTuple):
    """Where the answer to an event goes, if it is to be a message in the chat."""

    conversation: str
    reply_to: str | None = None


class RepeatedEvent(TaskcardError):
    pass


@dataclass(slots=True)
class Event:
    """Without an id, a repeat cannot be told from a new event."""

    lists: ListService
    platform: str
    user: str
    id: str | None = None
    reply: ChatReply | None = None
    is_stored: bool = False
    is_answered: bool = False  # through the outbox

    async def change(self, ref: Ref, edit: Callable[[Change], T], *, create: bool = False) -> T:
        """The event's one effect. What `edit` returns is its answer. Raises RepeatedEvent with nothing changed."""
        assert not self.is_stored

        def once(change: Change) -> T:
            self._mark_seen(change.connection, change.now)
            result = edit(change)
            self._answer(change.connection, result, change.now, change.wake)
            return result

        result = await self.lists.change(ref, once, create=create)
        self.is_stored, self.is_answered = True, self._message(result) is not None
        return result

    async def refuse_repeat(self) -> None:
        """Raises RepeatedEvent before work that is costly to do twice. The effect's own transaction decides."""
        if self.id is None:
            return
        was_seen = partial(seen_events.was_seen, platform=self.platform, event_id=self.id, now=self.lists.now())
        if await self.lists.database.read(was_seen):
            raise RepeatedEvent("This event was handled before.")

    async def finish(self, response: object) -> None:
        """For an event that had no effect. Raises RepeatedEvent."""

        def work(connection: Connection, wake: Callable[[Topic], None]) -> None:
            now = self.lists.now()
            self._mark_seen(connection, now)
            self._answer(connection, response, now, wake)

        if not self.is_stored and (self.id or self._message(response)):
            await self.lists.write(work)
            self.is_stored, self.is_answered = True, self._message(response) is not None

    def _mark_seen(self, connection: Connection, now: float) -> None:
        if self.id is not None and not seen_events.first_time(connection, self.platform, self.id, now):
            raise RepeatedEvent("This event was handled before.")

    def _answer(self, connection: Connection, response: object, now: float, wake: Callable[[Topic], None]) -> None:
        if self.reply and (message := self._message(response)):
            replies.add_message(connection, Scope(self.platform, self.user, self.reply.conversation), "", message, now)
            wake(self.platform)

    def _message(self, response: object) -> TextMessage | None:
        if self.reply is None or not isinstance(response, Toast | PrivateLink):
            return None
        buttons = (response.button,) if isinstance(response, PrivateLink) else response.buttons
        return TextMessage(response.text, buttons=buttons, reply_to=self.reply.reply_to, only_for=self.user)
