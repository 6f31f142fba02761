"""Named jobs that one process holds at a time."""

from sqlalchemy import Connection, or_, select, update

from taskcard.store.statements import upsert
from taskcard.store.tables.shared import LEASES

# Every running server renews this one, whoever holds it: its row says that a server uses, or once used, the database.
SERVER = "server"


def take(connection: Connection, name: str, holder: str, now: float, seconds: float) -> bool:
    """Take a lease that is free, or renew one's own."""
    held = {"holder": holder, "expires_at": now + seconds}
    available = or_(LEASES.c.holder == holder, LEASES.c.expires_at <= now)
    statement = upsert(connection, LEASES).values(name=name, **held)
    taken = statement.on_conflict_do_update(index_elements=["name"], set_=held, where=available).returning(
        LEASES.c.name
    )
    return connection.scalar(taken) is not None


def release(connection: Connection, name: str, holder: str, now: float) -> None:
    connection.execute(update(LEASES).where(LEASES.c.name == name, LEASES.c.holder == holder).values(expires_at=now))


def expiry(connection: Connection, name: str) -> float | None:
    """None if nobody ever held it."""
    expires_at: float | None = connection.scalar(select(LEASES.c.expires_at).where(LEASES.c.name == name))
    return expires_at
