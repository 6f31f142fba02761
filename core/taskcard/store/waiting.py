"""The calls that wait for the store, and which of them is next."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection

# A person's call passes those that came up to this much earlier. Without a bound, a crowd could starve the leases.
HEAD_START_SECONDS = 2.0

_for_person = ContextVar("for_person", default=False)


@contextmanager
def for_a_person() -> Iterator[None]:
    """The block's calls go ahead of agents' and delivery's, so that a busy server still hears Hold and Stop at once."""
    token = _for_person.set(True)
    try:
        yield
    finally:
        _for_person.reset(token)


@dataclass(slots=True)
class Call:
    work: Callable[[Connection], Any]
    sqlite_begin: str | None
    then: Callable[[], None] | None
    future: "asyncio.Future[Any]"
    called_at: float = field(default_factory=time.monotonic)
    is_for_person: bool = field(default_factory=_for_person.get)
    alone: bool = False
    result: Any = None
    error: BaseException | None = None

    @property
    def is_wanted(self) -> bool:
        return self.then is not None or not self.future.cancelled()

    @property
    def place(self) -> float:
        return self.called_at - HEAD_START_SECONDS if self.is_for_person else self.called_at

    def answer(self) -> None:
        if self.future.cancelled():
            pass
        elif self.error is None:
            self.future.set_result(self.result)
        else:  # a future cannot hold StopIteration, and its caller would wait for ever
            self.future.set_exception(RuntimeError(self.error) if isinstance(self.error, StopIteration) else self.error)


class WaitingCalls:
    """For any thread."""

    def __init__(self) -> None:
        self._people, self._others, self._lock = deque[Call](), deque[Call](), threading.Lock()

    def add(self, call: Call) -> None:
        self._queue_of(call).append(call)

    def put_back(self, calls: Sequence[Call]) -> None:
        with self._lock:
            for call in reversed(calls):
                self._queue_of(call).appendleft(call)

    def take(self, if_it: Callable[[Call], bool] = lambda _: True) -> Call | None:
        with self._lock:
            people, others = self._people, self._others
            queue = people if people and not (others and others[0].place < people[0].place) else others
            return queue.popleft() if queue and if_it(queue[0]) else None

    def _queue_of(self, call: Call) -> deque[Call]:
        return self._people if call.is_for_person else self._others
