"""Requests to the homeserver through matrix-nio, with its refusals as the core's errors."""

import asyncio
import json
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlencode

import nio
from aiohttp import ClientError

from taskcard.platform import ChatGone, MessageGone, NotAllowed, Rejected, RetryAfter, SetupError, Unavailable
from taskcard_matrix.events import Event, Json, read_event

NEW_TOKEN = "Log the bot in anew with `taskcard init`, which sets MATRIX_ACCESS_TOKEN."
_REFUSALS: dict[str, type[Exception]] = {"M_FORBIDDEN": NotAllowed, "M_NOT_FOUND": MessageGone}


class BadToken(Unavailable, SetupError):
    """It ends listening, and what waits to be sent is kept for a new token."""


class Client:
    def __init__(self, sdk: nio.AsyncClient) -> None:
        self.sdk, self.me = sdk, str(sdk.user_id)
        self.synced = asyncio.Event()  # until then nobody knows which rooms are encrypted
        self._sending: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def request(self, method: str, *path: str, body: Json | None = None, **query: object) -> Json:
        """For what nio has no method for, or reads wrongly. `path` begins with the API's version."""
        async with self.response(method, path, query, None if body is None else json.dumps(body)) as response:
            return dict(await response.json())

    @asynccontextmanager
    async def response(self, method: str, path: Sequence[str], query: Json, body: str | None) -> AsyncIterator[Any]:
        url = f"/_matrix/client/{'/'.join(quote(part, safe='') for part in path)}?{urlencode(query)}"
        headers = {"Authorization": f"Bearer {self.sdk.access_token}", "Content-Type": "application/json"}
        with _reachable():
            async with await self.sdk.send(method, url, body, headers) as response:
                if not response.ok:
                    refusal = await response.json() if response.content_type == "application/json" else {}
                    raise _error(response.status, refusal.get("errcode"), refusal.get("retry_after_ms"))
                yield response

    async def call(self, request: Awaitable[Any]) -> Any:
        """One of nio's own methods, which return their errors."""
        with _reachable():
            result = await request
        response = result[0] if isinstance(result, tuple) else result
        if isinstance(response, nio.ErrorResponse):
            status = getattr(response.transport_response, "status", 0)
            raise _error(status, response.status_code, response.retry_after_ms)
        return result

    async def room(self, room_id: str) -> nio.MatrixRoom:
        await self.synced.wait()
        if room_id not in self.sdk.rooms:
            raise ChatGone("the bot is not in that room")
        return self.sdk.rooms[room_id]

    async def send(self, room_id: str, content: Json, nonce: str | None = None, kind: str = "m.room.message") -> str:
        """Encrypted if the room is, for every device of its members: a bot has nobody to verify them with."""
        if (await self.room(room_id)).encrypted and not self.sdk.olm:
            raise ChatGone("the room is encrypted, and this client has no keys")
        async with self._sending[room_id]:
            try:
                if self.sdk.should_query_keys:
                    await self.call(self.sdk.keys_query())
                sent = await self.call(self.sdk.room_send(room_id, kind, content, nonce, True))
            except BaseException as error:
                # nio leaves this behind when claiming keys fails, and every later message would wait for it.
                if sharing := self.sdk.sharing_session.pop(room_id, None):
                    sharing.set()
                if isinstance(error, NotAllowed):  # muted, or no longer there
                    raise ChatGone(str(error)) from None
                if "M_DUPLICATE_ANNOTATION" in str(error):  # the reaction is there already
                    return ""
                raise
        return str(sent.event_id)

    async def event(self, room_id: str, event_id: str) -> Event | None:
        return self.read(room_id, await self.request("GET", "v3", "rooms", room_id, "event", event_id))

    def read(self, room_id: str, raw: Json) -> Event | None:
        """Decrypted where we have the key."""
        if raw.get("type") == "m.room.encrypted" and self.sdk.olm:
            with suppress(nio.EncryptionError):
                if isinstance(encrypted := nio.Event.parse_event({**raw, "room_id": room_id}), nio.MegolmEvent):
                    encrypted.room_id = room_id
                    raw = {**raw, **self.sdk.decrypt_event(encrypted).source, "unsigned": raw.get("unsigned")}
        return read_event(raw)


@contextmanager
def _reachable() -> Iterator[None]:
    try:
        yield
    except (ClientError, TimeoutError, json.JSONDecodeError, nio.GroupEncryptionError, nio.MembersSyncError) as error:
        raise Unavailable(type(error).__name__) from None


def _error(status: int, code: object, retry_after_ms: int | None) -> Exception:
    if status == 429:
        return RetryAfter((retry_after_ms or 5000) / 1000)
    if status == 401:
        return BadToken(f"The homeserver does not accept MATRIX_ACCESS_TOKEN. {NEW_TOKEN}")
    # Without a code of Matrix's, it comes from a proxy.
    is_refusal = 400 <= status < 500 and code not in (None, "M_UNRECOGNIZED")
    return (_REFUSALS.get(str(code), Rejected) if is_refusal else Unavailable)(f"{status} {code}")
