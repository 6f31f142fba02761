"""Messages on their way to the hosted agent. Whoever writes here holds the list's lock."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, or_, select, update

from taskcard.store.tables.chat import CHATS, INBOX
from taskcard.store.tables.lists import LISTS
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Driver

_DUE_AT_ONCE = 500


class Letter(NamedTuple):
    number: int
    text: str | None
    admission: str
    message_id: str | None
    taken: bool


class Due(NamedTuple):
    list_id: str
    scope: Scope


def add(
    connection: Connection,
    list_id: str,
    text: str | None,
    admission: str,
    message_id: str | None,
    now: float,
    *,
    after_stop: bool,
) -> None:
    last = connection.scalar(select(func.max(INBOX.c.number)).where(INBOX.c.list_id == list_id)) or 0
    row = {"text": text, "admission": admission, "message_id": message_id, "sent_at": now, "after_stop": after_stop}
    connection.execute(insert(INBOX).values(list_id=list_id, number=last + 1, taken=False, **row))


def letters(connection: Connection, list_id: str) -> list[Letter]:
    query = select(*(INBOX.c[name] for name in Letter._fields)).where(INBOX.c.list_id == list_id)
    return [Letter(*row) for row in connection.execute(query.order_by(INBOX.c.number))]


def take_all(connection: Connection, list_id: str) -> None:
    connection.execute(update(INBOX).where(INBOX.c.list_id == list_id).values(taken=True, after_stop=False))


def drop_all(connection: Connection, list_id: str) -> None:
    connection.execute(delete(INBOX).where(INBOX.c.list_id == list_id))


def drop_taken(connection: Connection, list_id: str) -> None:
    connection.execute(delete(INBOX).where(INBOX.c.list_id == list_id, INBOX.c.taken))


def drop_before_stop(connection: Connection, list_id: str) -> None:
    connection.execute(delete(INBOX).where(INBOX.c.list_id == list_id, ~INBOX.c.after_stop))


def waiting_of_user(connection: Connection, scope: Scope) -> int:
    of_user = (LISTS.c.platform == scope.platform, LISTS.c.user_id == scope.user)
    return connection.scalar(select(func.count()).select_from(INBOX.join(LISTS)).where(*of_user, ~INBOX.c.taken)) or 0


def due(connection: Connection, platforms: Collection[str], now: float) -> list[Due]:
    """The lists with no live turn that need a runner: first those cut off, then those that waited longest."""
    columns = (LISTS.c.id, LISTS.c.platform, LISTS.c.user_id, LISTS.c.conversation)
    free = (LISTS.c.platform.in_(platforms), _no_live_turn(now))
    # Written as subqueries, so that both start from the few rows that match and not from all of a platform's lists.
    cut_off = select(*columns).where(LISTS.c.id.in_(select(CHATS.c.list_id).filter_by(running=True)), *free)
    waiting = select(*columns).where(LISTS.c.id.in_(select(INBOX.c.list_id).where(~INBOX.c.taken)), *free)
    since = select(func.min(INBOX.c.sent_at)).where(INBOX.c.list_id == LISTS.c.id, ~INBOX.c.taken).scalar_subquery()
    rows = [
        row for query in (cut_off, waiting.order_by(since)) for row in connection.execute(query.limit(_DUE_AT_ONCE))
    ]
    return [Due(list_id, Scope(*key)) for list_id, *key in dict.fromkeys(map(tuple, rows))]


def _no_live_turn(now: float) -> ColumnElement[bool]:
    return or_(LISTS.c.driver != Driver.HOSTED.value, LISTS.c.lease_until.is_(None), LISTS.c.lease_until <= now)
