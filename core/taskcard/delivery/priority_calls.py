"""Calls that are made while someone waits for them. They share the cards' budgets, and go first."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection

from taskcard.delivery.calls import Caller
from taskcard.delivery.errors import RetryAfter
from taskcard.delivery.locks import Locks
from taskcard.delivery.rate_limiter import Blocked, RateLimiter, pause_seconds, slot_seconds
from taskcard.delivery.transport import Budget, Call, Transport
from taskcard.errors import StoreUnavailable
from taskcard.store.database import Database

T = TypeVar("T")

MOST_REFUSALS = 3
LONGEST_RETRY_AFTER_SECONDS = 60.0
STORE_RETRY_SECONDS = 1.0


class PriorityCalls:
    def __init__(self, database: Database, transport: Transport, caller: Caller, now: Callable[[], float]) -> None:
        self._database, self._transport, self._caller, self._now = database, transport, caller, now
        self._lines = Locks()  # by narrowest budget, so that its callers go in order and only one of them polls

    async def spend(self, call: Call, conversation: str, send: Callable[[], Awaitable[T]]) -> T:
        """A short 429 is waited out. The database is not: the message may be the one that says it is away."""
        for _ in range(MOST_REFUSALS):
            try:
                return await self.once(call, conversation, send, needs_database=False)
            except RetryAfter as error:
                if error.seconds > LONGEST_RETRY_AFTER_SECONDS:
                    raise
                await asyncio.sleep(pause_seconds(error))
        return await self.once(call, conversation, send, needs_database=False)

    async def once(self, call: Call, conversation: str, send: Callable[[], Awaitable[T]], *, needs_database: bool) -> T:
        budgets = self._transport.budgets(call, conversation)
        taken_at = await self._wait_for_room(budgets, needs_database) if budgets else None
        return await self._make(call, send, budgets, taken_at)

    async def if_free(self, call: Call, conversation: str, send: Callable[[], Awaitable[None]]) -> None:
        """For a call that is worth no wait, and no other call's turn."""
        budgets, taken_at = self._transport.budgets(call, conversation), None
        if budgets:
            taken_at, blocked = await self._take(lambda limiter: limiter.take_in_turn(budgets, limiter.now))
            if blocked:
                return
        await self._make(call, send, budgets, taken_at)

    async def _wait_for_room(self, budgets: tuple[Budget, ...], needs_database: bool) -> float | None:
        """Returns when the call was counted, or None if it could not be."""
        async with self._lines[budgets[0].key]:
            while True:
                try:
                    taken_at, blocked = await self._take(lambda limiter: limiter.take_first(budgets))
                except StoreUnavailable:
                    await asyncio.sleep(STORE_RETRY_SECONDS if needs_database else slot_seconds(budgets))
                    if not needs_database:
                        return None
                else:
                    if blocked is None:
                        return taken_at
                    await asyncio.sleep(blocked.until - self._now())

    async def _take(self, take: Callable[[RateLimiter], Blocked | None]) -> tuple[float, Blocked | None]:
        def work(connection: Connection) -> tuple[float, Blocked | None]:
            limiter = RateLimiter(connection, self._transport.platform, self._now)
            return limiter.now, take(limiter)

        return await self._database.write(work)

    async def _make(
        self, call: Call, send: Callable[[], Awaitable[T]], budgets: tuple[Budget, ...], taken_at: float | None
    ) -> T:
        async def settle(error: Exception | None) -> None:
            platform, ended_at = self._transport.platform, self._now()
            if taken_at is not None:
                with suppress(StoreUnavailable):  # the call then counts for a little longer than it had to
                    await self._database.write(
                        lambda c: RateLimiter(c, platform, self._now).settle(budgets, taken_at, ended_at, error)
                    )

        try:
            result = await self._caller(call, send)
        except Exception as error:
            await settle(error)
            raise
        await settle(None)
        return result
