"""The hosted agent's side of a chat: typing while it works, then its answer, in parts and in order."""

import asyncio
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from taskcard.delivery import errors
from taskcard.delivery.calls import Caller
from taskcard.delivery.locks import Locks
from taskcard.delivery.priority_calls import PriorityCalls
from taskcard.delivery.rate_limiter import pause_seconds
from taskcard.delivery.timing import pause_after
from taskcard.delivery.transport import Call, Transport
from taskcard.errors import StoreUnavailable
from taskcard.markdown.splitting import split_markdown
from taskcard.service.lists import ListService
from taskcard.store.outbox import new_nonce

TYPING_SECONDS = 4.5  # Telegram shows it for five seconds, the shortest of the three
MOST_UNANSWERED = 5
MOST_ATTEMPTS = 12


@dataclass(slots=True)
class _Address:
    conversation: str
    reply_to: str | None


class Replies:
    def __init__(self, lists: ListService, transport: Transport, priority_calls: PriorityCalls, caller: Caller) -> None:
        self._lists, self._transport, self._priority_calls, self._caller = lists, transport, priority_calls, caller
        self._order = Locks()  # by conversation
        self._sending: set[asyncio.Task[None]] = set()
        self._typing: set[asyncio.Task[None]] = set()

    @property
    def are_out(self) -> bool:
        return not self._sending

    @asynccontextmanager
    async def typing(self, conversation: str) -> AsyncIterator[None]:
        # The task is told to stop rather than cancelled, so that the turn's end cuts no call short.
        over = asyncio.Event()
        _start(self._type_until(over, conversation), self._typing)
        try:
            yield
        finally:
            over.set()

    async def send(self, conversation: str, markdown: str, reply_to: str | None) -> None:
        """Returns once it is out or given up. Cancelling the caller does not cut the answer short."""
        await asyncio.wait([_start(self._send(_Address(conversation, reply_to), markdown), self._sending)])

    def abandon(self) -> None:
        for task in self._sending | self._typing:
            task.cancel()

    async def _type_until(self, over: asyncio.Event, conversation: str) -> None:
        while not over.is_set():
            pause = TYPING_SECONDS
            try:
                await self._type(conversation)
            except errors.RetryAfter as error:
                pause = max(pause, error.seconds)
            except (errors.Unavailable, StoreUnavailable):
                pass
            except errors.PlatformError:
                return
            except Exception as error:
                self._caller.log_failure("Typing", error)
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(over.wait(), pause)

    async def _type(self, conversation: str) -> None:
        """Never beside an answer: if it arrived second, it would go on showing, on Slack for two minutes."""
        order = self._order[conversation]
        if not order.locked():
            async with order:
                await self._priority_calls.if_free(
                    Call.TYPING, conversation, partial(self._transport.typing, conversation)
                )

    async def _send(self, address: _Address, markdown: str) -> None:
        async with self._order[address.conversation]:
            try:
                for part in split_markdown(markdown, self._transport.reply_fits):
                    await self._send_part(address, part)
            except Exception as error:
                self._caller.log_failure("An answer", error)

    async def _send_part(self, address: _Address, part: str) -> None:
        """Raises if the parts after it have no chance either."""
        nonce, unanswered = new_nonce(), 0
        for _ in range(MOST_ATTEMPTS):
            reply = partial(self._transport.reply, address.conversation, part, address.reply_to, nonce)
            try:
                await self._priority_calls.once(Call.POST, address.conversation, reply, needs_database=True)
            except errors.RetryAfter as error:
                await asyncio.sleep(pause_seconds(error))
            except errors.Unavailable:
                unanswered += 1
                if unanswered == MOST_UNANSWERED:
                    raise
                await asyncio.sleep(pause_after(unanswered, new_message=True))
            except errors.ChatMoved as error:
                with suppress(StoreUnavailable):  # the card's next call finds out too
                    await self._lists.move_conversation(
                        self._transport.platform, address.conversation, error.conversation
                    )
                address.conversation, address.reply_to = error.conversation, None
            except (errors.MessageGone, errors.NotAllowed, errors.Rejected) as error:
                if address.reply_to:  # what was refused may be only the reference to the person's message
                    address.reply_to = None
                elif isinstance(error, errors.NotAllowed):
                    raise
                else:
                    self._caller.log_failure("Part of an answer", error)
                    return
            else:
                address.reply_to = None
                return
        raise errors.Unavailable(f"still refused after {MOST_ATTEMPTS} attempts")


def _start(work: Coroutine[Any, Any, None], among: set[asyncio.Task[None]]) -> asyncio.Task[None]:
    task = asyncio.create_task(work, name="taskcard-answer")
    among.add(task)
    task.add_done_callback(among.discard)
    return task
