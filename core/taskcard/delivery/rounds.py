"""One transaction of delivery: record what has happened, then lease the calls that may go out now."""

import logging
import math
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from taskcard.delivery import outcomes, strays
from taskcard.delivery.calls import Job, Report, Request
from taskcard.delivery.meter import Meter
from taskcard.delivery.planner import Later, Planner
from taskcard.delivery.transport import Budget
from taskcard.store import budgets, cards, errands
from taskcard.store.errands import Errand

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
News = Report | Heard | NewRights | strays.Sighting


class Round:
    def __init__(self, connection: Connection, planner: Planner, process: str, clock: Callable[[], float]) -> None:
        self._connection, self._planner, self._process = connection, planner, process
        self._platform = planner.transport.platform
        self._meter = Meter(connection, self._platform, clock)
        self._now = self._meter.now
        self.jobs: list[Job] = []
        self.looks = 0

    def record(self, all_news: Iterable[News]) -> None:
        connection, platform, now = self._connection, self._platform, self._now
        for news in all_news:
            match news:
                case Report(job):
                    self._meter.settle(job.budgets, job.taken_at, news.ended_at, news.error)
                    outcomes.record(connection, news, now)
                case Heard(conversation):
                    errands.wake(connection, platform, conversation)
                case NewRights(chat):
                    cards.try_again(connection, platform, chat, now)
                case strays.Sighting():
                    strays.tidy(connection, platform, news, now)

    def renew(self, under_way: Iterable[Job]) -> None:
        for job in under_way:
            errands.renew(self._connection, job.errand.list_id, job.holder, self._now + LEASE_SECONDS)

    def lease(self, most: int) -> None:
        """Serve the budgets' queues, then whatever has come due. Neither can use up the other's share of a round."""
        connection, platform = self._connection, self._platform
        for key in budgets.open_queues(connection, platform, self._now, LOOKS):
            self._serve_queue(key, most)
        for _ in range(LOOKS):
            errand = errands.first(connection, platform, errands.READY, self._now) if len(self.jobs) < most else None
            if errand is None:
                break
            self._look_at(errand)

    def _serve_queue(self, key: str, most: int) -> None:
        while self.looks < LOOKS and len(self.jobs) < most:
            errand = errands.first(self._connection, self._platform, key, math.inf)
            if errand is None:
                if errands.waiting_since(self._connection, self._platform, key) is None:
                    self._meter.serve_queue_at(key, None)
                return
            self._look_at(errand)
            if errand.queue == key:
                return

    def _look_at(self, errand: Errand) -> None:
        connection = self._connection
        self.looks += 1
        errand.queue, errand.holder = errands.READY, None
        try:
            need = self._planner.next_for(connection, errand, self._now)
            counted = (
                self._planner.transport.budgets(need.call, errand.conversation) if isinstance(need, Request) else ()
            )
        except (SQLAlchemyError, connection.dialect.loaded_dbapi.Error):
            raise
        except Exception:
            log.exception("A card on %s cannot be drawn. It is tried again at its next change.", self._platform)
            errand.queue = errands.RESTING
        else:
            if need is None:
                errands.finish(connection, errand.list_id, errand.name)
                return
            if isinstance(need, Later) and not need.is_behind:
                errand.asked_at, errand.due_at, errand.not_before = None, need.moment, 0.0
            else:
                errand.asked_at = errand.asked_at or self._now
                self._pursue(errand, need, counted)
        errands.save(connection, errand)

    def _pursue(self, errand: Errand, need: Request | Later, counted: tuple[Budget, ...]) -> None:
        if isinstance(need, Later):
            errand.due_at = errand.not_before = need.moment
        elif errands.any_parked(self._connection, self._platform, errand.conversation):
            errand.queue = errands.PARKED
        elif blocked := self._meter.take_in_turn(counted, errand.due_at):
            errand.queue = blocked.key
            self._meter.serve_queue_at(blocked.key, blocked.until)
        else:
            self._begin(errand, need, counted)

    def _begin(self, errand: Errand, request: Request, counted: tuple[Budget, ...]) -> None:
        """Store what a successor must know if this process dies during the call."""
        holder = self._process + secrets.token_hex(4)
        if request.nonce and not request.is_repeat:  # a new card has all its tries, whatever became of the old one
            errand.failures = 0
        self.jobs.append(Job(replace(errand), request, counted, holder, self._now))
        errand.holder, errand.asked_at, errand.heard = holder, None, False
        errand.due_at = errand.not_before = self._now + LEASE_SECONDS
        errand.failures += 1
        if errand.name == errands.CARD and (card := cards.get(self._connection, errand.list_id)):
            card.shown, card.nonce, card.sent_at = holder, request.nonce, self._now
            cards.save(self._connection, card)
