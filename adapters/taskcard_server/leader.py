"""How servers that share a database tell that they run, and agree on who listens."""

import asyncio
import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from sqlalchemy import Connection

from taskcard.errors import StoreUnavailable
from taskcard.platform import Exclusive
from taskcard.service.lists import ListService
from taskcard.store import leases
from taskcard_server.retrying import in_background

log = logging.getLogger(__name__)

LEASE_SECONDS = 15.0
HEARTBEAT_SECONDS = 5.0
SERVER_LEASE_SECONDS = 30.0
# So many logins may follow each other at once, so that a restart or a takeover does not wait.
LOGIN_BURST = 10
# Rows under this holder belong to whichever server writes them.
_ANY_SERVER = "any"


class Heartbeat:
    """Says in the database that a server uses it, and so learns whether it can be written."""

    name = "database"

    def __init__(self, lists: ListService) -> None:
        self._lists = lists
        self._good_until = 0.0

    @property
    def is_ready(self) -> bool:
        return time.monotonic() < self._good_until

    @property
    def state(self) -> str:
        return "ok" if self.is_ready else "unavailable"

    async def beat(self) -> None:
        lists = self._lists
        await lists.database.write(
            lambda connection: leases.take(connection, leases.SERVER, _ANY_SERVER, lists.now(), SERVER_LEASE_SECONDS)
        )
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


def reserve_login(connection: Connection, exclusive: Exclusive, now: float) -> float:
    """Count one login and return 0, or return the seconds to wait. The row holds when all logins are paid off."""
    name = f"{exclusive.lease}:logins"
    debt = max((leases.expiry(connection, name) or now) - now, 0.0)
    wait = debt - (LOGIN_BURST - 1) * exclusive.login_gap
    if wait > 0:
        return wait
    leases.take(connection, name, _ANY_SERVER, now, debt + exclusive.login_gap)
    return 0.0


class Leader:
    """Listens only while this process holds the platform's lease."""

    def __init__(self, lists: ListService, platform: str, exclusive: Exclusive, seconds: float = LEASE_SECONDS) -> None:
        self._lists = lists
        self._log = logging.LoggerAdapter(log, {"platform": platform})
        self._exclusive = exclusive
        self._seconds = seconds
        self._holder = secrets.token_hex(8)
        self.on_standby = False

    async def run(self, listen: Callable[[], Awaitable[None]]) -> None:
        """Until cancelled, or until `listen` ends by itself."""
        while True:
            await self._acquire()
            try:
                async with in_background(self._renew()) as renewing, in_background(self._log_in(listen)) as listening:
                    await asyncio.wait([renewing, listening], return_when=asyncio.FIRST_COMPLETED)
            finally:
                await self._release()
            if not listening.cancelled():
                return listening.result()
            renewing.result()
            self._log.warning("This process lost its lease, and has stopped listening.")

    async def _acquire(self) -> None:
        while True:
            with suppress(StoreUnavailable):
                if await self._take():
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
                        if not await self._take():
                            return
                        expiry.reschedule(asked + self._seconds)

    async def _log_in(self, listen: Callable[[], Awaitable[None]]) -> None:
        lists, exclusive = self._lists, self._exclusive
        while exclusive.login_gap and (
            wait := await lists.database.write(lambda connection: reserve_login(connection, exclusive, lists.now()))
        ):
            self._log.warning("After many logins in a row, the next waits %.0f s to keep within the daily limit.", wait)
            await asyncio.sleep(wait)
        await listen()

    async def _take(self) -> bool:
        lists, name = self._lists, self._exclusive.lease
        return await lists.database.write(lambda c: leases.take(c, name, self._holder, lists.now(), self._seconds))

    async def _release(self) -> None:
        lists, name = self._lists, self._exclusive.lease
        with suppress(StoreUnavailable):
            await lists.database.write(lambda connection: leases.release(connection, name, self._holder, lists.now()))
