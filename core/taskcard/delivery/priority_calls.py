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


class PriorityCalls:
    def __init__(
        self,
        database: Database,
        transport: Transport,
        caller: Caller,
        now: Callable[[], float],
        wake_worker: Callable[[], None],
    ) -> None:
        self._wake_worker = wake_worker
        self._database, self._transport, self._caller, self._now = database, transport, caller, now
        self._lines = Locks()  # by narrowest budget, so that its callers go in order and only one of them polls

    async def spend(self, call: Call, conversation: str, send: Callable[[], Awaitable[T]]) -> T:
        """A short 429 is waited out. The database is not: the message may be the one that says it is away."""
        for _ in range(MOST_REFUSALS):
            try:
                return await self._once(call, conversation, send)
            except RetryAfter as error:
                if error.seconds > LONGEST_RETRY_AFTER_SECONDS:
                    raise
                await asyncio.sleep(pause_seconds(error))
        return await self._once(call, conversation, send)

    async def _once(self, call: Call, conversation: str, send: Callable[[], Awaitable[T]]) -> T:
        budgets = self._transport.budgets(call, conversation)
        taken_at = await self._wait_for_room(budgets) if budgets else None
        return await self._make(call, send, budgets, taken_at)

    async def _wait_for_room(self, budgets: tuple[Budget, ...]) -> float | None:
        """Returns when the call was counted, or None if it could not be."""

        def take(connection: Connection) -> tuple[float, Blocked | None]:
            limiter = RateLimiter(connection, self._transport.platform, self._now)
            return limiter.now, limiter.take_first(budgets)

        async with self._lines[budgets[0].key]:
            while True:
                try:
                    now, blocked = await self._database.write(take)
                except StoreUnavailable:
                    await asyncio.sleep(slot_seconds(budgets))
                    return None
                if blocked is None:
                    self._wake_worker()  # cards may have stood back for this call
                    return now
                await asyncio.sleep(blocked.until - max(now, self._now()))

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
