"""One transaction of delivery: record what has happened, then lease the calls that may go out now."""

import logging
import math
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from taskcard.delivery import duplicates, outcomes
from taskcard.delivery.calls import Job, Report, Request
from taskcard.delivery.planner import Later, Planner
from taskcard.delivery.rate_limiter import RateLimiter
from taskcard.delivery.transport import Budget
from taskcard.store import budgets, cards, outbox
from taskcard.store.outbox import OutboxItem

log = logging.getLogger(__name__)

LEASE_SECONDS = 20.0
# A round is short, because tool calls and clicks wait for the same database.
LOOKS = 8


@dataclass(frozen=True, slots=True)
class Heard:
    conversation: str


@dataclass(frozen=True, slots=True)
class NewRights:
    chat: str


# What a process has to tell the database.
News = Report | Heard | NewRights | duplicates.Sighting


class Batch:
    def __init__(self, connection: Connection, planner: Planner, process: str, clock: Callable[[], float]) -> None:
        self._connection, self._planner, self._process = connection, planner, process
        self._platform = planner.transport.platform
        self._limiter = RateLimiter(connection, self._platform, clock)
        self._now = self._limiter.now
        self.jobs: list[Job] = []
        self.looks = 0

    def record(self, all_news: Iterable[News]) -> None:
        connection, platform, now = self._connection, self._platform, self._now
        for news in all_news:
            match news:
                case Report(job):
                    self._limiter.settle(job.budgets, job.taken_at, news.ended_at, news.error)
                    outcomes.record(connection, news, now)
                case Heard(conversation):
                    outbox.wake(connection, platform, conversation)
                case NewRights(chat):
                    cards.try_again(connection, platform, chat, now)
                case duplicates.Sighting():
                    duplicates.tidy(connection, platform, news, now)

    def renew(self, under_way: Iterable[Job]) -> None:
        for job in under_way:
            outbox.renew(self._connection, job.item.list_id, job.holder, self._now + LEASE_SECONDS)

    def lease(self, most: int) -> None:
        """Serve the budgets' queues, then whatever has come due. Neither can use up the other's share of a round."""
        connection, platform = self._connection, self._platform
        for key in budgets.open_queues(connection, platform, self._now, LOOKS):
            self._serve_queue(key, most)
        for _ in range(LOOKS):
            item = outbox.first(connection, platform, outbox.READY, self._now) if len(self.jobs) < most else None
            if item is None:
                break
            self._look_at(item)

    def _serve_queue(self, key: str, most: int) -> None:
        while self.looks < LOOKS and len(self.jobs) < most:
            item = outbox.first(self._connection, self._platform, key, math.inf)
            if item is None:
                if outbox.waiting_since(self._connection, self._platform, key) is None:
                    self._limiter.serve_queue_at(key, None)
                return
            self._look_at(item)
            if item.queue == key:
                return

    def _look_at(self, item: OutboxItem) -> None:
        connection = self._connection
        self.looks += 1
        item.queue, item.holder = outbox.READY, None
        try:
            need = self._planner.next_for(connection, item, self._now)
            counted = self._planner.transport.budgets(need.call, item.conversation) if isinstance(need, Request) else ()
        except (SQLAlchemyError, connection.dialect.loaded_dbapi.Error):
            raise
        except Exception:
            log.exception("A card on %s cannot be drawn. It is tried again at its next change.", self._platform)
            item.queue = outbox.RESTING
        else:
            if need is None:
                outbox.finish(connection, item.list_id, item.name)
                return
            if isinstance(need, Later) and not need.is_behind:
                item.asked_at, item.due_at, item.not_before = None, need.moment, 0.0
            else:
                item.asked_at = item.asked_at or self._now
                self._pursue(item, need, counted)
        outbox.save(connection, item)

    def _pursue(self, item: OutboxItem, need: Request | Later, counted: tuple[Budget, ...]) -> None:
        if isinstance(need, Later):
            item.due_at = item.not_before = need.moment
        elif outbox.any_parked(self._connection, self._platform, item.conversation):
            item.queue = outbox.PARKED
        elif blocked := self._limiter.take_in_turn(counted, item.due_at):
            item.queue = blocked.key
            self._limiter.serve_queue_at(blocked.key, blocked.until)
        else:
            self._begin(item, need, counted)

    def _begin(self, item: OutboxItem, request: Request, counted: tuple[Budget, ...]) -> None:
        """Store what a successor must know if this process dies during the call."""
        holder = self._process + secrets.token_hex(4)
        if request.nonce and not request.is_repeat:  # a new card has all its tries, whatever became of the old one
            item.failures = 0
        self.jobs.append(Job(replace(item), request, counted, holder, self._now))
        item.holder, item.asked_at, item.heard = holder, None, False
        item.due_at = item.not_before = self._now + LEASE_SECONDS
        item.failures += 1
        if item.name == outbox.CARD and (card := cards.get(self._connection, item.list_id)):
            card.shown, card.nonce, card.sent_at = holder, request.nonce, self._now
            cards.save(self._connection, card)
