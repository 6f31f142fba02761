"""Telling a platform's retried event from a new one."""

from sqlalchemy import Connection, bindparam, delete, select, text

from taskcard.store.statements import Prepared
from taskcard.store.tables.shared import SEEN_EVENTS

# Telegram keeps an unconfirmed update for a day, the longest of the three.
REMEMBERED_SECONDS = 25 * 3600

_S = SEEN_EVENTS.c
_FIND = Prepared(select(_S.key).where(_S.key == bindparam("key"), _S.expires_at > bindparam("now")))
_DROP_EXPIRED = Prepared(delete(SEEN_EVENTS).where(_S.expires_at <= bindparam("now")))
_ADD = Prepared(text(f"INSERT INTO {SEEN_EVENTS} (key, expires_at) VALUES (:key, :until) ON CONFLICT DO NOTHING"))


def was_seen(connection: Connection, platform: str, event_id: str, now: float) -> bool:
    return bool(_FIND.run(connection, key=f"{platform}:{event_id}", now=now).fetchall())


def first_time(connection: Connection, platform: str, event_id: str, now: float) -> bool:
    _DROP_EXPIRED.run(connection, now=now)
    return bool(_ADD.run(connection, key=f"{platform}:{event_id}", until=now + REMEMBERED_SECONDS).rowcount)
