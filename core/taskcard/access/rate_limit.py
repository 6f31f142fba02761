"""Keeping one user from crowding out the rest."""

from collections import OrderedDict, deque

USERS_REMEMBERED = 10_000


class RateLimit:
    """At most `count` events for each key in any `seconds`, in this process and in bounded memory."""

    def __init__(self, count: int, seconds: float = 60.0) -> None:
        self.count = count
        self._seconds = seconds
        self._recent: OrderedDict[str, deque[float]] = OrderedDict()

    def admits(self, key: str, now: float) -> bool:
        times = self._recent.setdefault(key, deque(maxlen=self.count))
        self._recent.move_to_end(key)
        if len(self._recent) > USERS_REMEMBERED:
            self._recent.popitem(last=False)
        if len(times) == self.count and now - times[0] < self._seconds:
            return False
        times.append(now)
        return True
