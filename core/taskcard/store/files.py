"""Files that people sent to the hosted agent. A history only names them, and they go with their list."""

from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from taskcard.store.tables.chat import FILES

# Older ones are dropped, and the model is then told that it can no longer see them.
KEPT_BYTES_A_LIST = 60 * 2**20
KEPT_SECONDS = 7 * 24 * 3600.0


class FileKind(StrEnum):
    TEXT = "text"
    IMAGE = "image"
    PDF = "pdf"
    VOICE = "voice"  # the sender's own words
    AUDIO = "audio"


class StoredFile(NamedTuple):
    id: str
    name: str
    kind: FileKind
    media_type: str
    size: int


_F = FILES.c


def add(connection: Connection, list_id: str, message: int, files: list[tuple[StoredFile, bytes]], now: float) -> None:
    """`message` is the number in the inbox of the message that they came with."""
    if not files:
        return
    drop_expired(connection, now)
    room, too_old = KEPT_BYTES_A_LIST - sum(file.size for file, _ in files), []
    for file_id, size in connection.execute(
        select(_F.id, _F.size).where(_F.list_id == list_id).order_by(_F.message.desc())
    ).all():
        if (room := room - size) < 0:
            too_old.append(file_id)
    connection.execute(delete(FILES).where(_F.id.in_(too_old)))
    for place, (file, data) in enumerate(files):
        row = {"list_id": list_id, "message": message, "place": place, "created_at": now, "data": data}
        connection.execute(insert(FILES).values(**file._asdict(), **row))


def of_messages(connection: Connection, list_id: str, messages: list[int]) -> list[StoredFile]:
    query = select(*(_F[name] for name in StoredFile._fields)).where(_F.list_id == list_id, _F.message.in_(messages))
    rows = connection.execute(query.order_by(_F.message, _F.place))
    return [StoredFile(row.id, row.name, FileKind(row.kind), row.media_type, row.size) for row in rows]


def data(connection: Connection, list_id: str, file_id: str) -> bytes | None:
    found: bytes | None = connection.scalar(select(_F.data).where(_F.list_id == list_id, _F.id == file_id))
    return found


def drop(connection: Connection, list_id: str, file_id: str | None = None) -> None:
    """One, or all of the list's."""
    connection.execute(delete(FILES).where(_F.list_id == list_id, *([_F.id == file_id] if file_id else [])))


def drop_expired(connection: Connection, now: float) -> None:
    connection.execute(delete(FILES).where(_F.created_at <= now - KEPT_SECONDS))
