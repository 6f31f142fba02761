"""How servers that share a database tell that they run, share out jobs, and count their logins."""

import secrets

from sqlalchemy import Connection

from taskcard.service.lists import ListService
from taskcard.store import leases as stored

# So many logins may follow each other at once, so that a restart or a takeover does not wait.
LOGIN_BURST = 10


class Lease:
    """A job that one process holds at a time."""

    def __init__(self, lists: ListService, name: str, seconds: float) -> None:
        self._lists, self._name, self._seconds = lists, name, seconds
        self._holder = secrets.token_hex(8)

    async def take(self) -> bool:
        """Take it if it is free, or renew it."""
        lists = self._lists
        return await lists.database.write(
            lambda c: stored.take(c, self._name, self._holder, lists.now(), self._seconds)
        )

    async def release(self) -> None:
        lists = self._lists
        await lists.database.write(lambda connection: stored.release(connection, self._name, self._holder, lists.now()))


async def mark_server_running(lists: ListService, web_address: str | None = None) -> None:
    def work(connection: Connection) -> None:
        stored.take(connection, stored.SERVER, stored.ANY_SERVER, lists.now(), stored.SERVER_SECONDS)
        if web_address:
            stored.seize(connection, stored.WEB_ADDRESS, web_address, lists.now(), stored.SERVER_SECONDS)

    await lists.database.write(work)


async def web_address(lists: ListService) -> str | None:
    """Where a running server has its web chat."""
    return await lists.database.read(lambda connection: stored.holder_of(connection, stored.WEB_ADDRESS, lists.now()))


async def server_lease_end(lists: ListService) -> float | None:
    """Until when a server counts as running. None if none has ever used the database."""
    return await lists.database.read(lambda connection: stored.expiry(connection, stored.SERVER))


async def reserve_login(lists: ListService, lease: str, gap: float) -> float:
    """Count one login and return 0, or return the seconds to wait. In the long run, logins are `gap` seconds apart."""
    paid_off, counted = f"{lease}:logins", f"{lease}:logins:counted"

    def work(connection: Connection) -> float:
        now = lists.now()
        # If the clock has stepped back since the debt was counted, no time has passed.
        since = max(now, stored.expiry(connection, counted) or now)
        debt = min(max((stored.expiry(connection, paid_off) or since) - since, 0.0), LOGIN_BURST * gap)
        wait = max(debt - (LOGIN_BURST - 1) * gap, 0.0)
        stored.take(connection, paid_off, stored.ANY_SERVER, now, debt if wait else debt + gap)
        stored.take(connection, counted, stored.ANY_SERVER, now, 0)
        return wait

    return await lists.database.write(work)
