"""Injected failures and Slack's rate limits."""

import asyncio
import math
from collections import defaultdict
from dataclasses import dataclass

from .model import SlackError, Violation

# (calls, seconds) for the workspace; chat.postMessage counts per channel, at one a second with a short burst.
RATE_LIMITS = {
    "chat.postMessage": (3, 3),
    **dict.fromkeys(["pins.add", "pins.remove"], (20, 60)),
    **dict.fromkeys(["chat.update", "chat.delete", "conversations.open", "conversations.info"], (50, 60)),
    "conversations.replies": (50, 60),
    **dict.fromkeys(["files.info", "conversations.members"], (100, 60)),
    **dict.fromkeys(["chat.postEphemeral", "users.info", "views.open", "views.update", "views.push"], (100, 60)),
}


@dataclass
class Fault:
    """Set `times` to 0 to end it early."""

    method: str
    channel: str | None
    times: float
    error: str | None = None
    status: int | None = None
    retry_after: int | None = None
    drop: bool = False
    gate: asyncio.Event | None = None

    def matches(self, call):
        return self.times > 0 and self.method in (call.method, "*") and self.channel in (None, call.args.get("channel"))

    async def strike(self):
        self.times -= 1
        if self.gate:
            await self.gate.wait()
        if self.retry_after is not None or self.status == 429:
            wait = 1 if self.retry_after is None else self.retry_after
            raise SlackError("ratelimited", status=429, headers={"Retry-After": str(wait)})
        if self.error or self.status:
            raise SlackError(self.error or f"http_{self.status}", status=self.status or 200)


class RateLimiter:
    def __init__(self, limits):
        self._limits = RATE_LIMITS if limits is True else limits or {}
        self._times = defaultdict(list)

    def admit(self, call):
        if call.method not in self._limits:
            return
        most, seconds = self._limits[call.method]
        times = self._times[call.method, call.args.get("channel") if call.method == "chat.postMessage" else None]
        times[:] = [at for at in times if at + seconds > call.at]
        if len(times) >= most:
            headers = {"Retry-After": str(math.ceil(times[0] + seconds - call.at))}
            raise Violation("ratelimited", f"over {most} calls in {seconds} s", status=429, headers=headers)
        times.append(call.at)
