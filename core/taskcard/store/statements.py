"""Statements that work alike on both databases."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import ClauseElement, Connection, Table
from sqlalchemy.dialects.sqlite import Insert
from sqlalchemy.dialects.sqlite import insert as sqlite_insert


def upsert(connection: Connection, table: Table) -> Insert:
    """An INSERT that offers `on_conflict_do_nothing` and `on_conflict_do_update`."""
    if connection.dialect.name == "sqlite":
        return sqlite_insert(table)
    from sqlalchemy.dialects.postgresql import insert

    return insert(table)  # type: ignore[return-value]


class Prepared:
    """A statement on the path of every change: compiled once, then run on the driver's own connection.

    That spares SQLAlchemy's work for each execution, which is several times SQLite's own.
    Rows come back as plain tuples, and SQLite's booleans as integers.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled: dict[str, tuple[str, dict[str, Any]]] = {}

    def run(self, connection: Connection, **values: Any) -> Any:
        sql, constants = self._for(connection)
        return connection.connection.cursor().execute(sql, constants | values)

    def run_many(self, connection: Connection, rows: Iterable[Mapping[str, Any]]) -> None:
        sql, constants = self._for(connection)
        connection.connection.cursor().executemany(sql, [{**constants, **row} for row in rows])

    def _for(self, connection: Connection) -> tuple[str, dict[str, Any]]:
        name = connection.dialect.name
        if name not in self._compiled:
            compiled = self._statement.compile(dialect=connection.dialect)
            constants = {key: value for key, value in (compiled.params or {}).items() if value is not None}
            self._compiled[name] = str(compiled), constants
        return self._compiled[name]
