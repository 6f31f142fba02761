"""`taskcard backup`: a copy of the database, in a file or in another database."""

from pathlib import Path
from typing import Annotated

import typer

from taskcard_cli import common


def register(app: typer.Typer) -> None:
    app.command()(backup)


def backup(
    target: Annotated[str, typer.Argument(metavar="TARGET", help="A new file, or the URL of an empty database.")],
    database_url: common.DatabaseUrl = None,
) -> None:
    """Copy the database to a file, or into another database.

    Servers may run meanwhile. To move from SQLite to PostgreSQL, stop them and give a postgresql:// URL.
    `taskcard restore` puts a copy back.
    """
    from taskcard.service.backup import to_database, to_file

    url = common.settings_from(database_url=database_url).database_url.get_secret_value()
    if "://" not in target:
        file = Path(target).expanduser().absolute()
        typer.echo(f"Copied {to_file(url, file)} to {file}.")
        return
    copied = common.run(to_database(url, target))
    typer.echo(f"Copied {copied.rows:,} rows from {copied.source} to {copied.target}.")
    if copied.source_in_use:
        common.warn("A server used the source within the last 30 s. If it still runs, the copy will fall behind.")
