"""`taskcard restore`: put a backup back."""

import sys
from typing import Annotated

import typer

from taskcard.errors import SetupError
from taskcard_cli import common


def register(app: typer.Typer) -> None:
    app.command()(restore)


def restore(
    backup: Annotated[str | None, typer.Argument(metavar="[BACKUP]", help="A file, or a database's URL.")] = None,
    lost: Annotated[
        bool, typer.Option("--lost", help="The database only took the place of a lost one. Replace all that it holds.")
    ] = False,
    in_place: Annotated[
        bool,
        typer.Option("--in-place", help="The database was put back with pg_restore or by hand. Make it safe to use."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Put the lists back as a backup has them. Stop every server first.

    Cards become true at the next start, nothing that was waiting runs, and what was revoked stays revoked.
    """
    from taskcard.service import restore as service

    if in_place == (backup is not None):
        raise SetupError("Name a backup, or give --in-place for a database that was put back by other means.")
    url = common.settings_from(database_url=database_url).database_url.get_secret_value()
    if not yes and sys.stdin.isatty():
        question = "End every token and session?" if in_place else "Replace the lists, and lose every later change?"
        typer.confirm(f"{question} This cannot be undone.", abort=True, err=True)
    outcome = common.run(service.restore(url, url if backup is None else backup, lost=lost, on_wait=_announce_wait))

    typer.echo(f"Restored {_lists(outcome.restored)}. The cards follow once a server runs.")
    if outcome.newer:
        typer.echo(f"Dropped {_lists(outcome.newer)} that the backup lacks.")
    if outcome.removed:
        typer.echo(f"Left out {_lists(outcome.removed)} removed since the backup.")
    if outcome.was_lost:
        typer.echo(
            "What happened after the backup is unknown, so every token, sign-in link and session has ended, and "
            "sharing is off. Users who were removed since are back: remove them again with `taskcard accounts remove`."
        )


def _announce_wait(seconds: float) -> None:
    common.warn(f"Waiting up to {seconds:.0f} s, to be sure that no server uses the database.")


def _lists(count: int) -> str:
    return f"{count:,} list{'' if count == 1 else 's'}"
