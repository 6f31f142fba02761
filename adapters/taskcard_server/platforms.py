"""One chat platform's life in the server: connect, listen, and stop. It holds up no other."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress

from taskcard.delivery.delivery import Delivery
from taskcard.errors import SetupError, TaskcardError
from taskcard.platform.connection import Connection, HttpAnswer, Webhook
from taskcard.platform.intake import Intake
from taskcard.service.lists import ListService
from taskcard.turns.runner import TurnRunner
from taskcard_server.leader import Leader
from taskcard_server.retrying import in_background, persistently, stop

log = logging.getLogger(__name__)


class Platform:
    def __init__(
        self, lists: ListService, connection: Connection, intake: Intake, delivery: Delivery, turns: TurnRunner | None
    ) -> None:
        self.name = intake.platform
        self._lists = lists
        self._connection = connection
        self._intake = intake
        self._delivery = delivery
        self._turns = turns
        self._leader: Leader | None = None
        self._listening: asyncio.Task[None] | None = None
        self._delivering: asyncio.Task[None] | None = None
        self._stopping = False
        self.failure: asyncio.Future[SetupError] = asyncio.get_running_loop().create_future()

    @property
    def state(self) -> str:
        if self.failure.done():
            return "failed"
        if self._stopping:
            return "stopping"
        if self._delivering and self._connection.is_listening:
            return "listening"
        return "standby" if self._leader and self._leader.on_standby else "connecting"

    @property
    def is_ready(self) -> bool:
        return self.state in ("listening", "standby")

    def start(self) -> None:
        self._listening = asyncio.create_task(self._take_events(), name=f"taskcard-{self.name}")

    async def receive(self, headers: Mapping[str, str], body: bytes) -> HttpAnswer:
        if self._delivering is None or self._stopping:
            return HttpAnswer(503, "Not ready.")  # the platform sends it again
        assert isinstance(self._connection, Webhook)
        return await self._connection.receive(headers, body)

    async def stop_intake(self, timeout: float) -> None:
        self._stopping = True
        deadline = time.monotonic() + timeout
        if self._listening:
            await stop(self._listening, timeout=timeout)
        await self._intake.drain(deadline - time.monotonic())

    async def close(self, flush_seconds: float) -> None:
        if self._delivering:
            with suppress(TaskcardError):
                if not await self._delivery.flush(flush_seconds):
                    log.warning("Some cards are behind. They follow at the next start.", extra={"platform": self.name})
            await stop(self._delivering)
        await self._connection.close()

    async def _take_events(self) -> None:
        title, connection, delivery = self.name.title(), self._connection, self._delivery
        try:
            await persistently(f"Connecting to {title}", lambda: connection.open(self._intake))
            log.info("Connected to %s.", title, extra={"platform": self.name})
            if not self._sends_only_as_leader:
                self._start_delivery()
            if self._turns:
                self._turns.add_output(self.name, delivery)
            if connection.exclusive:
                self._leader = Leader(self._lists, self.name, connection.exclusive)
            async with in_background(persistently(f"Checking members on {title}", self._intake.memberships.run)):
                await persistently(f"Listening to {title}", self._listen)
        except SetupError as error:
            self.failure.set_result(error)

    async def _listen(self) -> None:
        listen = self._listen_and_deliver if self._sends_only_as_leader else self._connection.listen
        await (self._leader.run(listen) if self._leader else listen())

    async def _listen_and_deliver(self) -> None:
        delivering = self._start_delivery()
        try:
            await self._connection.listen()
        finally:
            if not self._stopping:  # else `close` sends the last changes
                self._delivering = None
                await stop(delivering)

    def _start_delivery(self) -> asyncio.Task[None]:
        self._delivering = asyncio.create_task(persistently(f"Delivery to {self.name.title()}", self._delivery.run))
        return self._delivering

    @property
    def _sends_only_as_leader(self) -> bool:
        return bool(self._connection.exclusive and self._connection.exclusive.covers_sending)


async def until_none_works(platforms: list[Platform]) -> SetupError:
    """Logs each platform that fails for good, and returns the error of the last. With no platforms, never returns."""
    failures = asyncio.as_completed([platform.failure for platform in platforms])
    for failed, failure in enumerate(failures, 1):
        error = await failure
        if failed == len(platforms):
            return error
        log.error("%s", error)
    return await asyncio.Future[SetupError]()
