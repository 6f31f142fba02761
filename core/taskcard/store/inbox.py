"""Messages on their way to the hosted agent. Whoever writes here holds the list's lock."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, delete, func, insert, or_, select, update

from taskcard.store.tables.chat import CHATS, INBOX
from taskcard.store.tables.lists import LISTS, NOT_IN_TURN
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Driver

_DUE_AT_ONCE = 500


class InboxMessage(NamedTuple):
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


def messages(connection: Connection, list_id: str) -> list[InboxMessage]:
    query = select(*(INBOX.c[name] for name in InboxMessage._fields)).where(INBOX.c.list_id == list_id)
    return [InboxMessage(*row) for row in connection.execute(query.order_by(INBOX.c.number))]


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


def _due_among(ids: Select[Any]) -> Select[Any]:
    no_live_turn = or_(LISTS.c.driver != Driver.HOSTED.value, NOT_IN_TURN)
    served = LISTS.c.platform.in_(bindparam("platforms", expanding=True))
    columns = (LISTS.c.id, LISTS.c.platform, LISTS.c.user_id, LISTS.c.conversation)
    return select(*columns).where(LISTS.c.id.in_(ids), served, no_live_turn).limit(_DUE_AT_ONCE)


# Built once, since even an idle server asks every second.
_CUT_OFF = _due_among(select(CHATS.c.list_id).filter_by(running=True))
_WAITING = _due_among(select(INBOX.c.list_id).where(~INBOX.c.taken)).order_by(
    select(func.min(INBOX.c.sent_at)).where(INBOX.c.list_id == LISTS.c.id, ~INBOX.c.taken).scalar_subquery()
)


def due(connection: Connection, platforms: Collection[str], now: float) -> list[Due]:
    """The lists with no live turn that need a runner: first those cut off, then those that waited longest."""
    values = {"platforms": list(platforms), "now": now}
    rows = [tuple(row) for query in (_CUT_OFF, _WAITING) for row in connection.execute(query, values)]
    return [Due(list_id, Scope(*key)) for list_id, *key in dict.fromkeys(rows)]
