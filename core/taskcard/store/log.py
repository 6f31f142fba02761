"""Each list's latest records, with nothing private in them."""

import json
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from taskcard.store.statements import Prepared
from taskcard.store.tables.lists import LOG
from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.text import utf8_bytes

RECORDS_KEPT = 1_000
# A record's position counts the bytes before it, and none counts as less than this. So dropping what lies too far back
# keeps both limits, 1,000 records and 1 MiB, without counting or reading a row.
_LEAST_BYTES = 2**20 // RECORDS_KEPT
_SPAN = RECORDS_KEPT * _LEAST_BYTES

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_ADD = Prepared(insert(LOG))
_TRIM = Prepared(delete(LOG).where(LOG.c.list_id == bindparam("list_id"), LOG.c.position < bindparam("before")))


def add(connection: Connection, task_list: TaskList, records: Sequence[Record]) -> None:
    rows = []
    for record in records[-RECORDS_KEPT:]:
        if record.kind is not Kind.WROTE:
            text = _encode(record.brief())
            rows.append({"list_id": task_list.id, "position": task_list.log_position, "record": text})
            task_list.log_position += max(utf8_bytes(text), _LEAST_BYTES)
    if rows:
        _ADD.run_many(connection, rows)
        if task_list.log_position > _SPAN:
            _TRIM.run(connection, list_id=task_list.id, before=task_list.log_position - _SPAN)


def count(connection: Connection, list_id: str) -> int:
    return connection.scalar(select(func.count()).select_from(LOG).where(LOG.c.list_id == list_id)) or 0


def latest(connection: Connection, list_id: str, limit: int, skip: int = 0) -> list[Record]:
    """The newest first."""
    query = select(LOG.c.record).where(LOG.c.list_id == list_id).order_by(LOG.c.position.desc())
    return [Record.from_json(json.loads(text)) for text in connection.scalars(query.limit(limit).offset(skip))]
