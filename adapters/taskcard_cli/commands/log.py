"""`taskcard log`: who did what to a list. It holds no description, metadata or tool argument."""

import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from taskcard.text import drawn
from taskcard_cli import common, listing

if TYPE_CHECKING:
    from taskcard.tasks.records import Record
    from taskcard_server.settings import Settings


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def register(app: typer.Typer) -> None:
    app.command()(log)


def log(
    platform: common.Platform = None,
    user: common.User = None,
    conversation: common.Conversation = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print it.")] = Format.TABLE,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Print who did what to a list, oldest first, as a table or JSON.

    Without --platform and --user it is one of your terminal conversations: the latest, or that of --conversation.
    """
    settings = common.settings_from(database_url=database_url)
    records = common.run(_read(settings, platform, user, conversation))
    if output is Format.JSON:
        typer.echo(json.dumps({"records": list(map(_as_json, records))}))
    elif not records:
        common.warn("Nothing has happened in this list.")
    else:
        typer.echo("\n".join(_table(records, settings.language)))


async def _read(
    settings: "Settings", platform: str | None, user: str | None, conversation: str | None
) -> list["Record"]:
    from taskcard.service import queries

    async with common.opened_lists(settings) as lists:
        task_list = await listing.chosen_list(lists, platform, user, conversation)
        return (await queries.log(lists, task_list.id)).records[::-1] if task_list else []


def _table(records: list["Record"], language: str) -> list[str]:
    from taskcard.i18n import words_for
    from taskcard.views.log import deed

    words = words_for(language)
    rows = ([_time(r), f"{r.name} ({r.user})" if r.user else "agent", deed(r, words)] for r in records)
    return listing.aligned([["WHEN", "WHO", "WHAT"], *([drawn(cell) for cell in row] for row in rows)])


def _as_json(record: "Record") -> dict[str, Any]:
    return {
        "at": _time(record),
        "kind": record.kind,
        "by": {"user": record.user, "name": record.name} if record.user else None,
        "tasks": [diff._asdict() | {"id": str(diff.id)} for diff in record.diffs],
        "tasksLeftOut": record.left_out,
        "text": record.text,
        "facts": dict(record.facts),
    }


def _time(record: "Record") -> str:
    return datetime.fromtimestamp(record.at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
