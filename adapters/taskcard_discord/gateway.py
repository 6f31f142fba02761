"""One stay on Discord's gateway, which never uses up the day's logins."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route

from taskcard.delivery.errors import PlatformError, Unavailable
from taskcard.errors import SetupError, TaskcardError
from taskcard_discord.client import Rest
from taskcard_discord.login import BAD_TOKEN, plain_errors

INTENTS = discord.Intents(guilds=True, guild_messages=True, dm_messages=True)
# Discord resets the token of a bot that logs in once too often, and other processes may be logging in too.
LOGINS_KEPT_IN_RESERVE = 20
_BAD_SHARDS = "Discord refuses these shards. Check TASKCARD_DISCORD_SHARD_COUNT, or leave it unset."
_FINAL_CLOSES = {4004: BAD_TOKEN, 4010: _BAD_SHARDS, 4011: _BAD_SHARDS}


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
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(url)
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
        if code in _FINAL_CLOSES:
            raise SetupError(_FINAL_CLOSES[code])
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
