"""The clock that waits are measured on, and how long to wait after a failure."""

import random
import time
from collections.abc import Callable

LONGEST_PAUSE_SECONDS = 60.0
# A new message whose answer was lost may have arrived, so it is repeated less eagerly, and not for ever.
LONGEST_SEND_PAUSE_SECONDS = 300.0
MOST_SENDS = 8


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
    """Jittered, so that cards which failed together do not come back together."""
    factor, longest = (3.0, LONGEST_SEND_PAUSE_SECONDS) if new_message else (2.0, LONGEST_PAUSE_SECONDS)
    return min(longest, factor ** min(failures - 1, 10)) * random.uniform(0.75, 1.25)
