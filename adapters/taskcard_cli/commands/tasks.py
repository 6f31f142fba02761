"""`taskcard tasks`: a list for scripts. Like the card, it holds no description and no metadata."""

import json
import re
from enum import StrEnum
from itertools import starmap
from typing import TYPE_CHECKING, Annotated, Any

import typer

from taskcard.text import drawn
from taskcard_cli import common, listing

if TYPE_CHECKING:
    from taskcard_server.settings import Settings

Row = dict[str, Any]
# What a list shows in place of a task's status. A blocked task has its blockers beside it.
_MARKS = {"held": "held", "sign_off": "needs_approval", "failed": "failed", "skipped": "skipped"}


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
        typer.echo(json.dumps({"tasks": [row for row, _ in rows]}))
    elif not rows:
        common.warn("There are no tasks in this list.")
    else:
        typer.echo(drawn("\n".join(_table(rows) if output is Format.TABLE else starmap(_checkbox, rows))))


async def _read(
    settings: "Settings", platform: str | None, user: str | None, conversation: str | None
) -> list[tuple[Row, str]]:
    """Each task as TaskList gives it, with its status as people read it."""
    from taskcard.tools.calls import listed
    from taskcard.views.card import task_state

    async with common.opened_lists(settings) as lists:
        task_list = await listing.chosen_list(lists, platform, user, conversation)
    if task_list is None:
        return []
    tasks = task_list.tasks.values()
    return [(listed(task_list, task), _MARKS.get(task_state(task_list, task), task.status.value)) for task in tasks]


def _table(rows: list[tuple[Row, str]]) -> list[str]:
    cells = [["ID", "STATUS", "BLOCKED BY", "OWNER", "SUBJECT"]] + [
        [row["id"], status, ",".join(row["blockedBy"]) or "-", drawn(row.get("owner", "-")), row["subject"]]
        for row, status in rows
    ]
    return listing.aligned(cells)


def _checkbox(row: Row, status: str) -> str:
    details = [
        "" if status in ("pending", "completed") else status.replace("_", " "),
        "" if row.get("failure") == status else _escaped(row.get("failure", "")),
        _escaped(row.get("owner", "")),
        f"blocked by {', '.join(row['blockedBy'])}" if row["blockedBy"] else "",
    ]
    # No "#" before the id, or a forge would link it to an issue.
    line = " · ".join(filter(None, [f"{row['id']}\\. {_escaped(row['subject'])}", *details]))
    return f"- [{'x' if row['status'] == 'completed' else ' '}] {line}"


def _escaped(text: str) -> str:
    """A forge pings `@name` and links `#1` even after a backslash, but not across a word joiner."""
    return re.sub(r"[@#](?=\w)", "\\g<0>\u2060", re.sub(r"[\\`*_\[\]<>&~|$]", r"\\\g<0>", text))
