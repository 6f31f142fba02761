"""A released format's dump, as a database of that format on SQLite or PostgreSQL."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from taskcard.store import schema
from taskcard.store.backup import advance_counter, batches_of
from taskcard.store.engine import make_engine, parse_url

REVISIONS = sorted(path.stem for path in Path(__file__).parent.glob("*.sql"))


def load(revision, url, changes=""):
    """Returns the facts in the dump's first line. `changes` is SQL for SQLite, in that format."""
    dump = Path(__file__).with_name(f"{revision}.sql").read_text("utf-8")
    target = parse_url(url)
    with TemporaryDirectory() as folder:
        file = target.database if target.drivername == "sqlite" else f"{folder}/dump.db"
        with closing(sqlite3.connect(file)) as database:
            database.executescript(dump + changes)
        if target.drivername != "sqlite":
            _copy(parse_url(f"sqlite:///{file}"), target, revision)
    return json.loads(dump.splitlines()[0].removeprefix("--"))


def _copy(source, target, revision):
    """The release's own migrations build the tables, as they did for its users."""
    with make_engine(source).connect() as reader, make_engine(target).begin() as writer:
        config = Config(attributes={"connection": writer})
        config.set_main_option("script_location", str(schema.MIGRATIONS))
        command.upgrade(config, revision)
        tables = sa.MetaData()
        tables.reflect(writer)
        for table in tables.sorted_tables:
            if table.name != schema.VERSION_TABLE:
                for rows in batches_of(reader, table):
                    writer.execute(table.insert(), rows)
                advance_counter(writer, table)
