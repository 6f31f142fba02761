"""The server's own Discord bot."""

import logging
from collections.abc import Sequence

import discord
from discord.http import Route

from taskcard.platform import Exclusive, Finding, Intake, RetryAfter
from taskcard_discord import doctor, incoming
from taskcard_discord.catch_up import CatchUp
from taskcard_discord.client import GatewayClient, Rest, Terms, log_in
from taskcard_discord.handlers import Handlers
from taskcard_discord.render import PANEL_LIMITS
from taskcard_discord.transport import DiscordTransport

log = logging.getLogger(__name__)

# Discord allows 1,000 logins a day over all shards. This makes 864.
LOGIN_GAP_SECONDS = 100.0


class DiscordConnection:
    """Every process sends, through a client that never connects. The one that listens has a second, on the gateway."""

    panel_limits = PANEL_LIMITS

    def __init__(
        self,
        token: str,
        *,
        api_url: str | None = None,
        gateway_url: str | None = None,
        shard_ids: Sequence[int] | None = None,
        shard_count: int | None = None,
    ) -> None:
        self._token = token.strip().removeprefix("Bot ").strip()
        self._api_url = api_url
        self._gateway_url = gateway_url
        self._shard_ids = sorted(set(shard_ids or range(shard_count or 0)))
        self._shard_count = shard_count
        # discord.py would warn at every start that it lacks the libraries for voice.
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        self._sender = discord.Client(intents=discord.Intents(guilds=True))
        self._listener: GatewayClient | None = None
        self._catch_up: CatchUp | None = None
        self._intake: Intake | None = None
        self.transport = DiscordTransport(self._sender)

    @property
    def exclusive(self) -> Exclusive:
        count = self._shard_count or 1
        shards = f":{','.join(map(str, self._shard_ids))}/{count}" if len(self._shard_ids) not in (0, count) else ""
        return Exclusive(f"discord:gateway{shards}", LOGIN_GAP_SECONDS * count)

    @property
    def is_listening(self) -> bool:
        return self._listener is not None and self._listener.is_listening

    async def open(self, intake: Intake) -> None:
        await self._log_in()
        await self._register_command(intake)
        self._intake = intake

    async def listen(self) -> None:
        assert self._intake, "open() comes first"
        terms = await Terms.ask(self._sender)
        terms.check()
        count = self._shard_count or terms.shards
        async with GatewayClient(self._shard_ids or range(count), count) as client:
            await log_in(client, self._token)
            self._listener = client
            # It reads through the sender, which stays open while the last events are handled.
            self._catch_up = catch_up = CatchUp(client, Rest(self._sender), self._intake, self.exclusive.lease)
            async with (
                catch_up.running(),
                Handlers(client, self._intake, self.transport, catch_up=catch_up).installed(),
            ):
                await client.stay(self._gateway_url or terms.url)

    async def close(self) -> None:
        await self._sender.close()

    async def examine(self) -> list[Finding]:
        await self._log_in()
        terms = await Terms.ask(self._sender)
        assert self._sender.application
        return doctor.findings(str(self._sender.user), self._sender.application, terms, self._shard_count)

    async def _log_in(self) -> None:
        if self._api_url:
            Route.BASE = self._api_url.rstrip("/")  # discord.py has one for the whole process
        if self._sender.application is None:
            await log_in(self._sender, self._token)

    async def _register_command(self, intake: Intake) -> None:
        """An upsert by name, which leaves the application's other commands as they are."""
        route = Route("POST", "/applications/{application_id}/commands", application_id=self._sender.application_id)
        try:
            await Rest(self._sender).request(route, incoming.command_definition(intake))
        except (discord.HTTPException, RetryAfter) as refusal:
            log.warning("Discord did not take the %s command, which stays as it was: %s", intake.command_name, refusal)
