"""Putting people's and models' text before a model, so that it cannot pose as markup or instructions."""

import html
import json
from collections.abc import Iterable, Sequence

from taskcard.tasks.graph import open_blockers
from taskcard.tasks.model import Task, TaskList
from taskcard.text import drawn, shorten, utf8_bytes

_IDS_SHOWN = 8
_LABEL_BYTES = 130


def _escaped(text: str) -> str:
    lines = text.replace("\u2028", "\n").replace("\u2029", "\n")
    return html.escape(json.dumps(lines, ensure_ascii=False)[1:-1], quote=False)


def escaped_bytes(text: str) -> int:
    return utf8_bytes(_escaped(text))


def quoted(text: str, limit: int = _LABEL_BYTES) -> str:
    """One line in double quotes, with at most `limit` bytes between them."""
    return f'"{_escaped(shorten(drawn(text), limit, escaped_bytes))}"'


def id_list(ids: Sequence[int]) -> str:
    more = f" and {len(ids) - _IDS_SHOWN} more" if len(ids) > _IDS_SHOWN else ""
    return ", ".join(f"#{task_id}" for task_id in ids[:_IDS_SHOWN]) + more


def headline(task_list: TaskList, task: Task, subject_bytes: int) -> str:
    """A task's public fields, on one line."""
    parts = [f"#{task.id} [{task.status}] {quoted(task.subject, subject_bytes)}"]
    if task.owner:
        parts.append(f"owner {quoted(task.owner)}")
    if task.held_by is not None:
        parts.append(f"held by {quoted(task.held_by)}")
    if task.is_open and (blockers := open_blockers(task_list, task)):
        parts.append(f"blocked by {id_list(blockers)}")
    return ", ".join(parts)


def fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first lines that fit in `room` bytes, each with its line end."""
    taken = []
    for line in lines:
        room -= utf8_bytes(line) + 1
        if room < 0:
            break
        taken.append(line)
    return taken
