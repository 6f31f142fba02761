"""Counting calls against sliding windows and token buckets.

A platform counts a call at some moment between our sending it and its answer. So a call counts here from before it is
sent until a whole window after its answer, and no latency can crowd two calls closer than they were counted.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from taskcard.delivery.calls import is_unanswered
from taskcard.delivery.errors import RetryAfter
from taskcard.delivery.transport import Budget
from taskcard.store import budgets as stored
from taskcard.store import outbox
from taskcard.store.budgets import Usage

# A call with no answer is taken to have arrived by then, so that one which hangs does not hold its slot for long.
ARRIVAL_SECONDS = 3.0
# Background calls are spread over the window. The emptier it is, the further they may run ahead: up to this share.
BURST_SHARE = 0.2
# They may always run this far ahead, which makes up for timers that fire late.
SLACK_SECONDS = 0.1
# How long a free slot is kept for the reply that waited for it.
KEPT_SECONDS = 0.5
SHORTEST_PAUSE_SECONDS = 0.1


class Blocked(NamedTuple):
    key: str
    until: float


def slot_seconds(budgets: Sequence[Budget]) -> float:
    """The time that one call takes up of the slowest of these."""
    return max((budget.seconds / budget.calls for budget in budgets), default=0.0)


def pause_seconds(error: RetryAfter) -> float:
    return max(error.seconds, SHORTEST_PAUSE_SECONDS)


def paused_key(error: RetryAfter, budgets: Sequence[Budget]) -> str | None:
    return error.budget or (budgets[0].key if budgets else None)


class RateLimiter:
    """One platform's budgets, inside a transaction. It holds the platform's lock."""

    def __init__(self, connection: Connection, platform: str, clock: Callable[[], float]) -> None:
        outbox.lock_platform(connection, platform)
        self._connection, self._platform = connection, platform
        self.now = clock()  # only now, since the lock may have taken a while

    def take_first(self, budgets: Sequence[Budget], waiting_since: float = -math.inf) -> Blocked | None:
        """Count a call that someone is waiting for. If there is no room, the next slot is kept for it."""
        usages = [self._get(budget.key) for budget in budgets]
        waits = [Blocked(b.key, self._room_at(b, usage)) for b, usage in zip(budgets, usages, strict=True)]
        blocked = self._longest(waits) or self._behind_another(usages, waiting_since, urgent=True)
        if blocked is None:
            for usage in usages:
                if usage.opens_at is not None and usage.wanted_until > self.now:  # its queue stood back for this call
                    usage.opens_at = min(usage.opens_at, self.now)
                usage.wanted_until = 0.0
            self._count(budgets, usages)
            return None
        for wait, usage in zip(waits, usages, strict=True):
            # A wider budget is kept only while it is what holds the call up: it serves other conversations too.
            if usage is usages[0] or wait == blocked:
                usage.wanted_until = max(usage.wanted_until, blocked.until + KEPT_SECONDS)
                stored.save(self._connection, usage)
        return blocked

    def take_in_turn(self, budgets: Sequence[Budget], waiting_since: float) -> Blocked | None:
        """Count a background call, unless there is no room or an item has waited longer."""
        usages = [self._get(budget.key) for budget in budgets]
        waits = [Blocked(b.key, self._turn_at(b, usage)) for b, usage in zip(budgets, usages, strict=True)]
        if blocked := self._longest(waits) or self._behind_another(usages, waiting_since, urgent=False):
            return blocked
        self._count(budgets, usages)
        return None

    def next_turn(self, budget: Budget) -> float:
        """The soonest that it can count a background call."""
        return self._turn_at(budget, self._get(budget.key))

    def settle(self, budgets: Sequence[Budget], taken_at: float, ended_at: float, error: BaseException | None) -> None:
        """The call that was counted at `taken_at` is over."""
        ended_at = min(ended_at, self.now)  # the clock may have been set back since
        for budget in budgets:
            usage, counted = self._get(budget.key), _at_the_latest(budget, taken_at)
            if counted in usage.unanswered:
                usage.unanswered.remove(counted)
            if not budget.burst:
                usage.answered.append(ended_at + budget.seconds)
            elif isinstance(error, RetryAfter):  # the platform's bucket is empty, whatever ours says
                usage.paced_until = ended_at + error.seconds + _head_start(budget)
            else:
                usage.paced_until = max(usage.paced_until, ended_at + slot_seconds([budget]))
            stored.save(self._connection, usage)
        if isinstance(error, RetryAfter) and (key := paused_key(error, budgets)):
            usage = self._get(key)
            usage.paused_until = max(usage.paused_until, ended_at + pause_seconds(error))
            stored.save(self._connection, usage)

    def take_for_typing(self, budgets: Sequence[Budget], conversation: str) -> bool:
        """Count a typing call if it needs no wait, and hold the conversation's replies back until it has arrived."""
        if any(self._get(_typing_pause(budget.key)).paused_until > self.now for budget in budgets):
            return False
        if self.take_in_turn(budgets, self.now):
            return False
        under_way = self._get(_typing_in(conversation))
        under_way.unanswered.append(self.now + ARRIVAL_SECONDS)
        stored.save(self._connection, under_way)
        return True

    def settle_typing(
        self, budgets: Sequence[Budget], conversation: str, taken_at: float, error: Exception | None
    ) -> bool:
        """Returns whether a reply was waiting for it. A 429 pauses only typing, though replies share its budget."""
        if isinstance(error, RetryAfter) and (key := paused_key(error, budgets)):
            error = RetryAfter(error.seconds, _typing_pause(key))
        self.settle(budgets, taken_at, self.now, error)
        under_way = self._get(_typing_in(conversation))
        if is_unanswered(error) or taken_at + ARRIVAL_SECONDS not in under_way.unanswered:
            return False
        under_way.unanswered.remove(taken_at + ARRIVAL_SECONDS)
        under_way.opens_at = None if under_way.opens_at is None else self.now
        stored.save(self._connection, under_way)
        return under_way.opens_at is not None

    def typing_under_way(self, conversation: str) -> Blocked | None:
        usage = self._get(_typing_in(conversation))
        return Blocked(usage.key, max(usage.unanswered)) if usage.unanswered else None

    def serve_queue_by(self, key: str, moment: float) -> None:
        """Unless it is served sooner, for an item that stands further in front."""
        opens_at = self._get(key).opens_at
        if opens_at is None or moment < opens_at:
            self.serve_queue_at(key, moment)

    def serve_queue_at(self, key: str, moment: float | None) -> None:
        usage = self._get(key)
        if usage.opens_at != moment:
            usage.opens_at = moment
            stored.save(self._connection, usage)

    def _get(self, key: str) -> Usage:
        return stored.get(self._connection, self._platform, key, self.now)

    def _longest(self, waits: Sequence[Blocked]) -> Blocked | None:
        return max((wait for wait in waits if wait.until > self.now), key=lambda wait: wait.until, default=None)

    def _behind_another(self, usages: Sequence[Usage], waiting_since: float, *, urgent: bool) -> Blocked | None:
        for usage in usages:
            if usage.opens_at is not None:
                first = outbox.first_place(self._connection, self._platform, usage.key)
                if first is not None and first < outbox.Place(not urgent, waiting_since):
                    return Blocked(usage.key, self.now)
        return None

    def _room_at(self, budget: Budget, usage: Usage) -> float:
        """The soonest that there can be room, which is if every call under way were answered now."""
        if budget.burst:
            return max(usage.paused_until, usage.paced_until - _head_start(budget))
        ends = sorted([*usage.answered, *(min(end, self.now + budget.seconds) for end in usage.unanswered)])
        return max(usage.paused_until, ends[-budget.calls] if len(ends) >= budget.calls else 0.0)

    def _turn_at(self, budget: Budget, usage: Usage) -> float:
        if budget.burst:
            return max(self._room_at(budget, usage), usage.wanted_until)
        emptiness = max(0.0, 1 - (len(usage.answered) + len(usage.unanswered)) / budget.calls)
        ahead = SLACK_SECONDS + budget.seconds * BURST_SHARE * emptiness
        return max(self._room_at(budget, usage), usage.wanted_until, usage.paced_until - ahead)

    def _count(self, budgets: Sequence[Budget], usages: Sequence[Usage]) -> None:
        for budget, usage in zip(budgets, usages, strict=True):
            usage.unanswered.append(_at_the_latest(budget, self.now))
            usage.paced_until = max(usage.paced_until, self.now) + slot_seconds([budget])
            stored.save(self._connection, usage)


def _head_start(budget: Budget) -> float:
    """How far a bucket's calls may run ahead of their even pace."""
    return (budget.burst - 1) * slot_seconds([budget])


def _typing_in(conversation: str) -> str:
    return f"typing in:{conversation}"


def _typing_pause(key: str) -> str:
    return f"typing paused:{key}"


def _at_the_latest(budget: Budget, taken_at: float) -> float:
    return taken_at + ARRIVAL_SECONDS + budget.seconds
