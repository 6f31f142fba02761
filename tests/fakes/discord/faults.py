"""Failures to order, and rate limits. A route is a name in `rest.ROUTES`, or "*"; `times=None` lasts until cleared."""

import asyncio
import math
import time
from dataclasses import dataclass, field
from http.client import responses

from .rest import INTERACTION_ROUTES, check_route_name


@dataclass(eq=False)
class Fault:
    route: str
    channel_id: int | None
    times: int | None
    refusal: tuple | None = None  # Status, body and headers, sent in place of doing the work.
    loses_answer: bool = False
    stalls: bool = False
    hits: int = 0
    cleared: asyncio.Event = field(default_factory=asyncio.Event, repr=False)

    def clear(self):
        """End the fault, and let stalled answers go."""
        self.cleared.set()

    def applies(self, call):
        spent = self.cleared.is_set() or self.hits == self.times
        return not spent and self.route in ("*", call.route) and self.channel_id in (None, call.channel_id)


def _too_many(retry_after, scope, code=0):
    body = {"message": "You are being rate limited.", "retry_after": retry_after, "global": scope == "global"}
    headers = {"Retry-After": str(math.ceil(retry_after)), "X-RateLimit-Scope": scope}
    if scope == "global":
        headers["X-RateLimit-Global"] = "true"
    return 429, body | ({"code": code} if code else {}), headers


class Faults:
    def __init__(self):
        self._faults = []
        self._limits = None
        self._windows = {}

    def fail(self, route, status, code=0, *, times=1, channel=None):
        """Refuse with an error, such as 403 and 50013. discord.py itself retries 500, 502 and 504, but not 503."""
        body = {"code": code, "message": responses.get(status, "Error")}
        return self._add(route, channel, times, refusal=(status, body, {}))

    def rate_limit(self, route, retry_after=0.05, *, is_global=False, code=0, times=1, channel=None):
        """Refuse with a 429; `code=30046` is the cap on edits to old messages."""
        scope = "global" if is_global else "shared" if code else "user"
        return self._add(route, channel, times, refusal=_too_many(retry_after, scope, code))

    def lose_answer(self, route, *, times=1, channel=None):
        """Do the work, then cut the connection. aiohttp may repeat a GET, PUT or DELETE once by itself."""
        return self._add(route, channel, times, loses_answer=True)

    def stall(self, route, *, times=1, channel=None):
        """Do the work, then hold the answer until the fault is cleared: the moment for a timeout or a kill."""
        return self._add(route, channel, times, stalls=True)

    def enforce_limits(self, limit=5, per=5.0, global_per_second=50):
        """From now on allow `limit` calls in `per` seconds to each route and channel, and say so in headers."""
        self._limits = limit, per, global_per_second

    def clear(self):
        for fault in self._faults:
            fault.clear()

    def _add(self, route, channel, times, **effect):
        check_route_name(route)
        self._faults.append(Fault(route, channel and channel.id, times, **effect))
        return self._faults[-1]

    def take(self, call):
        """Return the oldest fault that applies to this call, using up one of its times."""
        fault = next((fault for fault in self._faults if fault.applies(call)), None)
        if fault:
            fault.hits += 1
        return fault

    def limiter(self, call):
        """Count a call against the enforced limits; return a refusal or None, and the headers that announce them."""
        if self._limits is None or call.route in INTERACTION_ROUTES:
            return None, {}
        limit, per, global_limit = self._limits
        used, wait = self._count("global", call.time, 1)
        if used > global_limit:
            return _too_many(wait, "global"), {}
        used, wait = self._count((call.route, call.channel_id), call.time, per)
        headers = {
            "X-RateLimit-Bucket": call.route,
            "X-RateLimit-Limit": str(limit),
            "X-RateLimit-Remaining": str(max(limit - used, 0)),
            "X-RateLimit-Reset": f"{time.time() + wait:.3f}",
            "X-RateLimit-Reset-After": f"{wait:.3f}",
        }
        return _too_many(wait, "user") if used > limit else None, headers

    def _count(self, key, now, length):
        used, ends = self._windows.get(key, (0, now))
        if now >= ends:
            used, ends = 0, now + length
        self._windows[key] = used + 1, ends
        return used + 1, math.ceil((ends - now) * 1000) / 1000
