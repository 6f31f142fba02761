"""The sign that the hosted agent is working. It never arrives after a reply, where it would go on showing."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Caller
from taskcard.delivery.rate_limiter import RateLimiter
from taskcard.delivery.transport import Call, Transport
from taskcard.errors import StoreUnavailable
from taskcard.service.lists import ListService
from taskcard.store import replies
from taskcard.store.feed import Topic

TYPING_SECONDS = 4.5  # Telegram shows it for five seconds, the shortest of the three


class TypingIndicator:
    def __init__(self, lists: ListService, transport: Transport, caller: Caller, now: Callable[[], float]) -> None:
        self._lists, self._transport, self._caller, self._now = lists, transport, caller, now
        self._tasks: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def showing(self, conversation: str) -> AsyncIterator[None]:
        # The task is told to stop rather than cancelled, so that the turn's end cuts no call short.
        over = asyncio.Event()
        task = asyncio.create_task(self._type_until(over, conversation), name="taskcard-typing")
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        try:
            yield
        finally:
            over.set()

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _type_until(self, over: asyncio.Event, conversation: str) -> None:
        while not over.is_set():
            pause = TYPING_SECONDS
            try:
                await self._type(over, conversation)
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

    async def _type(self, over: asyncio.Event, conversation: str) -> None:
        platform, budgets = self._transport.platform, self._transport.budgets(Call.TYPING, conversation)

        def begin(connection: Connection) -> float | None:
            limiter = RateLimiter(connection, platform, self._now)
            if over.is_set() or replies.first(connection, platform, conversation):
                return None
            return limiter.now if limiter.take_for_typing(budgets, conversation) else None

        async def end(taken_at: float, error: Exception | None) -> None:
            def work(connection: Connection, changed: Callable[[Topic], None]) -> None:
                if RateLimiter(connection, platform, self._now).settle_typing(budgets, conversation, taken_at, error):
                    changed(platform)

            with suppress(StoreUnavailable):  # a reply then waits until the call has surely arrived
                await self._lists.write(work)

        if (taken_at := await self._lists.database.write(begin)) is None:
            return
        try:
            if not over.is_set():
                await self._caller(Call.TYPING, partial(self._transport.typing, conversation))
        except Exception as error:
            await end(taken_at, error)
            raise
        await end(taken_at, None)
