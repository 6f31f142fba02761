"""The clock that waits are measured on, and how long to wait after a failure."""

import random
import time
from collections.abc import Callable

LONGEST_PAUSE_SECONDS = 60.0
# A new message whose answer was lost may have arrived, so it is repeated less eagerly, and not for ever.
LONGEST_SEND_PAUSE_SECONDS = 300.0
MOST_SENDS = 8
LONGEST_REPLY_PAUSE_SECONDS = 3600.0


class RunningClock:
    """The lists' clock, except that it runs on while that one is held still: a platform's time passes regardless."""

    def __init__(self, now: Callable[[], float], monotonic: Callable[[], float] = time.monotonic) -> None:
        self._now, self._monotonic = now, monotonic
        self._last = (0.0, 0.0)  # a reading, and when it was first seen

    def __call__(self) -> float:
        now, (reading, since) = self._now(), self._last
        if now == reading:
            return now + (self._monotonic() - since)
        self._last = (now, self._monotonic())
        return now


def pause_after(failures: int, *, new_message: bool = False) -> float:
    factor, longest = (3.0, LONGEST_SEND_PAUSE_SECONDS) if new_message else (2.0, LONGEST_PAUSE_SECONDS)
    return _jittered(failures, factor, longest)


def reply_pause_after(failures: int) -> float:
    return min(_jittered(failures, 3.0, LONGEST_REPLY_PAUSE_SECONDS), LONGEST_REPLY_PAUSE_SECONDS)


def _jittered(failures: int, factor: float, longest: float) -> float:
    """So that calls which failed together do not come back together."""
    return min(longest, factor ** min(failures - 1, 10)) * random.uniform(0.75, 1.25)
