"""Failures on demand, and Telegram's flood control."""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass, field
from http import HTTPStatus

from .errors import ApiError, Violation, too_many_requests


@dataclass
class Fault:
    method: str
    chat: object
    times: float  # how many more calls it will strike
    error: ApiError | None = None
    drop: bool = False
    gate: asyncio.Event | None = None
    hits: int = field(default=0, init=False)

    def end(self):
        """Strike no more calls, and let held answers go."""
        self.times = 0
        if self.gate:
            self.gate.set()


class Faults:
    """Each fault strikes the next `times` calls (math.inf: until `.end()`) of a method, or of any with "*"."""

    def __init__(self):
        self._planned = []

    def fail(self, method, code=500, description=None, *, times=1, chat=None, **parameters):
        error = ApiError(code, description or HTTPStatus(code).phrase, **parameters)
        return self._plan(Fault(method, chat, times, error))

    def flood(self, method, retry_after=1, *, times=1, chat=None):
        return self._plan(Fault(method, chat, times, too_many_requests(retry_after)))

    def drop_answer(self, method, *, times=1, chat=None):
        """Carry the call out, then close the connection without a word."""
        return self._plan(Fault(method, chat, times, drop=True))

    def hold_answer(self, method, *, times=1, chat=None):
        """Carry the call out, but answer only at `.end()`: the moment to kill a process."""
        return self._plan(Fault(method, chat, times, gate=asyncio.Event()))

    def clear(self):
        while self._planned:
            self._planned.pop().end()

    def take(self, method, chat_id):
        for fault in self._planned:
            if (
                fault.times
                and fault.method in {method, "*"}
                and getattr(fault.chat, "id", fault.chat) in {None, chat_id}
            ):
                fault.times -= 1
                fault.hits += 1
                return fault
        return None

    def _plan(self, fault):
        self._planned.append(fault)
        return fault


@dataclass
class RateLimits:
    """Sliding windows of (calls, seconds), which sends and edits share. Going over one is a violation.

    Typing counts towards a group's limit, as third parties report.
    """

    chat: tuple = (3, 3.0)  # about one a second, with room for a short burst
    group: tuple = (20, 60.0)
    overall: tuple = (30, 1.0)

    def __post_init__(self):
        self._spent = defaultdict(list)

    def spend(self, chat_id, now, typing=False):
        windows = [] if typing else [(None, self.overall), (("chat", chat_id), self.chat)]
        if str(chat_id).startswith("-"):
            windows.append((("group", chat_id), self.group))
        wait = max(
            (
                self._spent[key][-calls] + seconds - now
                for key, (calls, seconds) in windows
                if len(self._spent[key]) >= calls
            ),
            default=0,
        )
        if wait > 0:
            raise too_many_requests(math.ceil(wait), Violation)
        for key, _ in windows:
            self._spent[key].append(now)
