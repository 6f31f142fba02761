"""Reaching Discord: requests of one attempt each, the login, and the gateway."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import aiohttp
import discord
import yarl
from cachetools import TLRUCache
from discord.gateway import DiscordWebSocket
from discord.http import Route

from taskcard.platform import PlatformError, RetryAfter, SetupError, TaskcardError, Unavailable
from taskcard_discord.errors import BAD_TOKEN, FINAL_CLOSES, out_of_reach, setup_failure, too_many

TIMEOUT_SECONDS = 15.0
LOGIN_SECONDS = 20.0
SERVERS_WAIT_SECONDS = 2.0  # with no more of its servers arriving for so long, a shard is ready
NETWORK_ERRORS = (aiohttp.ClientError, OSError)  # a timeout is an OSError too
INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True)
# Discord resets the token of a bot that logs in once too often, and other processes may be logging in too.
LOGINS_KEPT_IN_RESERVE = 20
_SPENT_ROUTES_KEPT = 10_000


class Rest:
    """Plain HTTP requests, with a discord.py client's token, connections and proxy.

    discord.py's own would sleep through a 429 and repeat a 5xx, unseen and without bound, and an edit that it held back
    could land on top of a newer one. Cancelling it in that sleep can block the client for good.
    """

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._spent_until: TLRUCache[str, float] = TLRUCache(_SPENT_ROUTES_KEPT, lambda _, until, now: until)

    async def request(
        self,
        route: Route,
        body: object = None,
        file: discord.File | None = None,
        query: Mapping[str, int] | None = None,
    ) -> Any:
        """Raises RetryAfter, Unavailable, or discord.HTTPException for any other refusal."""
        if self._client.user is None or self._client.is_closed():
            raise Unavailable("the Discord client is not logged in")
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                if self._client.http.connector:
                    content = {"data": _multipart(body, file)} if file else {"json": body}
                    return await self._send(route, content | {"params": query})
                # Logged in without a network: an emulator, such as simcord, has replaced the client's HTTP layer.
                return await self._client.http.request(route, files=[file] if file else None, json=body, params=query)
        except NETWORK_ERRORS as error:
            raise out_of_reach(error) from None

    async def _send(self, route: Route, content: dict[str, Any]) -> Any:
        http, bucket = self._client.http, f"{route.key} {route.major_parameters}"
        if until := self._spent_until.get(bucket):
            raise RetryAfter(until - time.monotonic())
        headers = {"Authorization": f"Bot {http.token}", "User-Agent": http.user_agent}
        traces = [http.http_trace] if http.http_trace else None
        async with (
            aiohttp.ClientSession(connector=http.connector, connector_owner=False, trace_configs=traces) as session,
            session.request(
                route.method, route.url, headers=headers, proxy=http.proxy, proxy_auth=http.proxy_auth, **content
            ) as response,
        ):
            answer = None
            with suppress(ValueError):
                answer = json.loads(await response.read())
        details = answer if isinstance(answer, dict) else {}
        if response.status == HTTPStatus.TOO_MANY_REQUESTS:
            raise too_many(details, response.headers)
        if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise Unavailable(f"Discord answered {response.status}")
        if response.headers.get("X-RateLimit-Remaining") == "0":
            self._spent_until[bucket] = time.monotonic() + float(response.headers.get("X-RateLimit-Reset-After", 0))
        if not response.ok:
            raise discord.HTTPException(response, details)
        if answer is None and response.status != HTTPStatus.NO_CONTENT:
            raise Unavailable("the answer was not Discord's")
        return answer


def _multipart(body: object, file: discord.File) -> aiohttp.FormData:
    form = aiohttp.FormData(quote_fields=False)  # Discord does not read "files%5B0%5D"
    form.add_field("payload_json", json.dumps(body))
    file.reset()
    form.add_field("files[0]", file.fp.read(), filename=file.filename)
    return form


@asynccontextmanager
async def plain_errors() -> AsyncIterator[None]:
    """Bounds a step of the set-up, and lets it raise only SetupError or a passing PlatformError."""
    try:
        async with asyncio.timeout(LOGIN_SECONDS):
            yield
    except discord.LoginFailure:
        raise SetupError(BAD_TOKEN) from None
    except discord.HTTPException as refusal:
        raise setup_failure(refusal.status, refusal.code) from None
    except (discord.RateLimited, *NETWORK_ERRORS) as error:
        raise out_of_reach(error) from None


async def log_in(client: discord.Client, token: str) -> None:
    """May be called again after a failure."""
    if not (token.isascii() and token.isprintable()):
        raise SetupError(BAD_TOKEN)
    try:
        async with plain_errors():
            await client.login(token)
    except BaseException:
        # Each attempt opens a session of its own, and closing one closes its connector.
        await client.http.close()
        client.http.connector = discord.utils.MISSING
        raise


@dataclass(frozen=True, slots=True)
class Terms:
    """What Discord says of its gateway at this moment."""

    url: str
    shards: int
    logins_left: int
    reset_seconds: float

    @classmethod
    async def ask(cls, client: discord.Client) -> "Terms":
        async with plain_errors():
            answer = await Rest(client).request(Route("GET", "/gateway/bot"))
        limit = answer["session_start_limit"]
        return cls(answer["url"], answer["shards"], limit["remaining"], limit["reset_after"] / 1000)

    def check(self) -> None:
        if self.logins_left <= LOGINS_KEPT_IN_RESERVE:
            raise Unavailable(
                f"the bot has {self.logins_left} of today's Discord logins left, "
                f"and waits about {self.reset_seconds / 60:.0f} min for more"
            )


class GatewayClient(discord.AutoShardedClient):
    """It resumes and reconnects by itself, but cannot be used again once closed."""

    def __init__(self, shard_ids: Sequence[int], shard_count: int) -> None:
        super().__init__(
            intents=INTENTS,
            shard_ids=list(shard_ids),
            shard_count=shard_count,
            max_messages=None,
            guild_ready_timeout=SERVERS_WAIT_SECONDS,
            allowed_mentions=discord.AllowedMentions.none(),
        )
        self._wanted = set(shard_ids)
        self._up: set[int] = set()
        self._halted: asyncio.Future[TaskcardError] = asyncio.get_running_loop().create_future()

    @property
    def is_listening(self) -> bool:
        return self._up == self._wanted and not self.is_closed()

    async def stay(self, url: str) -> None:
        """Until cancelled, or until it raises SetupError or Unavailable."""
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(url)  # discord.py has one for the process, and no setting
        # discord.py would meet a wrong address with a traceback every five seconds, for ever.
        async with plain_errors():
            await (await self.http.ws_connect(url)).close()
        connecting = asyncio.create_task(self.connect())
        try:
            await asyncio.wait(
                list[asyncio.Future[Any]]([connecting, self._halted]), return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            connecting.cancel()
            await self.close()  # in the midst of reconnecting, discord.py swallows the cancellation and carries on
            await asyncio.wait([connecting])
        if self._halted.done():
            raise self._halted.result()
        error = connecting.exception()
        code = error.code if isinstance(error, discord.ConnectionClosed) else None
        if code in FINAL_CLOSES:
            raise SetupError(FINAL_CLOSES[code])
        raise Unavailable(f"Discord's gateway closed ({code or type(error).__name__})")

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        """Also runs before the logins that discord.py makes by itself, when a session cannot be resumed."""
        await super().before_identify_hook(shard_id, initial=initial)
        try:
            if not initial:
                (await Terms.ask(self)).check()
        except (PlatformError, SetupError) as error:
            if not self._halted.done():
                self._halted.set_result(error)
            await asyncio.Future()  # `stay` cancels this; an exception would only be retried

    async def on_shard_connect(self, shard_id: int) -> None:
        self._up.add(shard_id)

    async def on_shard_resumed(self, shard_id: int) -> None:
        self._up.add(shard_id)

    async def on_shard_disconnect(self, shard_id: int) -> None:
        self._up.discard(shard_id)
