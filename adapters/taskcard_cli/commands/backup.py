"""`taskcard backup`: a copy of the database, in a file or in another database."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taskcard.errors import SetupError
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard_server.settings import Settings


def register(app: typer.Typer) -> None:
    app.command()(backup)


def backup(
    target: Annotated[str, typer.Argument(metavar="TARGET", help="A new file, or the URL of an empty database.")],
    database_url: common.DatabaseUrl = None,
) -> None:
    """Copy the database to a file, or into another database.

    Servers may run meanwhile. To move from SQLite to PostgreSQL, stop them and give a postgresql:// URL.
    """
    from taskcard.store.backup import snapshot
    from taskcard.store.engine import parse_url

    settings = common.settings_from(database_url=database_url)
    source = parse_url(settings.database_url.get_secret_value())
    source_file = Path(str(source.database)) if source.drivername == "sqlite" else None
    if source_file and not source_file.is_file():
        raise SetupError(f"There is no database at {source_file}. Check TASKCARD_DATABASE_URL.")
    if "://" in target:
        common.run(_copy_rows(settings, target))
        return
    file = Path(target).expanduser().absolute()
    if file.exists():
        raise SetupError(f"{file} exists, and a backup never replaces anything. Name a new file.")
    if source_file is None:
        raise SetupError("Back PostgreSQL up with pg_dump. To copy it into a SQLite database, give sqlite:///FILE.")
    snapshot(source_file, file)
    typer.echo(f"Copied {source_file} to {file}.")


async def _copy_rows(settings: "Settings", target_url: str) -> None:
    import asyncio

    from taskcard.service.lists import open_lists
    from taskcard.store import leases
    from taskcard.store.backup import copy_rows

    async with common.opened_lists(settings) as source, open_lists(target_url, upgrade_in_use=False) as target:
        rows = await asyncio.to_thread(copy_rows, source.database.url, target.database.url)
        used_until = await source.database.read(lambda connection: leases.expiry(connection, leases.SERVER))
    typer.echo(f"Copied {rows:,} rows from {source.database.place} to {target.database.place}.")
    if (used_until or 0) > source.now():
        common.warn("A server used the source within the last 30 s. If it still runs, the copy will fall behind.")
