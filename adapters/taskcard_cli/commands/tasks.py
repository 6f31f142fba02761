"""`taskcard tasks`: a list for scripts. Like the card, it holds no description and no metadata."""

import json
import re
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from taskcard.text import drawn
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard_server.settings import Settings

Row = dict[str, Any]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    MARKDOWN = "markdown"


def register(app: typer.Typer) -> None:
    app.command()(tasks)


def tasks(
    platform: common.Platform = None,
    user: common.User = None,
    conversation: common.Conversation = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print it.")] = Format.TABLE,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Print a list as a table, JSON or a Markdown checklist.

    Without --platform and --user it is one of your terminal conversations: the latest, or that of --conversation.
    """
    rows = common.run(_read(common.settings_from(database_url=database_url), platform, user, conversation))
    if output is Format.JSON:
        typer.echo(json.dumps({"tasks": rows}))
    elif not rows:
        common.warn("There are no tasks in this list.")
    else:
        typer.echo(drawn("\n".join(_table(rows) if output is Format.TABLE else map(_checkbox, rows))))


async def _read(settings: "Settings", platform: str | None, user: str | None, conversation: str | None) -> list[Row]:
    from taskcard.tasks.identity import Address
    from taskcard.tools.calls import listed
    from taskcard_cli.terminal import identity

    async with common.opened_lists(settings) as lists:
        if platform is not None or user is not None:
            scope = common.scope_from(platform, user, conversation)
        else:
            scope = await identity.latest_scope(lists) if conversation is None else identity.own_scope(conversation)
        task_list = await lists.read(Address(scope))
    return [listed(task_list, task) for task in task_list.tasks.values()] if task_list else []


def _table(rows: list[Row]) -> list[str]:
    from rich.cells import cell_len

    cells = [["ID", "STATUS", "BLOCKED BY", "OWNER", "SUBJECT"]] + [
        [row["id"], _status(row), ",".join(row["blockedBy"]) or "-", drawn(row.get("owner", "-")), row["subject"]]
        for row in rows
    ]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)] for line in cells
    )
    return ["  ".join(line).rstrip() for line in padded]


def _checkbox(row: Row) -> str:
    details = [
        _status(row).replace("_", " ") if _status(row) in ("in_progress", "held") else "",
        _escaped(row.get("owner", "")),
        f"blocked by {', '.join(row['blockedBy'])}" if row["blockedBy"] else "",
    ]
    # No "#" before the id, or a forge would link it to an issue.
    line = " · ".join(filter(None, [f"{row['id']}\\. {_escaped(row['subject'])}", *details]))
    return f"- [{'x' if row['status'] == 'completed' else ' '}] {line}"


def _status(row: Row) -> str:
    return "held" if row.get("held") else str(row["status"])


def _escaped(text: str) -> str:
    """A forge pings `@name` and links `#1` even after a backslash, but not across a word joiner."""
    return re.sub(r"[@#](?=\w)", "\\g<0>\u2060", re.sub(r"[\\`*_\[\]<>&~|$]", r"\\\g<0>", text))
