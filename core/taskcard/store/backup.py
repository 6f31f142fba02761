"""Copying a whole database as it is at one moment, even while servers write to it."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, func, insert, select
from sqlalchemy.exc import DBAPIError

from taskcard.errors import SetupError, StoreUnavailable
from taskcard.store.engine import make_engine, place_of
from taskcard.store.tables import METADATA

ROWS_AT_ONCE = 500


def snapshot(source: Path, target: Path) -> None:
    """Copy a SQLite file, in whatever release's format it is. The target appears only once it is whole."""
    try:
        # The folder is private, as the copy must be, and takes a journal away with it.
        with tempfile.TemporaryDirectory(prefix=".taskcard-", dir=target.parent) as folder:
            partial = Path(folder, target.name)
            partial.touch(mode=0o600)
            with closing(sqlite3.connect(source)) as connection:
                connection.execute("VACUUM INTO ?", [str(partial)])
            os.replace(partial, target)
    except OSError as error:
        raise SetupError(f"{target} cannot be written: {error.strerror}.") from None
    except sqlite3.Error as error:
        raise StoreUnavailable(f"{source} was not copied to {target}: {error}.") from None


def copy_rows(source: URL, target: URL) -> int:
    """Fill an empty database from another, both in this release's format. Returns how many rows there were."""
    try:
        with make_engine(source).connect() as reader, make_engine(target).connect() as writer:
            _begin(reader)
            _begin(writer)
            if any(writer.execute(select(table).limit(1)).first() for table in METADATA.sorted_tables):
                raise SetupError(f"The database {place_of(target)} has been used before. Copy into an empty one.")
            rows = sum(_copy_table(table, reader, writer) for table in METADATA.sorted_tables)
            writer.commit()
    except DBAPIError as error:
        reason = str(error.orig).strip().partition("\n")[0]  # the other lines may quote a row
        raise StoreUnavailable(f"Nothing was copied to {place_of(target)}: {reason}") from None
    return rows


def _begin(connection: Connection) -> None:
    """One transaction that sees one moment."""
    is_sqlite = connection.dialect.name == "sqlite"
    connection.exec_driver_sql("BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")


def _copy_table(table: Table, reader: Connection, writer: Connection) -> int:
    count = 0
    for rows in batches_of(reader, table):
        writer.execute(insert(table), rows)
        count += len(rows)
    advance_counter(writer, table)
    return count


def batches_of(connection: Connection, table: Table) -> Iterator[list[dict[str, Any]]]:
    parents_first = [key.parent.is_not(None) for key in table.foreign_keys if key.column.table is table]
    query = select(table).order_by(*parents_first).execution_options(yield_per=ROWS_AT_ONCE)
    for rows in connection.execute(query).mappings().partitions():
        yield [dict(row) for row in rows]


def advance_counter(connection: Connection, table: Table) -> None:
    """PostgreSQL's counter does not follow ids that were given to it. It is never turned back."""
    if connection.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        counter = func.pg_get_serial_sequence(table.name, column.name)
        connection.execute(select(func.setval(counter, func.greatest(func.max(column), func.nextval(counter)))))
