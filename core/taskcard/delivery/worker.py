"""The loop that runs one platform's outbox. It keeps nothing but the calls under way: the queue is in the database."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection

from taskcard.delivery.batch import LEASE_SECONDS, Batch, News, is_clock_behind
from taskcard.delivery.calls import Caller, Job, Observer, Report
from taskcard.delivery.errors import MessageGone
from taskcard.delivery.kinds import handlers_for
from taskcard.delivery.kinds.base import Context
from taskcard.delivery.rate_limiter import ARRIVAL_SECONDS
from taskcard.errors import StoreUnavailable
from taskcard.store import cards, outbox
from taskcard.store.feed import Watch
from taskcard.store.outbox import Kind

log = logging.getLogger(__name__)

MOST_CALLS = 100
MOST_NEWS = 10_000  # kept while the database is away
NEWS_A_ROUND = 200
RENEW_SECONDS = LEASE_SECONDS / 4
# Nobody announces a death, so an idle process looks this often for leases that ran out.
IDLE_SECONDS = 5.0
STORE_RETRY_SECONDS = 1.0
LOCKED_RETRY_SECONDS = 0.01
# After each step, so that what happens meanwhile shares the next one, and its sync.
REST_SECONDS = 0.025
SWEEP_SECONDS = 60.0
CANCEL_SECONDS = 1.0


class Worker:
    def __init__(self, context: Context, caller: Caller, now: Callable[[], float], observer: Observer | None) -> None:
        self._context, self._caller, self._now, self._observer = context, caller, now, observer
        self._database, self._platform = context.lists.database, context.transport.platform
        self._handlers = handlers_for(context)
        self._process = secrets.token_hex(6)
        self._watch = Watch()
        self._under_way: dict[asyncio.Task[None], Job] = {}
        self._news: list[News] = []  # each stays until the round that tells of it has committed
        self._renewed_at = self._swept_at = self._clock_checked_at = self._pins_checked_at = 0.0
        self._may_hold_leases = False

    def tell(self, news: News) -> None:
        if isinstance(news, Report) or len(self._news) < MOST_NEWS:
            self._news.append(news)
        self.ring()

    def ring(self) -> None:
        self._watch.ring()

    async def is_done(self) -> bool:
        """Whether nothing is owed, by any process, that a platform could take."""
        if self._news or self._under_way:
            return False
        return not await self._database.read(lambda c: outbox.any_owed(c, self._platform, self._now()))

    async def run(self) -> None:
        was_away = False
        try:
            with self._context.lists.feed.watch(self._platform) as self._watch:
                while True:
                    try:
                        pause = await self._step()
                    except StoreUnavailable as error:
                        if not was_away:
                            log.warning("Cards and replies on %s are waiting. %s", self._platform, error)
                        was_away = True
                        await asyncio.sleep(STORE_RETRY_SECONDS)
                    else:
                        was_away = False
                        await self._wait(pause)
        finally:
            await self._hand_over()

    async def _wait(self, pause: float) -> None:
        if pause > 0:
            await asyncio.sleep(REST_SECONDS)
        await self._watch.wait(max(pause - REST_SECONDS, 0))

    async def _step(self) -> float:
        """Returns how long nothing needs doing, unless something changes."""
        now = self._now()
        renew = bool(self._under_way) and _is_over(self._renewed_at, RENEW_SECONDS, now)
        if not (renew or self._news):
            # Most changes are to cards that already wait for their turn, and finding that out takes no lock.
            pause = self._pause_until(await self._database.read(self._next_due))
            if pause > 0:
                return pause
        due_at, looks = await self._round(renew=renew)
        if self._news:
            return 0.0
        return max(self._pause_until(due_at), 0.0 if looks else LOCKED_RETRY_SECONDS)

    def _next_due(self, connection: Connection) -> float | None:
        now = self._now()
        if _is_over(self._clock_checked_at, IDLE_SECONDS, now):
            if is_clock_behind(connection, self._platform, now):
                return now
            self._clock_checked_at = now
        if _is_over(self._swept_at, SWEEP_SECONDS, now) and _is_over(self._pins_checked_at, SWEEP_SECONDS, now):
            if cards.quiet_and_pinned(connection, self._platform, now):
                return now
            self._pins_checked_at = now
        return outbox.next_due(connection, self._platform)

    def _batch(self, connection: Connection) -> Batch:
        batch = Batch(connection, self._context.transport, self._handlers, self._process, self._now)
        if _is_over(self._clock_checked_at, IDLE_SECONDS, batch.now):
            batch.follow_clock()
        return batch

    def _pause_until(self, due_at: float | None) -> float:
        now = self._now()
        moments = [now + IDLE_SECONDS]
        if self._under_way:
            moments.append(min(self._renewed_at, now) + RENEW_SECONDS)
        if due_at is not None and len(self._under_way) < MOST_CALLS:
            moments.append(due_at)
        return min(moments) - now

    async def _round(self, *, renew: bool) -> tuple[float | None, int]:
        under_way = tuple(self._under_way.values()) if renew else ()
        news = self._news[:NEWS_A_ROUND]
        started, room = self._now(), MOST_CALLS - len(self._under_way)
        sweep = _is_over(self._swept_at, SWEEP_SECONDS, started)

        def work(connection: Connection) -> tuple[Batch, float | None]:
            this = self._batch(connection)
            this.record(news)
            this.renew(under_way)
            this.lease(room)
            if sweep:
                this.sweep()
            return this, outbox.next_due(connection, self._platform)

        self._may_hold_leases = True
        done, due_at = await self._database.write(work)
        del self._news[: len(news)]
        if renew or not self._under_way:
            self._renewed_at = started
        if sweep:
            self._swept_at = started
        if _is_over(self._clock_checked_at, IDLE_SECONDS, done.now):
            self._clock_checked_at = done.now
        for job in done.jobs:
            self._under_way[asyncio.create_task(self._call(job), name="taskcard-delivery-call")] = job
        self._may_hold_leases = bool(self._under_way)
        return due_at, done.looks

    async def _call(self, job: Job) -> None:
        item, request = job.item, job.request
        try:
            report = Report(job, message_id=await self._caller(request.call, request.send), ended_at=self._now())
        except Exception as error:
            report = Report(job, self._now(), error=error)
            if not isinstance(error, MessageGone):
                self._caller.log_failure(f"{self._handlers[item.kind].noun}'s {request.call}", error)
        finally:
            self._under_way.pop(asyncio.current_task(), None)  # type: ignore[arg-type]
        self.tell(report)
        if self._observer and report.error is None and item.kind is Kind.CARD and item.asked_at:
            self._observer.card_lag(self._platform, max(0.0, report.ended_at - item.asked_at))

    async def _hand_over(self) -> None:
        """Let the next process begin soon, rather than when the leases have run out."""
        calls = list(self._under_way)
        for call in calls:
            call.cancel()
        if calls:
            await asyncio.wait(calls, timeout=CANCEL_SECONDS)
        self._under_way.clear()
        news = self._news.copy()

        def work(connection: Connection) -> None:
            batch = self._batch(connection)
            batch.record(news)
            # A call that was cut off must arrive before its successor, or it would put an older state on top.
            outbox.release_all(connection, self._platform, self._process, batch.now, batch.now + ARRIVAL_SECONDS)

        if self._may_hold_leases or news:
            with suppress(StoreUnavailable):
                await self._database.write(work)
                del self._news[: len(news)]


def _is_over(since: float, seconds: float, now: float) -> bool:
    """Also if the clock was set back, which would otherwise put it off."""
    return not since <= now < since + seconds
