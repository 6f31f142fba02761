"""Named jobs that one process holds at a time."""

from sqlalchemy import Connection, or_, select, update

from taskcard.store.statements import upsert
from taskcard.store.tables.shared import LEASES

# Every running server renews this one, whoever holds it: its row says that a server uses, or once used, the database.
SERVER = "server"
SERVER_SECONDS = 30.0
# Its holder is the address of the web chat, as the latest server to renew it has it.
WEB_ADDRESS = "web-address"
# Rows under this holder belong to whichever server writes them.
ANY_SERVER = "any"


def take(connection: Connection, name: str, holder: str, now: float, seconds: float) -> bool:
    """Take a lease that is free, or renew one's own."""
    held = {"holder": holder, "expires_at": now + seconds}
    available = or_(LEASES.c.holder == holder, LEASES.c.expires_at <= now)
    statement = upsert(connection, LEASES).values(name=name, **held)
    taken = statement.on_conflict_do_update(index_elements=["name"], set_=held, where=available).returning(
        LEASES.c.name
    )
    if connection.scalar(taken) is not None:
        return True
    cap(connection, name, now + seconds)
    return False


def seize(connection: Connection, name: str, holder: str, now: float, seconds: float) -> None:
    """Take a lease, whoever holds it."""
    held = {"holder": holder, "expires_at": now + seconds}
    statement = upsert(connection, LEASES).values(name=name, **held)
    connection.execute(statement.on_conflict_do_update(index_elements=["name"], set_=held))


def holder_of(connection: Connection, name: str, now: float) -> str | None:
    holder: str | None = connection.scalar(
        select(LEASES.c.holder).where(LEASES.c.name == name, LEASES.c.expires_at > now)
    )
    return holder


def cap(connection: Connection, name: str, latest: float) -> None:
    """A lease that ends later was taken before the clock stepped back. A living holder still has time to renew it."""
    connection.execute(
        update(LEASES).where(LEASES.c.name == name, LEASES.c.expires_at > latest).values(expires_at=latest)
    )


def release(connection: Connection, name: str, holder: str, now: float) -> None:
    connection.execute(update(LEASES).where(LEASES.c.name == name, LEASES.c.holder == holder).values(expires_at=now))


def expiry(connection: Connection, name: str) -> float | None:
    """None if nobody ever held it."""
    expires_at: float | None = connection.scalar(select(LEASES.c.expires_at).where(LEASES.c.name == name))
    return expires_at
