"""Reading what was written while no gateway session was open, since Discord keeps no events for the next one."""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

import discord

from taskcard.platform import (
    Intake,
    StoreUnavailable,
)
from taskcard_discord import incoming
from taskcard_discord.client import GatewayClient, Rest
from taskcard_discord.replay import Replay, all_finished

log = logging.getLogger(__name__)

# discord.py can take 100 seconds to notice a dead socket. The rest is for clocks that differ.
MARGIN_SECONDS = 180.0
SAVE_SECONDS = 10.0
_HANDLED_KEPT = 1000


class CatchUp:
    """Begins a replay at each new session, and stores a position that is behind every message still owed."""

    def __init__(self, client: GatewayClient, rest: Rest, intake: Intake, listener: str) -> None:
        self._client, self._rest, self._intake, self._listener = client, rest, intake, listener
        self._position = 0.0
        # The margin is counted in saves, so that the hours for which a machine slept do not count as listening.
        self._saved_at: deque[float] = deque(maxlen=int(MARGIN_SECONDS / SAVE_SECONDS) + 1)
        self._owed_nothing: set[int] = set()  # shards, until their first session of a first start
        self._replays: dict[int, Replay] = {}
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
        replay = self._replays[shard] = Replay(
            self._client,
            self._rest,
            self._intake,
            shard,
            self._position,
            self._position + MARGIN_SECONDS,
            self._handled,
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
            await all_finished(list(self._live))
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
