"""The way back from each person's last change to a list."""

import json

from sqlalchemy import Connection, bindparam, delete, insert, select, tuple_

from taskcard.store.statements import Prepared
from taskcard.store.tables.lists import UNDO
from taskcard.tasks.undo import LIFETIME_SECONDS, Entry, Undo

_THAT = (UNDO.c.list_id == bindparam("list_id"), UNDO.c.user_id == bindparam("user_id"))
_GET = Prepared(select(UNDO.c.undo).where(*_THAT, UNDO.c.expires_at > bindparam("now")))
_DROP = Prepared(delete(UNDO).where(*_THAT))
_KEY = (UNDO.c.list_id, UNDO.c.user_id)
# Passing over locked rows, so that changes to two lists never wait for each other.
_EXPIRED = select(*_KEY).where(UNDO.c.expires_at <= bindparam("now")).with_for_update(skip_locked=True)
_DROP_EXPIRED = Prepared(delete(UNDO).where(tuple_(*_KEY).in_(_EXPIRED.correlate(None))))
_ADD = Prepared(insert(UNDO))


def save(connection: Connection, list_id: str, user: str, undo: Undo, now: float) -> None:
    drop_expired(connection, now)  # for a database that no server cleans
    drop(connection, list_id, user)
    text = json.dumps(undo, ensure_ascii=False)
    _ADD.run(connection, list_id=list_id, user_id=user, expires_at=now + LIFETIME_SECONDS, undo=text)


def get(connection: Connection, list_id: str, user: str, now: float) -> Undo | None:
    if not (found := _GET.run(connection, list_id=list_id, user_id=user, now=now).fetchall()):
        return None
    key, entries, titles, obstacle = json.loads(found[0][0])
    return Undo(key, tuple(map(Entry._make, entries)), titles and tuple(titles), obstacle)


def drop(connection: Connection, list_id: str, user: str) -> None:
    _DROP.run(connection, list_id=list_id, user_id=user)


def drop_expired(connection: Connection, now: float) -> None:
    _DROP_EXPIRED.run(connection, now=now)
