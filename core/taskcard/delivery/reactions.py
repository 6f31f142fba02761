"""Keeping the bot's reactions equal to each message's labels, with the budget that everything else leaves over.

They are a convenience, since a label can be typed too. So they stay out of the outbox, where they would take turns
with cards.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Caller
from taskcard.delivery.labels import ButtonlessTransport
from taskcard.delivery.rate_limiter import RateLimiter
from taskcard.delivery.timing import pause_after
from taskcard.delivery.transport import Budget, Call
from taskcard.errors import StoreUnavailable
from taskcard.service.lists import ListService
from taskcard.store import labels
from taskcard.store.feed import Watch
from taskcard.store.labels import Offer

_SHORTEST_WAIT_SECONDS = 0.25


class Reactions:
    def __init__(
        self, lists: ListService, transport: ButtonlessTransport, caller: Caller, now: Callable[[], float]
    ) -> None:
        self._lists, self._transport, self._caller, self._now = lists, transport, caller, now
        self._platform = transport.platform
        self.changed = Watch()

    async def run(self) -> None:
        """Until cancelled."""
        failures = 0
        while True:
            try:
                offer, wait = await self._lists.database.write(self._take_next)
                await (self._bring_on(offer, wait) if offer else self.changed.wait(wait or None))
                failures = 0
            except (StoreUnavailable, errors.Unavailable):
                failures += 1
                await asyncio.sleep(pause_after(failures))

    def _take_next(self, connection: Connection) -> tuple[Offer | None, float]:
        """An offer and when its call was counted; or else how long to wait, with 0 for until something changes."""
        limiter = RateLimiter(connection, self._platform, self._now)
        offer = labels.first_behind(connection, self._platform)
        if offer is None:
            return None, 0.0
        if blocked := limiter.take_in_turn(self._budgets(offer), limiter.now):
            return None, max(blocked.until - limiter.now, _SHORTEST_WAIT_SECONDS)
        return offer, limiter.now

    async def _bring_on(self, offer: Offer, taken_at: float) -> None:
        """One call. What the platform refuses is not tried again."""
        transport, added = self._transport, offer.missing[0] if offer.missing else None
        removed = None if added else offer.surplus[0]
        result, error = None, None
        try:
            if added:
                result = await self._caller(
                    Call.REACT, partial(transport.react, offer.conversation, offer.message_id, added)
                )
            elif removed:
                await self._caller(Call.REACT, partial(transport.unreact, offer.conversation, removed))
        except Exception as failure:
            error = failure
            if not isinstance(error, errors.PlatformError):
                self._caller.log_failure("A reaction", error)

        def record(connection: Connection) -> None:
            limiter = RateLimiter(connection, self._platform, self._now)
            limiter.settle(self._budgets(offer), taken_at, limiter.now, error)
            latest = labels.get(connection, self._platform, offer.message_id, lock=True)
            if latest is None or isinstance(error, errors.Unavailable | errors.RetryAfter):
                return
            if added and error:
                latest.wants_reactions = False
            elif added:
                latest.reactions[added] = result or ""
            else:
                latest.reactions = {key: its_id for key, its_id in latest.reactions.items() if its_id != removed}
                with suppress(ValueError):
                    latest.spent.remove(removed or "")
            labels.save(connection, latest, self._lists.now())

        await self._lists.database.write(record)
        if isinstance(error, errors.Unavailable):
            raise error

    def _budgets(self, offer: Offer) -> tuple[Budget, ...]:
        return self._transport.budgets(Call.REACT, offer.conversation)
