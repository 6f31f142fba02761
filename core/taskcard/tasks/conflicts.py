"""A form remembers what it showed, so that saving it cannot overwrite a change that its person has not seen."""

import zlib
from collections.abc import Mapping

from taskcard.tasks.model import Task
from taskcard.tasks.refusal import Reason, Refusal

_FINGERPRINTS = 999_999  # a button's data has room for six digits


def field_text(task: Task, field: str) -> str:
    """A description that only repeats the subject counts as empty."""
    return {
        "subject": task.subject,
        "description": "" if task.description == task.subject else task.description,
        "owner": task.owner or "",
        "blockers": ", ".join(f"#{blocker}" for blocker in task.blocked_by),
    }[field]


def fingerprint(task: Task, field: str) -> int:
    """Never 0."""
    return zlib.crc32(field_text(task, field).encode()) % _FINGERPRINTS + 1


def check_seen(before: Task, after: Task, seen: Mapping[str, int]) -> None:
    """`seen` has the fingerprints that the form showed. Two people who want the same text are in no conflict."""
    for field, shown in seen.items():
        theirs, yours = field_text(before, field), field_text(after, field)
        if shown != fingerprint(before, field) and theirs != yours:
            text = f"The {field} of task #{before.id} changed meanwhile."
            raise Refusal(text, Reason.EDIT_CONFLICT, field=field, theirs=theirs, yours=yours)
