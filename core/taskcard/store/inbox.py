"""Messages on their way to the hosted agent. Whoever writes here holds the list's lock."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, literal, or_, select, update

from taskcard.store.statements import Prepared
from taskcard.store.tables.chat import INBOX
from taskcard.store.tables.lists import LISTS, NOT_IN_TURN
from taskcard.store.tables.requests import REQUESTS
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Driver
from taskcard.tasks.turn_state import PAUSE_SECONDS

_DUE_AT_ONCE = 500


class InboxMessage(NamedTuple):
    number: int  # never used twice in a list
    text: str | None  # None for Continue
    admission: str
    message_id: str | None
    context: str = ""
    teammate: str | None = None  # who wrote it, unless the list's user did
    tries: int = 0


class Due(NamedTuple):
    list_id: str
    scope: Scope
    queued_at: float | None  # None for a turn whose lease or request needs a look
    queue_announced: bool


def add(connection: Connection, list_id: str, message: InboxMessage, now: float) -> None:
    connection.execute(insert(INBOX).values(list_id=list_id, sent_at=now, **message._asdict()))


def messages(connection: Connection, list_id: str) -> list[InboxMessage]:
    query = select(*(INBOX.c[name] for name in InboxMessage._fields)).where(INBOX.c.list_id == list_id)
    return [InboxMessage(*row) for row in connection.execute(query.order_by(INBOX.c.number))]


def count_try(connection: Connection, list_id: str, numbers: Collection[int]) -> None:
    those = (INBOX.c.list_id == list_id, INBOX.c.number.in_(numbers))
    connection.execute(update(INBOX).where(*those).values(tries=INBOX.c.tries + 1))


def drop(connection: Connection, list_id: str, numbers: Collection[int]) -> None:
    if numbers:
        connection.execute(delete(INBOX).where(INBOX.c.list_id == list_id, INBOX.c.number.in_(numbers)))


def drop_all(connection: Connection, list_id: str) -> None:
    connection.execute(delete(INBOX).where(INBOX.c.list_id == list_id))


def waiting_of_user(connection: Connection, scope: Scope, teammate: str | None = None) -> int:
    """In this user's lists. Messages that a Stop left behind do not count, or they could lock their writer out."""
    of_user = (LISTS.c.platform == scope.platform, LISTS.c.user_id == scope.user, LISTS.c.queued_at.is_not(None))
    waiting = select(func.count()).select_from(INBOX.join(LISTS)).where(*of_user, INBOX.c.tries == 0)
    return connection.scalar(waiting.where(INBOX.c.teammate == teammate)) or 0


@cache
def _due_on(*platforms: str) -> list[Prepared]:
    """Prepared, since even an idle server asks every second."""
    row = LISTS.c
    served = (
        select(row.id, row.platform, row.user_id, row.conversation, row.queued_at, row.queue_announced)
        .where(row.platform.in_([literal(platform) for platform in platforms]), row.subagent == "")
        .limit(_DUE_AT_ONCE)
    )
    hosted = row.driver == Driver.HOSTED.value
    startable = served.where(or_(~hosted, NOT_IN_TURN))
    queries = (
        served.where(hosted, row.lease_until <= bindparam("now")),
        served.where(hosted, row.lease_until > bindparam("too_far")),
        startable.where(row.queued_at > bindparam("soon")),  # the clock has stepped back
        served.join(REQUESTS).where(REQUESTS.c.wakes_at <= bindparam("now")).order_by(REQUESTS.c.wakes_at),
        startable.where(row.queued_at.between(0, bindparam("now"))).order_by(row.queued_at),
    )
    return [Prepared(query) for query in queries]


def due(connection: Connection, platforms: Collection[str], now: float, too_far: float) -> list[Due]:
    """The lists that need a runner: first for a lease (over, or past `too_far`) or a request, then by their wait."""
    values = {"now": now, "too_far": too_far, "soon": now + PAUSE_SECONDS}
    rows = dict.fromkeys(row for query in _due_on(*platforms) for row in query.run(connection, **values))
    return [Due(row[0], Scope(*row[1:4]), row[4], bool(row[5])) for row in rows]
