"""Telling a platform's retried event from a new one."""

from sqlalchemy import Connection, delete, select

from taskcard.store.statements import upsert
from taskcard.store.tables.shared import SEEN_EVENTS

# Telegram keeps an unconfirmed update for a day, the longest of the three.
REMEMBERED_SECONDS = 25 * 3600


def was_seen(connection: Connection, platform: str, event_id: str, now: float) -> bool:
    that = (SEEN_EVENTS.c.key == f"{platform}:{event_id}", SEEN_EVENTS.c.expires_at > now)
    return connection.scalar(select(SEEN_EVENTS.c.key).where(*that)) is not None


def first_time(connection: Connection, platform: str, event_id: str, now: float) -> bool:
    connection.execute(delete(SEEN_EVENTS).where(SEEN_EVENTS.c.expires_at <= now))
    statement = upsert(connection, SEEN_EVENTS).values(
        key=f"{platform}:{event_id}", expires_at=now + REMEMBERED_SECONDS
    )
    return connection.scalar(statement.on_conflict_do_nothing().returning(SEEN_EVENTS.c.key)) is not None
