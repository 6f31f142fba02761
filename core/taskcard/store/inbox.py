"""Messages on their way to the hosted agent. Whoever writes here holds the list's lock."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update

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


# Built once, since even an idle server asks every second.
_SERVED = (
    select(
        LISTS.c.id, LISTS.c.platform, LISTS.c.user_id, LISTS.c.conversation, LISTS.c.queued_at, LISTS.c.queue_announced
    )
    .where(LISTS.c.platform.in_(bindparam("platforms", expanding=True)), LISTS.c.subagent == "")
    .limit(_DUE_AT_ONCE)
)
_HOSTED = LISTS.c.driver == Driver.HOSTED.value
_DUE = (
    _SERVED.where(_HOSTED, LISTS.c.lease_until <= bindparam("now")),
    _SERVED.where(_HOSTED, LISTS.c.lease_until > bindparam("too_far")),
    _SERVED.where(LISTS.c.queued_at > bindparam("soon"), or_(~_HOSTED, NOT_IN_TURN)),  # the clock has stepped back
    _SERVED.where(LISTS.c.id.in_(select(REQUESTS.c.list_id).where(REQUESTS.c.wakes_at <= bindparam("now")))),
    _SERVED.where(LISTS.c.queued_at.between(0, bindparam("now")), or_(~_HOSTED, NOT_IN_TURN)).order_by(
        LISTS.c.queued_at
    ),
)


def due(connection: Connection, platforms: Collection[str], now: float, too_far: float) -> list[Due]:
    """The lists that need a runner: first for a lease (over, or past `too_far`) or a request, then by their wait."""
    values = {"platforms": list(platforms), "now": now, "too_far": too_far, "soon": now + PAUSE_SECONDS}
    rows = dict.fromkeys(tuple(row) for query in _DUE for row in connection.execute(query, values))
    return [Due(row[0], Scope(*row[1:4]), *row[4:]) for row in rows]
