"""Reading what was written while no gateway session was open, since Discord keeps no events for the next one."""

import asyncio
import logging
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import discord
from discord.http import Route

from taskcard.platform import (
    Call,
    Intake,
    PlatformError,
    RetryAfter,
    StoreUnavailable,
    Unavailable,
)
from taskcard_discord import incoming
from taskcard_discord.addresses import is_snowflake
from taskcard_discord.client import GatewayClient, Rest
from taskcard_discord.errors import meaning
from taskcard_discord.reading import PAGE, MessageReader

log = logging.getLogger(__name__)

# discord.py can take 100 seconds to notice a dead socket. The rest is for clocks that differ.
MARGIN_SECONDS = 180.0
SAVE_SECONDS = 10.0
CONVERSATIONS_A_SHARD = 200
PAGES = 3
RETRY_PAUSES = (1.0, 2.0, 4.0)
_READERS = 2  # so few that cards keep most of the bot's 45 calls a second
_HANDLED_KEPT = 1000


class CatchUp:
    """Begins a replay at each new session, and stores a position that is behind every message still owed."""

    def __init__(self, client: GatewayClient, rest: Rest, intake: Intake, listener: str) -> None:
        self._client, self._rest, self._intake, self._listener = client, rest, intake, listener
        self._position = 0.0
        # The margin is counted in saves, so that the hours for which a machine slept do not count as listening.
        self._saved_at: deque[float] = deque(maxlen=int(MARGIN_SECONDS / SAVE_SECONDS) + 1)
        self._owed_nothing: set[int] = set()  # shards, until their first session of a first start
        self._replays: dict[int, _Replay] = {}
        self._replaying: set[asyncio.Task[None]] = set()
        self._live: set[asyncio.Task[None]] = set()
        self._handled: deque[str] = deque(maxlen=_HANDLED_KEPT)  # since the last save

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        stored, now = await self._intake.missed.begin(self._listener), self._intake.now()
        self._position = now if stored is None else min(stored, now)
        self._saved_at.append(now)
        self._owed_nothing = set(self._client.shard_ids or ()) if stored is None else set()
        saving = asyncio.create_task(self._keep_saving())
        try:
            yield
        finally:
            for task in (tasks := [saving, *self._replaying]):
                task.cancel()
            await asyncio.wait(tasks)
            if self._handled:
                await self._save()

    def on_session(self, shard: int) -> None:
        if shard in self._owed_nothing:
            self._owed_nothing.remove(shard)
            return
        replay = self._replays[shard] = _Replay(
            self._client, self._rest, self._intake, shard, self._position, self._handled
        )

        def finished(task: asyncio.Task[None]) -> None:
            self._replaying.remove(task)
            if task.cancelled():
                return  # it stays among the replays, so the position stays too
            if self._replays.get(shard) is replay:
                del self._replays[shard]
            if error := task.exception():
                log.error("Reading missed messages failed.", exc_info=error)

        task = asyncio.create_task(replay.run(), name="taskcard-discord-catch-up")
        self._replaying.add(task)
        task.add_done_callback(finished)

    def start(self, message: discord.Message, pass_on: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Pass a live message on, behind those that its author wrote there in the gap."""
        replay = self._replays.get(message.guild.shard_id if message.guild else 0)

        async def work() -> None:
            if replay:
                await replay.take_earlier(message)
            await pass_on()
            if incoming.is_for_bot(message, self._client):
                self._handled.append(str(message.id))

        task = self._intake.start(work(), after=str(message.author.id))
        self._live.add(task)
        task.add_done_callback(self._live.remove)

    async def advance(self) -> None:
        """Move the position on, unless a shard is down or a replay is under way."""
        self._saved_at.append(self._intake.now())
        if self._is_current:
            await _finished(list(self._live))
        if self._is_current:
            # Never back, or the margin would reach to before a first start or a restore.
            self._position = max(self._position, self._saved_at[0])
        await self._save()

    @property
    def _is_current(self) -> bool:
        return self._client.is_listening and not self._replays

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(SAVE_SECONDS)
            await self.advance()

    async def _save(self) -> None:
        handled = set(self._handled)
        with suppress(StoreUnavailable):  # the position that stays is only earlier
            await self._intake.missed.save(self._listener, self._position, handled)
            while self._handled and self._handled[0] in handled:
                self._handled.popleft()


class _Replay:
    """What one shard missed. Each person's messages are taken in that person's queue, so they hold up nobody else."""

    def __init__(
        self, client: GatewayClient, rest: Rest, intake: Intake, shard: int, position: float, handled: deque[str]
    ) -> None:
        self._client, self._rest, self._intake, self._shard = client, rest, intake, shard
        self._reader = MessageReader(client, intake)
        self._handled = handled
        self._since = intake.missed.earliest(position)
        self._heard_until = position + MARGIN_SECONDS
        self._chosen: list[int] = []
        self._has_chosen = asyncio.Event()
        self._readings: dict[int, asyncio.Task[None]] = {}
        self._missed: dict[tuple[int, int], deque[discord.Message]] = defaultdict(deque)  # by channel and author
        self._takings: list[asyncio.Task[None]] = []
        self._members: dict[tuple[int, int], discord.Member] = {}

    async def run(self) -> None:
        # Roles and channels are known only once the shard's servers have arrived.
        ready = self._client.wait_for("shard_ready", check=lambda shard: shard == self._shard)
        await asyncio.gather(ready, self._choose())
        waiting = iter(self._chosen)

        async def read_some() -> None:
            for channel_id in waiting:
                await _finished([self._reading(channel_id)])

        await asyncio.gather(*(read_some() for _ in range(_READERS)))
        await _finished(self._takings)

    async def take_earlier(self, live: discord.Message) -> None:
        """Its conversation is read at once, out of turn."""
        await self._has_chosen.wait()
        if live.channel.id in self._chosen:
            await _finished([self._reading(live.channel.id)])
            await self._take(live.channel.id, live.author.id, until=live.id)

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
            data = await self._get(channel_id, Route("GET", "/channels/{channel_id}", channel_id=channel_id))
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
        if (last := getattr(channel, "last_message_id", None)) and _written_at(last) < self._since:
            return
        route, query = Route("GET", "/channels/{channel_id}/messages", channel_id=channel.id), {"limit": PAGE}
        for _ in range(PAGES):
            page = await self._get(channel.id, route, **query)
            for data in page:
                if _written_at(int(data["id"])) < self._since:
                    return
                yield discord.Message(state=self._client._connection, channel=channel, data=data)
            if len(page) < PAGE:
                return
            query["before"] = int(page[-1]["id"])
        log.warning("Only the newest %d missed messages in %s were read.", PAGES * PAGE, channel.id)

    def _may_be_ours(self, message: discord.Message) -> bool:
        if message.edited_at and _written_at(message.id) < self._heard_until:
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
        if not (is_addressed or await intake.awaits_answer(*where, written_at=_written_at(message.id))):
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
            data = await self._get(guild.id, route)
            self._members[guild.id, user_id] = discord.Member(data=data, guild=guild, state=self._client._connection)
        return self._members[guild.id, user_id]

    async def _get(self, bucket: int, route: Route, **query: int) -> Any:
        async def send() -> Any:
            try:
                return await self._rest.request(route, query=query)
            except discord.HTTPException as refusal:
                raise meaning(Call.READ, refusal.status, refusal.code) from None

        for pause in RETRY_PAUSES:
            with suppress(Unavailable, RetryAfter):
                return await self._intake.spend(Call.READ, str(bucket), send)
            await asyncio.sleep(pause)
        return await self._intake.spend(Call.READ, str(bucket), send)


async def _finished(tasks: list[asyncio.Task[None]]) -> None:
    """The intake logs a task's failure. One that it cancelled is still owed, so whatever waits for it ends too."""
    if tasks:
        await asyncio.wait(tasks)
    if any(task.cancelled() for task in tasks):
        raise asyncio.CancelledError


def _written_at(snowflake: int) -> float:
    return discord.utils.snowflake_time(snowflake).timestamp()
