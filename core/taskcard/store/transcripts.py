"""The messages of conversations that no chat platform keeps for us."""

from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, case, func, insert, or_, select

from taskcard.store.standing import HAS_OPEN_WORK, Standing, rank
from taskcard.store.tables.lists import LISTS, TASKS
from taskcard.store.tables.web import TRANSCRIPTS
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
    for_person = HAS_OPEN_WORK.where(TASKS.c.assignee.is_not(None), TASKS.c.held_by.is_(None))
    # Whether a task is still blocked is not in its row, but the list notes each one that its user was called for.
    standing = rank(and_(LISTS.c.called != "[]", for_person)).label("standing")
    found = connection.execute(_of(platform, user, limit, standing).add_columns(standing), {"now": now})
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
