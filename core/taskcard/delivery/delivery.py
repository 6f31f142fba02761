"""Everything that one process sends to one platform."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from typing import TypeVar

from taskcard.delivery import duplicates
from taskcard.delivery.batch import Heard, NewRights
from taskcard.delivery.calls import Caller, Observer
from taskcard.delivery.kinds.base import Context
from taskcard.delivery.labels import LabelledTransport
from taskcard.delivery.priority_calls import PriorityCalls
from taskcard.delivery.reactions import Reactions
from taskcard.delivery.timing import RunningClock
from taskcard.delivery.transport import Buttonless, Call, Locating, Transport
from taskcard.delivery.typing_indicator import TypingIndicator
from taskcard.delivery.worker import Worker
from taskcard.errors import StoreUnavailable
from taskcard.i18n import Words
from taskcard.service.lists import ListService
from taskcard.store.replies import FormattedAnswer
from taskcard.tasks.identity import Scope
from taskcard.text import one_line, shorten
from taskcard.views.components import Location

T = TypeVar("T")

FIRST_FLUSH_POLL_SECONDS = 0.005
LONGEST_FLUSH_POLL_SECONDS = 0.1
PLACE_CHARACTERS = 40


class Delivery:
    """It is the platform's Output too. `hosting` says whether this server has an agent that Continue could start."""

    def __init__(
        self,
        lists: ListService,
        transport: Transport,
        words: Words,
        *,
        pin: bool = True,
        hosting: bool = False,
        observer: Observer | None = None,
    ) -> None:
        self._lists, self._transport = lists, transport
        now, caller = RunningClock(lists.now), Caller(transport.platform, observer)
        self._reactions, self.labelled = None, None
        if isinstance(transport, Buttonless):
            self._reactions = Reactions(lists, transport, caller, now)
            transport = self.labelled = LabelledTransport(lists, transport, self._reactions.changed.ring)
        self._worker = Worker(Context(lists, transport, words, pin, hosting), caller, now, observer)
        self._priority_calls = PriorityCalls(lists.database, transport, caller, now, self._worker.ring)
        self._typing = TypingIndicator(lists, transport, caller, now)

    async def run(self) -> None:
        """Deliver until cancelled, outlasting any fault of the platform or the database."""
        reacting = asyncio.create_task(self._reactions.run(), name="taskcard-reactions") if self._reactions else None
        try:
            await self._worker.run()
        except asyncio.CancelledError:
            self._typing.cancel()
            raise
        finally:
            if reacting:
                reacting.cancel()

    async def flush(self, timeout: float) -> bool:
        """True once every card, alert and reply is out, but for those that the platform refuses. Needs `run`."""
        pause = FIRST_FLUSH_POLL_SECONDS
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while True:
                    with suppress(StoreUnavailable):
                        if await self._worker.is_done():
                            return True
                    self._worker.ring()
                    await asyncio.sleep(pause)
                    pause = min(pause * 1.5, LONGEST_FLUSH_POLL_SECONDS)
        return False

    def heard_from(self, conversation: str) -> None:
        """An event came from there, so whatever it refused is worth another try."""
        self._worker.tell(Heard(conversation))

    def rights_changed(self, chat: str) -> None:
        """The bot was added or promoted. What was refused there or under `chat/…` is tried again, pins too."""
        self._worker.tell(NewRights(chat))

    def saw_card(self, list_id: str, conversation: str, message_id: str, buttons: Sequence[str] = ()) -> None:
        """A click came from this message. If it is a stray copy of the list's card, it is taken down.

        A click can name any list from any message. The proof is `buttons`: what the platform says the message carries.
        """
        if duplicates.are_buttons_of_card(list_id, buttons):
            self._worker.tell(duplicates.Sighting(list_id, conversation, message_id))

    async def locate(self, conversation: str, message_id: str | None) -> Location | None:
        if not isinstance(self._transport, Locating):
            return None
        found = await self._transport.locate(conversation, message_id)
        return Location(shorten(one_line(found.name), PLACE_CHARACTERS), found.url)

    async def moved(self, old: str, new: str) -> None:
        await self._lists.move_conversation(self._transport.platform, old, new)

    async def spend(self, call: Call, conversation: str, send: Callable[[], Awaitable[T]]) -> T:
        """Run an adapter's own call within its budgets, ahead of the cards. A short RetryAfter is waited out."""
        return await self._priority_calls.spend(call, conversation, send)

    def working(self, scope: Scope) -> AbstractAsyncContextManager[None]:
        return self._typing.showing(scope.conversation)

    async def draft(self, scope: Scope, markdown: str) -> None:
        """Not shown: each draft would cost an edit that a card needs."""

    async def format(self, markdown: str) -> FormattedAnswer:
        """On a thread, since a long answer would hold up the event loop, and not the store's, for the same reason."""
        return FormattedAnswer(markdown, tuple(await asyncio.to_thread(self._transport.format_answer, markdown)))
