"""Reversing a person's last change."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from taskcard.tasks import changes, graph, limits, notices
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.refusal import Reason, Refusal

LIFETIME_SECONDS = 24 * 3600
MOST_BYTES = 2**20
_BYTES_A_TASK = 300  # beside its texts
_CHANGES = (Kind.ADDED, Kind.CHANGED, Kind.DELETED, Kind.TITLED)


class Entry(NamedTuple):
    id: int
    before: Mapping[str, Any] | None  # the fields that differed; None for a task that was added
    digest: str  # of the task as the change left it


class Undo(NamedTuple):
    key: str
    entries: tuple[Entry, ...] = ()
    titles: tuple[str | None, str | None] | None = None  # before and after, if they differ
    obstacle: str | None = None  # the name of the Reason why there is no way back


def key_of(task_list: TaskList) -> str:
    """Names the change that this transaction makes."""
    return f"{task_list.log_position:x}"


def can_restore(tasks: Iterable[Task]) -> bool:
    return sum(task.text_bytes + _BYTES_A_TASK for task in tasks) <= MOST_BYTES


def way_back(task_list: TaskList, old: Mapping[int, Task], old_title: str | None) -> tuple[str, Undo] | None:
    """Whose change this transaction is, and how to reverse it."""
    key, new = key_of(task_list), task_list.tasks
    change = next((r for r in task_list.records if r.user and r.kind in _CHANGES and not r.facts.get("undo")), None)
    if change is None or change.user is None:
        answers = (d for d in task_list.decisions.values() if d.user and d.result.is_answer)
        return next(((str(d.user), Undo(key, obstacle=Reason.ANSWER_STANDS.name)) for d in answers), None)
    if not can_restore(old[i] for i in task_list.touched if i in old and i not in new):
        return change.user, Undo(key, obstacle=Reason.TOO_LARGE_TO_UNDO.name)
    entries = tuple(
        Entry(i, changes.diff_of(old[i], new.get(i)).before if i in old else None, _digest(new.get(i)))
        for i in sorted(task_list.touched)
    )
    return change.user, Undo(key, entries, None if old_title == task_list.title else (old_title, task_list.title))


def reverse(task_list: TaskList, undo: Undo, person: Person, now: float) -> list[Task]:
    """Returns the tasks that it was about."""
    if undo.obstacle:
        raise Refusal("That cannot be undone.", Reason[undo.obstacle])
    current, text_before = task_list.tasks.copy(), task_list.text_bytes
    restored = [_restored(current.get(e.id), e.before) for e in _unchanged(task_list, undo) if e.before is not None]
    added = [entry.id for entry in undo.entries if entry.before is None]
    for task in restored:
        task_list.put(task)
    task_list.tasks = dict(sorted(task_list.tasks.items()))
    gone = set(added)
    # Tasks that came or went since may have left an edge with nothing at its end.
    if cut := [t.id for t in task_list.tasks.values() if t.id not in gone and _dangles(task_list, t, gone)]:
        raise _changed_since(cut)
    first, title = len(task_list.records), task_list.title
    if added:
        changes.delete(task_list, added, person, now)
        task_list.title = title  # it was there before them, even if the list is empty again
    changes.forget_deleter(task_list, {task.id for task in restored if task.id not in current})
    _record(task_list, current, restored, person, now)
    if undo.titles and undo.titles[1] == title:
        changes.set_title(task_list, undo.titles[0] or "", person, now)
    task_list.records[first:] = [record._replace(facts={"undo": True}) for record in task_list.records[first:]]
    graph.check_edges(task_list, {})
    if len(task_list.tasks) > len(current):
        limits.check_task_count(len(task_list.tasks))
    if task_list.text_bytes > text_before:
        limits.check_text_bytes(task_list.text_bytes)
    return [*restored, *(current[task_id] for task_id in added)]


def _unchanged(task_list: TaskList, undo: Undo) -> tuple[Entry, ...]:
    changed = [entry.id for entry in undo.entries if _digest(task_list.tasks.get(entry.id)) != entry.digest]
    if changed or (undo.titles and not undo.entries and undo.titles[1] != task_list.title):
        raise _changed_since(changed)
    return undo.entries


def _dangles(task_list: TaskList, task: Task, gone: set[int]) -> bool:
    return any(blocker in gone or blocker not in task_list.tasks for blocker in task.blocked_by)


def _changed_since(ids: list[int]) -> Refusal:
    return Refusal("Those tasks have changed since.", Reason.CHANGED_SINCE, ids=ids)


def _restored(current: Task | None, before: Mapping[str, Any]) -> Task:
    """An approval "for this task" ended with that run of it, and does not come back."""
    fields = {**(current._asdict() if current else {}), **before}
    granted = current.granted if current and "granted" not in before else ()
    typed: dict[str, Any] = {
        "status": Status(fields["status"]),
        "blocked_by": tuple(fields["blocked_by"]),
        "granted": granted,
    }
    return Task(**(fields | typed))


def _record(task_list: TaskList, old: Mapping[int, Task], restored: list[Task], person: Person, now: float) -> None:
    if back := tuple(changes.diff_of(None, task) for task in restored if task.id not in old):
        notices.record(task_list, Record.by(person, Kind.ADDED, now, back))
    for task in restored:
        if old.get(task.id, task) != task:
            notices.record(task_list, Record.by(person, Kind.CHANGED, now, (changes.diff_of(old[task.id], task),)))


def _digest(task: Task | None) -> str:
    """It only has to notice a change, and a full list has 16 MiB to get through."""
    if task is None:
        return ""
    times = [None if value is None else float(value) for value in (task.started_at, task.completed_at, task.duration)]
    rest = task._replace(description="", metadata="", started_at=None, completed_at=None, duration=None)
    texts = (task.description, task.metadata, repr((tuple(rest), times)))
    return "-".join(f"{zlib.crc32(text.encode()):x}" for text in texts)
