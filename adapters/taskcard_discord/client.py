"""Requests through a discord.py client, one attempt each.

discord.py sleeps through a 429 and repeats a 5xx, unseen and without bound, and an edit that it held back could land
on top of a newer one. Cancelling it in that sleep can block the client for good. Delivery does its own waiting, so
each request runs on a throwaway copy of the client's HTTP layer that never gets to see such an answer.
"""

import asyncio
import copy
import json
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any

import aiohttp
import discord
from discord.http import HTTPClient, Route

from taskcard.delivery.errors import RetryAfter, Unavailable
from taskcard_discord.errors import too_many

TIMEOUT_SECONDS = 15.0
NETWORK_ERRORS = (aiohttp.ClientError, OSError)  # a timeout is an OSError too
_SESSION = "_HTTPClient__session"


class Rest:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._spent_until: dict[str, float] = {}

    async def request(self, route: Route, body: object = None, file: tuple[str, str] | None = None) -> Any:
        """Raises RetryAfter, Unavailable, or discord.HTTPException for any other refusal."""
        bucket = f"{route.key} {route.major_parameters}"
        if (wait := self._spent_until.get(bucket, 0.0) - time.monotonic()) > 0:
            raise RetryAfter(wait)
        if self._client.user is None or self._client.is_closed():
            raise Unavailable("the Discord client is not logged in")
        http = _impatient(self._client.http, partial(self._note_spent, bucket))
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                if file:
                    text = {"name": "files[0]", "filename": file[0], "value": file[1].encode(errors="replace")}
                    return await http.request(route, form=[{"name": "payload_json", "value": json.dumps(body)}, text])
                return await (http.request(route) if body is None else http.request(route, json=body))
        except NETWORK_ERRORS as error:
            raise out_of_reach(error) from None

    def _note_spent(self, bucket: str, seconds: float) -> None:
        now = time.monotonic()
        self._spent_until = {key: until for key, until in self._spent_until.items() if until > now}
        self._spent_until[bucket] = now + seconds


def out_of_reach(error: BaseException) -> Unavailable:
    # The error's own text may hold a URL, and some of Discord's hold a token.
    return Unavailable(f"Discord is out of reach ({type(error).__name__})")


def _impatient(original: HTTPClient, on_spent: Callable[[float], None]) -> HTTPClient:
    http = copy.copy(original)
    http._buckets, http._bucket_hashes = {}, {}
    http.max_ratelimit_timeout = sys.float_info.min  # or it sleeps after the call that empties a bucket
    setattr(http, _SESSION, _WatchedSession(getattr(original, _SESSION), on_spent))
    return http


@dataclass(frozen=True, slots=True)
class _WatchedSession:
    session: aiohttp.ClientSession
    on_spent: Callable[[float], None]

    @asynccontextmanager
    async def request(self, method: str, url: str, **options: Any) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            async with self.session.request(method, url, **options) as response:
                await self._inspect(response)
                yield response
        except NETWORK_ERRORS as error:
            raise out_of_reach(error) from None

    async def _inspect(self, response: aiohttp.ClientResponse) -> None:
        if response.status == HTTPStatus.TOO_MANY_REQUESTS:
            body = {}
            with suppress(ValueError):
                body = json.loads(await response.read())
            raise too_many(body if isinstance(body, dict) else {}, response.headers)
        if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise Unavailable(f"Discord answered {response.status}")
        if response.headers.get("X-RateLimit-Remaining") == "0":
            self.on_spent(float(response.headers.get("X-RateLimit-Reset-After", 0)))
