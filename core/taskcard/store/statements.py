"""Statements that work alike on both databases."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, cast

from sqlalchemy import ClauseElement, Connection, Table
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.dialects.sqlite import insert as sqlite_insert
from sqlalchemy.sql.compiler import SQLCompiler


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
        # psycopg works out how to send and read each type anew for a new cursor, which doubles its cost.
        cursor = connection.info.pop(self, None) or _raw_cursor(connection)
        if cursor.execute(sql, parameters).rowcount <= 1:  # a cursor holds on to its last rows
            connection.info[self] = cursor
        return cursor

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
