"""Bringing a database to this release's format, safely while other processes start too."""

import threading
from pathlib import Path

from sqlalchemy import Connection, inspect, text

from taskcard.errors import SetupError
from taskcard.store import leases
from taskcard.store.database import Database

VERSION_TABLE = "taskcard_version"
MIGRATIONS = Path(__file__).parent / "migrations"
# A migration's file name starts with its revision, so the usual start needs no slow import of Alembic.
REVISIONS = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))
_MIGRATION_LOCK = 0x7461736B
_ALEMBIC_IN_USE = threading.Lock()  # it keeps its context in module globals


async def prepare(database: Database, now: float, *, upgrade_in_use: bool) -> None:
    revision = await database.read(lambda connection: known_revision(connection, database.place))
    if revision != REVISIONS[-1]:
        if revision and not upgrade_in_use:
            await database.write(lambda connection: leases.cap(connection, leases.SERVER, now + leases.SERVER_SECONDS))
        await database.write(lambda connection: _upgrade(connection, database, now, upgrade_in_use))
    if database.is_sqlite:
        # Switching the journal does not wait for a lock as other statements do.
        await database.when_free(lambda connection: connection.scalar(text("PRAGMA journal_mode = WAL")))


def known_revision(connection: Connection, place: str) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    if revision is not None and revision not in REVISIONS:
        raise SetupError(
            f"The database {place} was written by a newer release of taskcard (format {revision}; this one reads "
            f"up to {REVISIONS[-1]}). It was left untouched. Upgrade taskcard."
        )
    return revision


def _upgrade(connection: Connection, database: Database, now: float, upgrade_in_use: bool) -> None:
    from alembic import command
    from alembic.config import Config

    if not database.is_sqlite:
        connection.execute(text("SET LOCAL lock_timeout = 0"))
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
    revision = known_revision(connection, database.place)
    if revision == REVISIONS[-1]:  # another process got here first
        return
    if revision and not upgrade_in_use and (leases.expiry(connection, leases.SERVER) or 0) > now:
        raise SetupError(
            f"The database {database.place} needs an upgrade, but an older `taskcard serve` is using it. "
            "Restart that server with this release first."
        )
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with _ALEMBIC_IN_USE:
        command.upgrade(config, "head")
