"""Statements that work alike on both databases."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple, cast

from cachetools import FIFOCache
from sqlalchemy import ClauseElement, Connection, Table
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.dialects.sqlite import insert as sqlite_insert
from sqlalchemy.sql.compiler import SQLCompiler

_HELD_BACK, _CURSORS = "held back", "cursors"  # in a connection's `info`
_KEPT = 128


def upsert(connection: Connection, table: Table) -> Insert:
    """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite_insert(table)
    from sqlalchemy.dialects.postgresql import insert

    return insert(table)  # type: ignore[return-value]


class Prepared:
    """A statement on the path of every change: compiled once, then run on the driver's own connection.

    That spares SQLAlchemy's work for each execution, which is several times SQLite's own.
    Rows come back as plain tuples, and SQLite's booleans as integers. Read them before the statement runs again.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}

    def run(self, connection: Connection, **values: Any) -> Any:
        sql, constants, in_order = self._for(connection)
        parameters = in_order(constants | values if constants else values)
        if connection.dialect.name == "sqlite":
            return connection.connection.cursor().execute(sql, parameters)
        if (held_back := connection.info.get(_HELD_BACK)) is not None:
            return held_back.append((sql, parameters))
        return _run_on_postgres(connection, sql, parameters)

    def run_many(self, connection: Connection, rows: Sequence[Mapping[str, Any]]) -> None:
        if len(rows) == 1:
            self.run(connection, **rows[0])
        elif rows:
            sql, constants, in_order = self._for(connection)
            cursor = connection.connection.cursor() if connection.dialect.name == "sqlite" else _raw_cursor(connection)
            cursor.executemany(sql, [in_order({**constants, **row}) for row in rows])

    def _for(self, connection: Connection) -> "_Compiled":
        name = connection.dialect.name
        if name not in self._compiled:
            dialect = cast(Any, type(connection.dialect))(paramstyle="qmark" if name == "sqlite" else "numeric_dollar")
            compiled = self._statement.compile(dialect=dialect)
            assert isinstance(compiled, SQLCompiler)
            constants = {key: value for key, value in compiled.params.items() if value is not None}
            self._compiled[name] = _Compiled(str(compiled), constants, _picking(compiled.positiontup or []))
        return self._compiled[name]


@contextmanager
def in_one_trip(connection: Connection) -> Iterator[None]:
    """On PostgreSQL, the block's prepared statements go as one at its end, since each trip costs more than a rule does.

    They must be writes to different rows, in any order, whose results nobody reads.
    """
    if connection.dialect.name == "sqlite":
        yield
        return
    info, held_back = connection.info, list[tuple[str, Sequence[Any]]]()
    info[_HELD_BACK] = held_back
    try:
        yield
    finally:
        del info[_HELD_BACK]
    sql = _joined(*((sql, len(parameters)) for sql, parameters in held_back))
    _run_on_postgres(connection, sql, [each for _, parameters in held_back for each in parameters])


@lru_cache(_KEPT)
def _joined(*statements: tuple[str, int]) -> str:
    """Each comes with the number of its parameters, by which those of the next are moved up."""
    parts, before = list[str](), 0
    for sql, count in statements:
        pieces = re.split(r"(?<=\$)(\d+)", sql)
        pieces[1::2] = [str(int(number) + before) for number in pieces[1::2]]
        parts.append(f"write{len(parts)} AS ({''.join(pieces)})")
        before += count
    return f"WITH {', '.join(parts)} SELECT"


def _run_on_postgres(connection: Connection, sql: str, parameters: Sequence[Any]) -> Any:
    """psycopg works out how to send and read each type anew for a new cursor, so each statement keeps its own."""
    if (cursors := connection.info.get(_CURSORS)) is None:
        cursors = connection.info[_CURSORS] = FIFOCache[str, Any](_KEPT)
    cursor = cursors.get(sql) or cursors.setdefault(sql, _raw_cursor(connection))
    if cursor.execute(sql, parameters).rowcount > 1:  # it would hold on to its rows
        del cursors[sql]
    return cursor


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    in_order: Callable[[Mapping[str, Any]], Sequence[Any]]


def _picking(names: list[str]) -> Callable[[Mapping[str, Any]], Sequence[Any]]:
    return itemgetter(*names) if len(names) > 1 else lambda values: [values[name] for name in names]


def _raw_cursor(connection: Connection) -> Any:
    """It takes PostgreSQL's own `$1`."""
    from psycopg import RawCursor

    return RawCursor(cast(Any, connection.connection.driver_connection))
