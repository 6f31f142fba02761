"""Tasks as short lines for a model."""

from collections.abc import Iterable, Sequence

from taskcard.tasks.graph import open_blockers
from taskcard.tasks.model import Task, TaskList
from taskcard.tasks.quoting import quoted
from taskcard.text import utf8_bytes

_IDS_SHOWN = 8


def id_list(ids: Sequence[int], left_out: int = 0) -> str:
    left_out += max(0, len(ids) - _IDS_SHOWN)
    more = f" and {left_out} more" if left_out else ""
    return ", ".join(f"#{task_id}" for task_id in ids[:_IDS_SHOWN]) + more


def headline(task_list: TaskList, task: Task, subject_bytes: int) -> str:
    """A task's public fields, on one line."""
    parts = [f"#{task.id} [{task.status}] {quoted(task.subject, subject_bytes)}"]
    if task.owner:
        parts.append(f"{'for a person to do:' if task.assignee else 'owner'} {quoted(task.owner)}")
    if task.held_by is not None:
        parts.append(f"held by {quoted(task.held_by)}")
    elif task.sign_off:
        parts.append("held until a person approves it")
    if task.failure is not None:
        parts.append(f"failed: {quoted(task.failure, subject_bytes)}")
    if task.skipped:
        parts.append("skipped by a person")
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
