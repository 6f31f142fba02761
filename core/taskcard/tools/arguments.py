"""From a tool's raw arguments to a checked request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from taskcard.tasks import limits
from taskcard.tasks.changes import NO_REASON, NewTask, Update
from taskcard.tasks.model import Status
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tools.schemas import NEW_TASK, TOOLS
from taskcard.tools.values import (
    Fields,
    Reader,
    read_flag,
    read_id,
    read_id_list,
    read_ids,
    read_list,
    read_object,
    read_optional_id,
    read_status,
    read_text,
    shown,
    unpacked,
)


@dataclass(frozen=True, slots=True)
class Create:
    batch: tuple[NewTask, ...]
    title: str = ""


@dataclass(frozen=True, slots=True)
class List:
    after: int


@dataclass(frozen=True, slots=True)
class Get:
    task_id: int


@dataclass(frozen=True, slots=True)
class Delete:
    ids: tuple[int, ...]
    as_status: bool = False  # asked for through TaskUpdate, whose result has another shape


Request = Create | List | Get | Update | Delete

_SHAPES = {
    "TaskCreate": '{"tasks": [{"subject": "Run the tests", "description": "All of them must pass"}]}',
    "TaskList": "{}",
    "TaskGet": '{"taskId": "3"}',
    "TaskUpdate": '{"taskId": "3", "status": "completed"}',
    "TaskDelete": '{"taskIds": ["3", "4"]}',
}
_CLEARABLE = ("owner", "activeForm", "active_form")
_MANY_VALUES = 300
_LONG_TEXT = 16_000
_POSITION = re.compile(r"\$([0-9]{1,9})")


def read_request(tool: object, arguments: object, *, by_person: bool) -> Request:
    if not isinstance(tool, str) or tool not in TOOLS:
        raise Refusal(f"There is no tool {shown(tool)}. The task tools are: {', '.join(TOOLS)}.")
    if arguments is None or (isinstance(arguments, str) and arguments.strip() in ("", "null")):
        arguments = {}
    arguments = unpacked(arguments, "The input", _SHAPES[tool])
    if tool == "TaskCreate" and isinstance(arguments, list):
        arguments = {"tasks": arguments}
    given = read_object(arguments, "The input", _SHAPES[tool])
    match tool:
        case "TaskCreate":
            return _read_create(given, by_person)
        case "TaskUpdate":
            return _read_update(given, by_person)
        case "TaskDelete":
            return _read_delete(given)
        case "TaskGet":
            return Get(_task_id(_GET.read(given), tool))
        case _:
            return List(_LIST.read(given).get("after", 0))


def is_large(arguments: object) -> bool:
    """Whether reading these may take long enough for others to notice. It looks at a few hundred values at most."""
    values = [arguments]
    for value in values:
        if isinstance(value, str):
            if len(value) > _LONG_TEXT:
                return True
        elif isinstance(value, Mapping | list | tuple):
            if len(values) + len(value) > _MANY_VALUES:
                return True
            values.extend(value.values() if isinstance(value, Mapping) else value)
    return False


def _text_readers(by_person: bool) -> dict[str, Reader]:
    line_limit = limits.PERSON_SUBJECT_CHARACTERS if by_person else limits.AGENT_SUBJECT_CHARACTERS

    def line(value: object, where: str) -> str:
        return limits.optional_line(read_text(value, where), where, line_limit)

    return {
        "subject": lambda value, where: limits.subject_line(read_text(value, where), where, line_limit),
        "description": lambda value, where: limits.description_text(read_text(value, where), where),
        "activeForm": line,
        "owner": lambda value, where: limits.optional_line(read_text(value, where), where, limits.OWNER_CHARACTERS),
        "metadata": read_object,
        "status": read_status,
        "held": read_flag,
    }


def _read_blockers(value: object, where: str) -> tuple[int | str, ...]:
    """Ids as integers, and positions in the batch as "$n"."""
    return tuple(
        item.strip() if isinstance(item, str) and _POSITION.fullmatch(item.strip()) else read_id(item, where)
        for item in read_id_list(value, where)
    )


def _read_failure(value: object, where: str) -> str:
    return limits.optional_line(read_text(value, where), where, limits.FAILURE_CHARACTERS)


def _new_task_fields(by_person: bool) -> Fields:
    return Fields({**_text_readers(by_person), "blockedBy": _read_blockers}, NEW_TASK["properties"])


def _update_fields(by_person: bool) -> Fields:
    edges = dict.fromkeys(("addBlockedBy", "addBlocks", "removeBlockedBy", "removeBlocks"), read_ids)
    for_people = {"skipped": read_flag} if by_person else {}
    readers = {"taskId": read_id, "failure": _read_failure, **_text_readers(by_person), **edges, **for_people}
    published = [*TOOLS["TaskUpdate"].schema["properties"], *for_people]
    return Fields(readers, published, id="taskId", blockedBy="addBlockedBy")


_NEW_TASK = {by_person: _new_task_fields(by_person) for by_person in (False, True)}
_UPDATE = {by_person: _update_fields(by_person) for by_person in (False, True)}
_CREATE = Fields(
    {
        "tasks": lambda value, where: read_list(value, where, _SHAPES["TaskCreate"]),
        "title": lambda value, where: limits.optional_line(read_text(value, where), where, limits.TITLE_CHARACTERS),
    },
    ["tasks", "title"],
)
_LIST = Fields({"after": read_optional_id}, ["after"])
_GET = Fields({"taskId": read_id}, ["taskId"], id="taskId")
_DELETE = Fields({"taskId": read_optional_id, "taskIds": read_ids}, ["taskId", "taskIds"], id="taskId")


def _task_id(values: Mapping[str, Any], tool: str) -> int:
    if "taskId" not in values:
        raise Refusal(f"{tool} needs taskId, like this: {_SHAPES[tool]}. Call TaskList for the current ids.")
    return int(values["taskId"])


def _read_create(given: Mapping[Any, object], by_person: bool) -> Create:
    fields, title = _NEW_TASK[by_person], ""
    if given.get("tasks") is None and any(map(fields.knows, given)):
        items: list[object] = [{key: value for key, value in given.items() if key != "tasks"}]
    else:
        given = {key: value for key, value in given.items() if value is not None or not fields.knows(key)}
        values = _CREATE.read(given)
        items, title = values.get("tasks", []), values.get("title", "")
    if not items:
        raise Refusal(f"TaskCreate needs at least one task in tasks, like this: {_SHAPES['TaskCreate']}")
    # A batch that no list could hold is not read to its end.
    limits.check_task_count(len(items))
    batch, edges, characters = [], 0, 0
    for index, item in enumerate(items):
        batch.append(new := _read_new_task(item, index, len(items), fields))
        edges += len(set(new.blocked_by)) + len(set(new.blocked_by_positions))
        limits.check_edge_count(edges)
        characters += len(new.description) + len(new.metadata)
        limits.check_text_bytes(characters)
    return Create(tuple(batch), title)


def _read_new_task(item: object, index: int, batch_size: int, fields: Fields) -> NewTask:
    where = f"tasks[{index}]"
    values = fields.read(read_object(item, where, '{"subject": "...", "description": "..."}'), where + ".")
    for required in ("subject", "description"):
        if required not in values:
            raise Refusal(f"{where}.{required} is missing. Every task needs a subject and a description.")
    if values.get("status", "pending") != "pending":
        raise Refusal(f"{where}.status cannot be set on a new task. Leave it out, and then use TaskUpdate.")
    blockers = values.get("blockedBy", ())
    positions = tuple(int(blocker[1:]) for blocker in blockers if isinstance(blocker, str))
    for position in positions:
        if position == index + 1:
            raise Refusal(
                f'{where}.blockedBy names "${position}", which is that task itself, and a task cannot wait for itself. '
                f'Send the call again without "${position}" on that task; the first task usually needs no blockedBy.',
                Reason.WAITS_FOR_ITSELF,
                id=position,
            )
        if not 1 <= position <= batch_size:
            raise Refusal(f'{where}.blockedBy names "${position}", but this batch has only "$1" to "${batch_size}".')
    return NewTask(
        values["subject"],
        values["description"],
        values.get("activeForm") or None,
        values.get("owner") or None,
        limits.merged_metadata("{}", values["metadata"], where + ".metadata") if "metadata" in values else "{}",
        tuple(blocker for blocker in blockers if isinstance(blocker, int)),
        positions,
        values.get("held", False),
    )


def _read_update(given: Mapping[Any, object], by_person: bool) -> Update | Delete:
    fields = _UPDATE[by_person]
    values = fields.read(given)
    if by_person and values.keys() <= {"taskId"}:
        # With nothing else to change, a person's null can only mean "clear it".
        values = fields.read({key: "" if key in _CLEARABLE else value for key, value in given.items()})
    if values.keys() <= {"taskId"}:
        raise Refusal(f"TaskUpdate names no field to change. The accepted fields are: {fields.accepted}.")
    task_id, status = _task_id(values, "TaskUpdate"), values.get("status")
    failure = values.get("failure")
    if status == "failed":
        status, failure = None, failure or NO_REASON
    if failure and (status not in (None, "pending") or values.get("skipped")):
        raise Refusal("failure returns a task to pending, and contradicts any other status. Give one of them.")
    if values.get("skipped") and (status not in (None, "completed") or values.get("held")):
        raise Refusal("skipped completes a task, and contradicts a hold or any other status. Give one of them.")
    if values.get("held") and status not in (None, "pending"):
        raise Refusal(f"held and status {status} contradict each other, as a held task is pending. Give one of them.")
    for add, remove in (("addBlockedBy", "removeBlockedBy"), ("addBlocks", "removeBlocks")):
        if add in values and (both := set(values[add]).intersection(values.get(remove, ()))):
            raise Refusal(f"{add} and {remove} contradict each other: both name #{min(both)}. Give it in one.")
    if status == "deleted":
        return Delete((task_id,), as_status=True)
    return Update(
        task_id,
        subject=values.get("subject"),
        description=values.get("description"),
        active_form=values.get("activeForm"),
        owner=values.get("owner"),
        metadata=values.get("metadata"),
        status=None if status is None else Status(status),
        held=values.get("held"),
        failure=failure,
        skipped=values.get("skipped"),
        add_blocked_by=values.get("addBlockedBy", ()),
        add_blocks=values.get("addBlocks", ()),
        remove_blocked_by=values.get("removeBlockedBy", ()),
        remove_blocks=values.get("removeBlocks", ()),
    )


def _read_delete(given: Mapping[Any, object]) -> Delete:
    values = _DELETE.read(given)
    several, one = values.get("taskIds", ()), (values["taskId"],) if "taskId" in values else ()
    if several and one and several != one:
        raise Refusal("taskId and taskIds contradict each other. Give all the ids in taskIds alone.")
    if not (several or one):
        raise Refusal(f"TaskDelete needs taskId, or at least one id in taskIds, like this: {_SHAPES['TaskDelete']}")
    return Delete(several or one)
