"""The messages of conversations that no chat platform keeps for us."""

from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, case, func, insert, or_, select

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
    title: str  # one line: the first message, or else the first task; "" with neither
    active_at: float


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
    said = TRANSCRIPTS.c.list_id == LISTS.c.id
    opening = select(func.substr(TRANSCRIPTS.c.text, 1, 4 * TITLE_CHARACTERS)).where(said).order_by(TRANSCRIPTS.c.id)
    first_task = select(TASKS.c.subject).where(TASKS.c.list_id == LISTS.c.id).order_by(TASKS.c.id)
    title = func.coalesce(opening.limit(1).scalar_subquery(), first_task.limit(1).scalar_subquery())
    last_said = select(TRANSCRIPTS.c.sent_at).where(said).order_by(TRANSCRIPTS.c.id.desc()).limit(1).scalar_subquery()
    active_at = case((last_said > LISTS.c.active_at, last_said), else_=LISTS.c.active_at).label("last_active")
    query = select(LISTS.c.conversation, title, active_at).where(
        LISTS.c.platform == platform,
        LISTS.c.user_id == user,
        LISTS.c.subagent == "",
        or_(title.is_not(None), LISTS.c.connected_until.is_not(None)),
    )
    rows = connection.execute(query.order_by(active_at.desc(), LISTS.c.conversation).limit(limit))
    return [Conversation(key, shorten(one_line(text or ""), TITLE_CHARACTERS), at) for key, text, at in rows]
