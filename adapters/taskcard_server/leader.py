"""How servers that share a database tell that they run, and agree on who listens."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from taskcard.errors import StoreUnavailable
from taskcard.platform import Exclusive
from taskcard.service import leases
from taskcard.service.lists import ListService
from taskcard_server.retrying import in_background

log = logging.getLogger(__name__)

LEASE_SECONDS = 15.0
HEARTBEAT_SECONDS = 5.0


class Heartbeat:
    """Says in the database that a server uses it, and so learns whether it can be written."""

    name = "database"

    def __init__(self, lists: ListService, web_address: str | None = None) -> None:
        self._lists, self._web_address = lists, web_address
        self._good_until = 0.0

    @property
    def is_ready(self) -> bool:
        return time.monotonic() < self._good_until

    @property
    def state(self) -> str:
        return "ok" if self.is_ready else "unavailable"

    async def beat(self) -> None:
        await leases.mark_server_running(self._lists, self._web_address)
        self._good_until = time.monotonic() + 3 * HEARTBEAT_SECONDS

    async def run(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS if self._good_until else 1)
            was_good = bool(self._good_until)
            try:
                await self.beat()
            except StoreUnavailable as error:
                self._good_until = 0.0
                if was_good:
                    log.error("%s", error)
            else:
                if not was_good:
                    log.info("The database is available again.")


class Leader:
    """Listens only while this process holds the platform's lease."""

    def __init__(self, lists: ListService, platform: str, exclusive: Exclusive, seconds: float = LEASE_SECONDS) -> None:
        self._lists = lists
        self._log = logging.LoggerAdapter(log, {"platform": platform})
        self._exclusive = exclusive
        self._seconds = seconds
        self._lease = leases.Lease(lists, exclusive.lease, seconds)
        self.on_standby = False

    async def run(self, listen: Callable[[], Awaitable[None]]) -> None:
        """Until cancelled, or until `listen` ends by itself."""
        while True:
            await self._acquire()
            try:
                async with in_background(self._renew()) as renewing, in_background(self._log_in(listen)) as listening:
                    await asyncio.wait([renewing, listening], return_when=asyncio.FIRST_COMPLETED)
            finally:
                with suppress(StoreUnavailable):
                    await self._lease.release()
            if not listening.cancelled():
                return listening.result()
            renewing.result()
            self._log.warning("This process lost its lease, and has stopped listening.")

    async def _acquire(self) -> None:
        while True:
            with suppress(StoreUnavailable):
                if await self._lease.take():
                    self.on_standby = False
                    return
                if not self.on_standby:
                    self._log.info("Another process listens, or did a moment ago. This one stands by to take over.")
                self.on_standby = True
            await asyncio.sleep(self._seconds / 15)

    async def _renew(self) -> None:
        """Returns once the lease is another's, or could be: while the database is away, nobody can take it."""
        loop = asyncio.get_running_loop()
        with suppress(TimeoutError):
            async with asyncio.timeout(self._seconds) as expiry:
                while True:
                    await asyncio.sleep(self._seconds / 5)
                    asked = loop.time()
                    with suppress(StoreUnavailable):
                        if not await self._lease.take():
                            return
                        expiry.reschedule(asked + self._seconds)

    async def _log_in(self, listen: Callable[[], Awaitable[None]]) -> None:
        lease, gap = self._exclusive.lease, self._exclusive.login_gap
        while gap and (wait := await leases.reserve_login(self._lists, lease, gap)):
            self._log.warning("After many logins in a row, the next waits %.0f s to keep within the daily limit.", wait)
            await asyncio.sleep(wait)
        await listen()
