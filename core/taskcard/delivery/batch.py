"""One transaction of delivery: record what has happened, then lease the calls that may go out now."""

import logging
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from taskcard.delivery import duplicates, outcomes
from taskcard.delivery.calls import Job, Report, Request
from taskcard.delivery.kinds.base import AfterReplies, Handler, Later
from taskcard.delivery.rate_limiter import Blocked, RateLimiter
from taskcard.delivery.transport import Budget, Transport
from taskcard.store import budgets, cards, outbox
from taskcard.store.outbox import Kind, OutboxItem, State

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


def is_clock_behind(connection: Connection, platform: str, now: float) -> bool:
    """Whether anything was written in what is now the future."""
    moment = now + budgets.SKEW_SECONDS
    return outbox.any_written_after(connection, platform, moment) or bool(
        budgets.written_after(connection, platform, moment)
    )


class Batch:
    def __init__(
        self,
        connection: Connection,
        transport: Transport,
        handlers: Mapping[Kind, Handler],
        process: str,
        clock: Callable[[], float],
    ) -> None:
        self._connection, self._transport, self._handlers, self._process = connection, transport, handlers, process
        self._platform = transport.platform
        self._limiter = RateLimiter(connection, self._platform, clock)
        self.now = self._limiter.now
        self.jobs: list[Job] = []
        self.looks = 0

    def follow_clock(self) -> None:
        """After the clock was set back, every stored wait starts afresh instead of lasting that much longer."""
        connection, platform, moment = self._connection, self._platform, self.now + budgets.SKEW_SECONDS
        outbox.set_back(connection, platform, moment, self.now)
        for key in budgets.written_after(connection, platform, moment):
            budgets.save(connection, budgets.get(connection, platform, key, self.now))

    def record(self, all_news: Iterable[News]) -> None:
        connection, platform, now = self._connection, self._platform, self.now
        for news in all_news:
            match news:
                case Report(job):
                    self._limiter.settle(job.budgets, job.taken_at, news.ended_at, news.error)
                    outcomes.record(connection, self._handlers[job.item.kind], news, now)
                case Heard(conversation):
                    outbox.wake(connection, platform, conversation)
                    for handler in self._handlers.values():
                        handler.heard_from(connection, conversation, now)
                case NewRights(chat):
                    cards.try_again(connection, platform, chat, now)
                case duplicates.Sighting():
                    duplicates.tidy(connection, platform, news, now)

    def renew(self, under_way: Iterable[Job]) -> None:
        for job in under_way:
            outbox.renew(self._connection, job.item.id, job.holder, self.now, self.now + LEASE_SECONDS)

    def sweep(self) -> None:
        budgets.sweep(self._connection, self._platform, self.now)
        for handler in self._handlers.values():
            handler.sweep(self._connection, self.now)

    def lease(self, most: int) -> None:
        """Serve the urgent items that are due, the budgets' queues, then the rest. Each has its share of a round."""
        self._serve_due(most, urgent=True)
        looks = self.looks + LOOKS
        for key in budgets.open_queues(self._connection, self._platform, self.now, LOOKS):
            self._serve_queue(key, most, looks)
        self._serve_due(most, urgent=False)

    def _serve_due(self, most: int, *, urgent: bool) -> None:
        for _ in range(LOOKS):
            has_room = len(self.jobs) < most
            item = outbox.first_due(self._connection, self._platform, self.now, urgent=urgent) if has_room else None
            if item is None:
                return
            self._look_at(item)

    def _serve_queue(self, key: str, most: int, looks: int) -> None:
        spent: Budget | None = None
        while self.looks < looks and len(self.jobs) < most:
            item = outbox.first_queued(self._connection, self._platform, key)
            if item is None:
                if outbox.first_place(self._connection, self._platform, key) is None:
                    self._limiter.serve_queue_at(key, None)
                return
            if spent and not item.urgent and (turn := self._limiter.next_turn(spent)) > self.now:
                self._limiter.serve_queue_at(key, turn)  # without drawing a card that would have to wait
                return
            self._look_at(item)
            if item.budget == key:
                return
            spent = next((each for each in self.jobs[-1].budgets if each.key == key), None) if item.holder else None

    def _look_at(self, item: OutboxItem) -> None:
        connection, handler, first_in = self._connection, self._handlers[item.kind], item.budget
        self.looks += 1
        item.put(State.READY)
        item.holder = None
        try:
            need = handler.plan(connection, item, self.now)
            counted = self._transport.budgets(need.call, item.conversation) if isinstance(need, Request) else ()
        except (SQLAlchemyError, connection.dialect.loaded_dbapi.Error):
            raise
        except Exception:
            log.exception(
                "%s on %s cannot be drawn. It is tried again at its next change.", handler.noun, item.platform
            )
            item.put(State.RESTING)
        else:
            if need is None:
                handler.finish(connection, item)
                return
            if isinstance(need, Later) and not need.is_owed:
                item.asked_at, item.due_at, item.not_before = None, need.moment, 0.0
            else:
                item.asked_at = item.asked_at or self.now
                self._pursue(item, need, counted, first_in)
        outbox.save(connection, item, self.now)

    def _pursue(
        self, item: OutboxItem, need: Request | Later | AfterReplies, counted: tuple[Budget, ...], first_in: str
    ) -> None:
        if isinstance(need, Later):
            item.due_at = item.not_before = need.moment
        elif isinstance(need, AfterReplies):
            item.put(State.BEHIND)
        elif not item.urgent and outbox.any_parked(self._connection, self._platform, item.conversation):
            item.put(State.PARKED)
        elif blocked := self._take(item, counted):
            item.put(State.QUEUED, blocked.key)
            serve = self._limiter.serve_queue_at if blocked.key == first_in else self._limiter.serve_queue_by
            serve(blocked.key, blocked.until)
        else:
            self._begin(item, need, counted)

    def _take(self, item: OutboxItem, counted: tuple[Budget, ...]) -> Blocked | None:
        if item.urgent:
            return self._limiter.typing_under_way(item.conversation) or self._limiter.take_first(counted, item.due_at)
        return self._limiter.take_in_turn(counted, item.due_at)

    def _begin(self, item: OutboxItem, request: Request, counted: tuple[Budget, ...]) -> None:
        if request.nonce and not request.is_repeat:  # a new card has all its tries, whatever became of the old one
            item.failures = 0
        job = Job(replace(item), request, counted, self._process + secrets.token_hex(4), self.now)
        self.jobs.append(job)
        item.holder, item.asked_at, item.heard = job.holder, None, False
        item.due_at = item.not_before = self.now + LEASE_SECONDS
        item.failures += 1
        self._handlers[item.kind].begin(self._connection, job)
