"""One shard's reading of the messages that it missed."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import discord
from discord.http import Route

from taskcard.platform import (
    Call,
    Intake,
    PlatformError,
    RetryAfter,
    Unavailable,
)
from taskcard_discord import incoming
from taskcard_discord.addresses import is_snowflake, written_at
from taskcard_discord.client import GatewayClient, Rest
from taskcard_discord.errors import meaning
from taskcard_discord.reading import PAGE, MessageReader
from taskcard_discord.unlisted import ServerChannel, UnlistedPlaces

log = logging.getLogger(__name__)

CONVERSATIONS_A_SHARD = 200
UNLISTED_A_SHARD = 200
# A bot cannot list its direct messages, only open them, and Discord may block one that opens many.
DIRECT_CHATS_OPENED = 10
PAGES = 3
RETRY_PAUSES = (1.0, 2.0, 4.0)
_READERS = 2  # so few that cards keep most of the bot's 45 calls a second


class Replay:
    """What one shard missed. Each person's messages are taken in that person's queue, so they hold up nobody else."""

    def __init__(
        self,
        client: GatewayClient,
        rest: Rest,
        intake: Intake,
        shard: int,
        position: float,
        heard_until: float,
        handled: deque[str],
    ) -> None:
        self._client, self._rest, self._intake, self._shard = client, rest, intake, shard
        self._reader = MessageReader(client, intake)
        self._handled = handled
        self._since = intake.missed.earliest(position)
        self._heard_until = heard_until
        self._chosen: list[int] = []
        self._has_chosen = asyncio.Event()
        self._unlisted: list[int] = []
        self._places, self._is_ready = UnlistedPlaces(client, intake, self._since), False
        self._readings: dict[int, asyncio.Task[None]] = {}
        self._missed: dict[tuple[int, int], deque[discord.Message]] = defaultdict(deque)  # by channel and author
        self._takings: list[asyncio.Task[None]] = []
        self._members: dict[tuple[int, int], discord.Member] = {}

    async def run(self) -> None:
        # Roles and channels are known only once the shard's servers have arrived.
        ready = self._client.wait_for("shard_ready", check=lambda shard: shard == self._shard)
        await asyncio.gather(ready, self._choose())
        # Anew, since the ids of servers that had not arrived were taken for users'.
        self._places, self._is_ready = UnlistedPlaces(self._client, self._intake, self._since), True
        self._add_unlisted(self._places.written_in(self._shard))
        await self._read_all(self._chosen)
        if self._shard == 0:
            await self._read_direct_chats(self._places.users)
        await self._read_all(self._unlisted)
        await all_finished(self._takings)

    async def take_earlier(self, live: discord.Message) -> None:
        """Its conversation is read at once, out of turn."""
        await self._has_chosen.wait()
        channel = live.channel
        if not self._is_ready and isinstance(channel, ServerChannel) and self._places.is_worth_reading(channel):
            self._add_unlisted([channel.id])  # the live message now hides whether any came before it
        is_named = live.guild is None and str(live.author.id) in self._intake.missed.allowed_ids()
        if is_named or channel.id in self._chosen or channel.id in self._unlisted:
            await all_finished([self._reading(channel.id)])
            await self._take(channel.id, live.author.id, until=live.id)

    def _add_unlisted(self, channel_ids: list[int]) -> None:
        known = {*self._chosen, *self._unlisted}
        self._unlisted += [each for each in channel_ids if each not in known]
        if self._is_ready and len(self._unlisted) > UNLISTED_A_SHARD:
            log.info("Missed messages are read in %d of %d other channels.", UNLISTED_A_SHARD, len(self._unlisted))
        del self._unlisted[UNLISTED_A_SHARD:]

    async def _read_all(self, channel_ids: list[int]) -> None:
        waiting = iter(channel_ids)

        async def read_some() -> None:
            for channel_id in waiting:
                await all_finished([self._reading(channel_id)])

        await asyncio.gather(*(read_some() for _ in range(_READERS)))

    async def _read_direct_chats(self, users: frozenset[str]) -> None:
        """Opening one sends nothing, and gives the one that exists."""
        if len(users) > DIRECT_CHATS_OPENED:
            log.info("Over %d users are allowed by name, so no direct message is opened.", DIRECT_CHATS_OPENED)
            return
        for user in sorted(users):
            try:
                chat = await self._ask(int(user), Route("POST", "/users/@me/channels"), {"recipient_id": user})
            except PlatformError as error:
                log.info("Missed direct messages of %s, which may be no user, were not read: %s", user, error)
                continue
            if written_at(int(chat.get("last_message_id") or 0)) >= self._since:
                await all_finished([self._reading(int(chat["id"]))])

    async def _choose(self) -> None:
        try:
            found = await self._intake.missed.conversations(self._since)
            servers = {str(guild.id) for guild in self._client.guilds if guild.shard_id == self._shard}
            ours = [
                each
                for each in found
                if is_snowflake(each.key)
                and (self._shard == 0 if each.is_direct else not each.groups or each.groups & servers)
            ]
            if len(ours) > CONVERSATIONS_A_SHARD:
                log.info("Missed messages are read in %d of %d conversations.", CONVERSATIONS_A_SHARD, len(ours))
            self._chosen = [int(each.key) for each in ours[:CONVERSATIONS_A_SHARD]]
        finally:
            self._has_chosen.set()

    def _reading(self, channel_id: int) -> asyncio.Task[None]:
        if channel_id not in self._readings:
            self._readings[channel_id] = self._intake.start(self._read(channel_id))
        return self._readings[channel_id]

    async def _read(self, channel_id: int) -> None:
        found: list[discord.Message] = []
        try:
            if channel := await self._channel(channel_id):
                async for message in self._newest_first(channel):
                    found += [message] if self._may_be_ours(message) else []
        except PlatformError as error:
            log.warning("Missed messages in %s could not be read: %s", channel_id, error)
        for message in reversed(found):
            self._missed[channel_id, message.author.id].append(message)
        for author in dict.fromkeys(message.author.id for message in reversed(found)):
            self._takings.append(self._intake.start(self._take(channel_id, author), after=str(author)))

    async def _channel(self, channel_id: int) -> Any:
        """None if it is another shard's, or holds no messages."""
        client, state = self._client, self._client._connection
        channel: Any = client.get_channel(channel_id)
        if channel is None:  # the gateway tells of neither direct messages nor archived threads
            data = await self._ask(channel_id, Route("GET", "/channels/{channel_id}", channel_id=channel_id))
            if data["type"] == discord.ChannelType.private.value and client.user:
                channel = discord.DMChannel(me=client.user, state=state, data=data)
            elif "thread_metadata" in data and (guild := client.get_guild(int(data["guild_id"]))):
                channel = discord.Thread(guild=guild, state=state, data=data)
        if not isinstance(channel, discord.abc.Messageable):
            return None
        guild = getattr(channel, "guild", None)
        if guild and guild.unavailable:
            raise Unavailable("its server is unavailable")  # and without its roles, a denied one would go unseen
        return channel if (guild.shard_id if guild else 0) == self._shard else None

    async def _newest_first(self, channel: Any) -> AsyncIterator[discord.Message]:
        """Without Read Message History, Discord answers with no messages."""
        if (last := getattr(channel, "last_message_id", None)) and written_at(last) < self._since:
            return
        route, query = Route("GET", "/channels/{channel_id}/messages", channel_id=channel.id), {"limit": PAGE}
        for _ in range(PAGES):
            page = await self._ask(channel.id, route, None, **query)
            for data in page:
                if written_at(int(data["id"])) < self._since:
                    return
                yield discord.Message(state=self._client._connection, channel=channel, data=data)
            if len(page) < PAGE:
                return
            query["before"] = int(page[-1]["id"])
        log.warning("Only the newest %d missed messages in %s were read.", PAGES * PAGE, channel.id)

    def _may_be_ours(self, message: discord.Message) -> bool:
        if message.edited_at and written_at(message.id) < self._heard_until:
            return False  # it was heard as first written, and an edit starts nothing
        return incoming.is_for_bot(message, self._client) or incoming.may_be_answer(message, self._client)

    async def _take(self, channel_id: int, author: int, until: int | None = None) -> None:
        missed = self._missed[channel_id, author]
        while missed and (until is None or missed[0].id <= until):
            if (message := missed.popleft()).id != until:
                try:
                    await self._pass_on(message)
                except PlatformError as error:
                    log.warning("The missed message %s in %s was not taken: %s", message.id, channel_id, error)
                except Exception:
                    log.exception("The missed message %s in %s could not be read", message.id, channel_id)

    async def _pass_on(self, message: discord.Message) -> None:
        intake, is_addressed = self._intake, incoming.is_for_bot(message, self._client)
        where = str(message.author.id), str(message.channel.id)
        if not (is_addressed or await intake.awaits_answer(*where, written_at=written_at(message.id))):
            return
        if await intake.missed.was_seen(str(message.id)):
            return
        if message.guild:
            message.author = await self._member(message.guild, message.author.id)
        await intake.message(await self._reader.read(message, is_addressed=is_addressed))
        self._handled.append(str(message.id))

    async def _member(self, guild: discord.Guild, user_id: int) -> discord.Member:
        """Unlike an event, a fetched message lacks its author's roles, which admit, deny and let them moderate."""
        if (guild.id, user_id) not in self._members:
            route = Route("GET", "/guilds/{guild_id}/members/{user_id}", guild_id=guild.id, user_id=user_id)
            data = await self._ask(guild.id, route)
            self._members[guild.id, user_id] = discord.Member(data=data, guild=guild, state=self._client._connection)
        return self._members[guild.id, user_id]

    async def _ask(self, bucket: int, route: Route, body: object = None, **query: int) -> Any:
        async def send() -> Any:
            try:
                return await self._rest.request(route, body, query=query)
            except discord.HTTPException as refusal:
                raise meaning(Call.READ, refusal.status, refusal.code) from None

        for pause in RETRY_PAUSES:
            with suppress(Unavailable, RetryAfter):
                return await self._intake.spend(Call.READ, str(bucket), send)
            await asyncio.sleep(pause)
        return await self._intake.spend(Call.READ, str(bucket), send)


async def all_finished(tasks: list[asyncio.Task[None]]) -> None:
    """The intake logs a task's failure. One that it cancelled is still owed, so whatever waits for it ends too."""
    if tasks:
        await asyncio.wait(tasks)
    if any(task.cancelled() for task in tasks):
        raise asyncio.CancelledError
