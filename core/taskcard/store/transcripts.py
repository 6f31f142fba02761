"""The messages of conversations that no chat platform keeps for us."""

from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, case, exists, func, insert, or_, select

from taskcard.store.tables.lists import LISTS, TASKS
from taskcard.store.tables.web import TRANSCRIPTS
from taskcard.tasks.model import Status
from taskcard.text import one_line, shorten

TITLE_CHARACTERS = 80


class Author(StrEnum):
    PERSON = "person"
    AGENT = "agent"


class Message(NamedTuple):
    id: int  # grows within a conversation
    author: Author
    text: str  # Markdown, as it was written: pass it through `drawn` to show it
    sent_at: float


class Standing(IntEnum):
    """The most pressing is the lowest."""

    WAITS = 0  # for its user
    RUNS = 1
    IDLE = 2


class Conversation(NamedTuple):
    key: str
    title: str  # one line: its list's title, or else the first message or task; "" with none
    active_at: float
    standing: Standing = Standing.IDLE  # only `by_urgency` tells


def add(connection: Connection, list_id: str, author: Author, text: str, now: float) -> int:
    row = insert(TRANSCRIPTS).values(list_id=list_id, author=author.value, text=text, sent_at=now)
    return int(connection.execute(row.returning(TRANSCRIPTS.c.id)).scalar_one())


def latest(connection: Connection, list_id: str, limit: int, before: int | None = None) -> list[Message]:
    """The last `limit` messages, of all or of those before an id, oldest first."""
    query = select(TRANSCRIPTS).where(TRANSCRIPTS.c.list_id == list_id).order_by(TRANSCRIPTS.c.id.desc()).limit(limit)
    if before is not None:
        query = query.where(TRANSCRIPTS.c.id < before)
    return [Message(row.id, Author(row.author), row.text, row.sent_at) for row in connection.execute(query)][::-1]


def conversations(connection: Connection, platform: str, user: str, limit: int) -> list[Conversation]:
    """Those with a message, a task or an agent's token, the most recently active first."""
    return [Conversation(key, _title(text), at) for key, text, at in connection.execute(_of(platform, user, limit))]


def by_urgency(connection: Connection, platform: str, user: str, limit: int, now: float) -> list[Conversation]:
    """The same, after those that wait for their user and those that run. No list has to be loaded for it."""
    row, task = LISTS.c, TASKS.c
    has_open = exists().where(task.list_id == row.id, task.status != Status.COMPLETED.value)
    # Whether a task is still blocked is not in its row, but the list notes each one that its user was called for.
    waits = or_(
        row.requests != "[]",
        row.announced != "[]",
        has_open.where(task.failure.is_not(None)),
        and_(row.called != "[]", has_open.where(task.assignee.is_not(None), task.held_by.is_(None))),
    )
    runs = or_(row.lease_until > now, row.queued_at.is_not(None))
    rank = case((waits, Standing.WAITS.value), (runs, Standing.RUNS.value), else_=Standing.IDLE.value).label("standing")
    found = connection.execute(_of(platform, user, limit, rank).add_columns(rank))
    return [Conversation(key, _title(text), at, Standing(standing)) for key, text, at, standing in found]


def _of(platform: str, user: str, limit: int, *first_by: ColumnElement[Any]) -> Select[Any, Any, Any]:
    said = TRANSCRIPTS.c.list_id == LISTS.c.id
    opening = select(func.substr(TRANSCRIPTS.c.text, 1, 4 * TITLE_CHARACTERS)).where(said).order_by(TRANSCRIPTS.c.id)
    first_task = select(TASKS.c.subject).where(TASKS.c.list_id == LISTS.c.id).order_by(TASKS.c.id)
    title = func.coalesce(LISTS.c.title, opening.limit(1).scalar_subquery(), first_task.limit(1).scalar_subquery())
    last_said = select(TRANSCRIPTS.c.sent_at).where(said).order_by(TRANSCRIPTS.c.id.desc()).limit(1).scalar_subquery()
    active_at = case((last_said > LISTS.c.active_at, last_said), else_=LISTS.c.active_at).label("last_active")
    query = select(LISTS.c.conversation, title, active_at).where(
        LISTS.c.platform == platform,
        LISTS.c.user_id == user,
        LISTS.c.subagent == "",
        or_(title.is_not(None), LISTS.c.connected_until.is_not(None)),
    )
    return query.order_by(*first_by, active_at.desc(), LISTS.c.conversation).limit(limit)


def _title(text: str | None) -> str:
    return shorten(one_line(text or ""), TITLE_CHARACTERS)
