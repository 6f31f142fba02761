"""One call to a platform: what is asked, and what came of it."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

from taskcard.delivery.errors import PlatformError, Unavailable
from taskcard.delivery.transport import Budget, Call
from taskcard.store.outbox import OutboxItem

log = logging.getLogger(__name__)

T = TypeVar("T")

# Longer than any SDK's own timeout, so that it ends only a call that would never end.
CALL_SECONDS = 60.0


class Observer(Protocol):
    def card_lag(self, platform: str, seconds: float) -> None:
        """From a change to the answer of the call that showed it."""

    def platform_call(self, platform: str, call: str, result: str) -> None:
        """The result is "ok", an error's name such as "retry_after", or "error" for a fault in the adapter."""


@dataclass(frozen=True, slots=True)
class Request:
    """The call that an outbox item needs next."""

    call: Call
    send: Callable[[], Awaitable[str | None]]
    digest: str | None = None  # of the card's view
    nonce: str | None = None  # of the card's post
    is_repeat: bool = False  # an earlier post with that nonce may have arrived
    is_last: bool = False  # nothing follows it, unless more is asked for
    look_at: float | None = None  # or until then


@dataclass(frozen=True, slots=True)
class Job:
    """A request that has its budget and its lease."""

    item: OutboxItem  # as it was before the lease
    request: Request
    budgets: tuple[Budget, ...]
    holder: str
    taken_at: float


@dataclass(frozen=True, slots=True)
class Report:
    job: Job
    ended_at: float
    message_id: str | None = None
    error: Exception | None = None

    @property
    def is_unanswered(self) -> bool:
        """Then nobody knows whether the call took effect."""
        return is_unanswered(self.error)


def is_unanswered(error: BaseException | None) -> bool:
    return isinstance(error, Unavailable) or not isinstance(error, PlatformError | None)


class Caller:
    def __init__(self, platform: str, observer: Observer | None) -> None:
        self._platform, self._observer = platform, observer

    async def __call__(self, call: Call, send: Callable[[], Awaitable[T]]) -> T:
        try:
            result = await _in_time(send)
        except Exception as error:
            self._observe(call, _snake_case(type(error).__name__) if isinstance(error, PlatformError) else "error")
            raise
        self._observe(call, "ok")
        return result

    def log_failure(self, what: str, error: Exception) -> None:
        extra = {"platform": self._platform}
        if isinstance(error, PlatformError):
            log.warning("%s on %s failed: %s: %s", what, self._platform, type(error).__name__, error, extra=extra)
        else:
            log.error("%s on %s failed", what, self._platform, exc_info=error, extra=extra)

    def _observe(self, call: Call, result: str) -> None:
        if self._observer:
            self._observer.platform_call(self._platform, call.value, result)


async def _in_time(send: Callable[[], Awaitable[T]]) -> T:
    try:
        async with asyncio.timeout(CALL_SECONDS):
            return await send()
    except TimeoutError:
        raise Unavailable("no answer in time") from None


def _snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()
