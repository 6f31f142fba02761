"""Keeping one user from crowding out the rest."""

from collections import deque

from cachetools import LRUCache

USERS_REMEMBERED = 10_000


class RateLimit:
    """At most `count` events for each key in any `seconds`, in this process and in bounded memory."""

    def __init__(self, count: int, seconds: float = 60.0) -> None:
        self.count = count
        self._seconds = seconds
        self._recent = LRUCache[str, deque[float]](USERS_REMEMBERED)

    def admits(self, key: str, now: float) -> bool:
        times = self._recent.setdefault(key, deque(maxlen=self.count))
        if times and (step_back := times[-1] - now) > 0:
            times = self._recent[key] = deque((time - step_back for time in times), self.count)
        if len(times) == self.count and now - times[0] < self._seconds:
            return False
        times.append(now)
        return True

    def give_back(self, key: str) -> None:
        """The latest event that was admitted does not count after all."""
        if times := self._recent.get(key):
            times.pop()
