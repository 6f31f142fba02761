"""Between a list's values and its rows."""

import json
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from sqlalchemy import Boolean

from taskcard.store.tables.lists import LISTS
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Driver, Member, Status, Task, TaskList, Tombstone, TurnState
from taskcard.tasks.records import Notice, Record
from taskcard.tasks.requests import OpenRequest
from taskcard.tasks.runs import Run, RunState, Step

LIST_COLUMNS = tuple(LISTS.c.keys())
_FLAGS = frozenset(column.name for column in LISTS.c if isinstance(column.type, Boolean))
# Stored as they are, under the name that they have in a TaskList.
_PLAIN = (
    *("shared", "team", "closed", "told_apart", "title", "log_position", "message_changed_tasks", "is_direct"),
    *("interventions", "revision", "display_name", "next_id", "active_at", "text_bytes", "turn_number"),
    *("finished_turn", "connected_until", "quiet_messages", "run_of", "run_until"),
)
_JSON = ("notices", "tombstones", "announced", "awaited", "requests", "people", "heard_from", "called", "run")
_TURN = tuple("turn_holder" if name == "holder" else name for name in TurnState._fields)
STATE_COLUMNS = (*_PLAIN, "user_groups", *_JSON, *_TURN)
_own_state = attrgetter(*_PLAIN, "groups", *_JSON)
_UNKNOWN = (object(),) * len(STATE_COLUMNS)
_TASK_COLUMNS = tuple("metadata_json" if name == "metadata" else name for name in Task._fields)
_STATUSES = {status.value: status for status in Status}


def state_of(task_list: TaskList) -> tuple[object, ...]:
    """Everything about a list but its tasks, in a form that is quick to compare."""
    return (*_own_state(task_list), *task_list.turn)


def subagent_key(run: str, names: Sequence[str]) -> str:
    return "\n".join([f"\t{run}", *names] if run else names)


def names_in(key: str) -> tuple[str, tuple[str, ...]]:
    """The opposite of `subagent_key`. No name holds a tab."""
    names = key.split("\n") if key else []
    return (names[0][1:], tuple(names[1:])) if key.startswith("\t") else ("", tuple(names))


def list_from(row: dict[str, Any], scope: Scope | None = None) -> TaskList:
    """The list without its tasks. The scope by which it was found need not be checked again, unless it has moved."""
    if scope is None or scope.conversation != row["conversation"]:
        scope = Scope(row["platform"], row["user_id"], row["conversation"])
    plain: dict[str, Any] = {name: bool(row[name]) if name in _FLAGS else row[name] for name in _PLAIN}
    driver, *turn = (bool(row[name]) if name in _FLAGS else row[name] for name in _TURN)
    run_key, subagent = names_in(row["subagent"])
    return TaskList(
        row["id"],
        scope,
        subagent,
        row["root_id"],
        run_key,
        row["run"] and _run_from(row["run"]),
        turn=TurnState._make((Driver(str(driver)), *turn)),
        groups=tuple(_decoded(row["user_groups"])),
        notices=tuple(Notice(record and Record.from_json(record), *rest) for record, *rest in _decoded(row["notices"])),
        tombstones=tuple(Tombstone(*run) for run in _decoded(row["tombstones"])),
        announced=tuple(_decoded(row["announced"])),
        awaited=tuple(_decoded(row["awaited"])),
        requests=tuple(OpenRequest(*request) for request in _decoded(row["requests"])),
        people=people_from(row["people"]),
        heard_from=tuple(_decoded(row["heard_from"])),
        called=tuple((task_id, user) for task_id, user in _decoded(row["called"])),
        **plain,
    )


def _run_from(stored: str) -> Run:
    run = Run(*json.loads(stored))
    return run._replace(state=RunState(run.state), steps=tuple(map(Step._make, run.steps)))


def people_from(stored: str) -> tuple[Member, ...]:
    return tuple(member._replace(groups=tuple(member.groups)) for member in map(Member._make, _decoded(stored)))


def state_row(task_list: TaskList, since: Sequence[object] = _UNKNOWN) -> dict[str, Any]:
    """The columns that differ from an earlier `state_of`, or else all."""
    changed = (
        (name, new) for name, new, old in zip(STATE_COLUMNS, state_of(task_list), since, strict=True) if new != old
    )
    return {name: _encoded(value) for name, value in changed}


def _encoded(value: object) -> object:
    if isinstance(value, tuple | list):
        return json.dumps(value, ensure_ascii=False)
    return value.value if isinstance(value, Driver) else value


def _decoded(text: str) -> Any:
    return () if text == "[]" else json.loads(text)


def task_from(row: Sequence[Any]) -> Task:
    _, task_id, subject, description, status, active_form, owner, metadata, blocked_by, *rest = row
    *plain, sign_off, failure, skipped, granted, assignee, taken = rest
    blockers = tuple(map(int, blocked_by.split(","))) if blocked_by else ()
    texts = (subject, description, _STATUSES[status], active_form, owner, metadata)
    state = (bool(sign_off), failure, bool(skipped), tuple(_decoded(granted)), assignee, bool(taken))
    return Task._make((task_id, *texts, blockers, *plain, *state))


def task_row(task: Task, since: Task | None) -> dict[str, Any]:
    """The columns that differ from an earlier version of the task, or else all but its id."""
    pairs = zip(_TASK_COLUMNS, task, since or (task.id, *_UNKNOWN), strict=False)
    row: dict[str, Any] = {name: new for name, new, old in pairs if new != old}
    if "status" in row:
        row["status"] = str(task.status)
    if "granted" in row:
        row["granted"] = json.dumps(task.granted)
    if "blocked_by" in row:
        row["blocked_by"] = ",".join(map(str, task.blocked_by))
    return row
