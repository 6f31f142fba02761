"""Running a checked request on a list, and shaping its result."""

import json
from dataclasses import dataclass
from typing import Any

from taskcard.tasks import changes, graph, limits
from taskcard.tasks.changes import Update
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.refusal import Refusal
from taskcard.tools.arguments import Create, Delete, Get, List, Request

PAGE_TASKS = 200

Data = dict[str, Any]


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What a tool call gives back. A refusal is a result too, with the reason in `data["error"]`."""

    data: Data

    @property
    def is_error(self) -> bool:
        return not self.data["success"]


def refused(refusal: Refusal) -> ToolResult:
    return ToolResult({"success": False, "error": f"Nothing changed. {refusal}"})


def run(task_list: TaskList, request: Request, actor: Person | None, now: float, *, name_next: bool = True) -> Data:
    text_before = task_list.text_bytes
    match request:
        case Update():
            data = _update(task_list, request, actor, now, name_next)
        case Create():
            created = changes.create(task_list, request.batch, actor, now)
            changes.set_title(task_list, request.title or task_list.title or "", actor, now)
            data = {"tasks": [_brief(task) | ({"assigned": True} if task.assignee else {}) for task in created]}
        case Delete():
            data = _delete(task_list, request, actor, now)
        case Get():
            task = task_list.tasks.get(request.task_id)
            data = {"task": task and _whole(task_list, task)}
        case List():
            data = _page(task_list, request.after)
    if task_list.text_bytes > text_before:  # a list that is stored over the limit can still shrink
        limits.check_text_bytes(task_list.text_bytes)
    return {"success": True, **data}


def listed(task_list: TaskList, task: Task) -> Data:
    """A task as TaskList gives it, with nothing private."""
    return {**_brief(task), "blockedBy": list(map(str, graph.open_blockers(task_list, task))), **_optional(task)}


def _update(task_list: TaskList, wanted: Update, actor: Person | None, now: float, name_next: bool) -> Data:
    before, task, fields = changes.update(task_list, wanted, actor, now)
    data: Data = {"taskId": str(task.id), "updatedFields": fields}
    if task.status is not before.status:
        data["statusChange"] = {"from": before.status.value, "to": task.status.value}
    if name_next and wanted.status is Status.COMPLETED and (following := graph.next_task(task_list)):
        data["next"] = {"id": str(following.id), "subject": following.subject}
    if wanted.status in (Status.IN_PROGRESS, Status.COMPLETED) and (blockers := graph.open_blockers(task_list, task)):
        data["openBlockers"] = list(map(str, blockers))
    return data


def _delete(task_list: TaskList, request: Delete, actor: Person | None, now: float) -> Data:
    deleted = changes.delete(task_list, request.ids, actor, now)
    if request.as_status:
        [task] = deleted
        change = {"from": task.status.value, "to": "deleted"}
        return {"taskId": str(task.id), "updatedFields": ["status"], "statusChange": change}
    return {"deleted": [str(task.id) for task in deleted]}


def _page(task_list: TaskList, after: int) -> Data:
    following = [task for task in task_list.tasks.values() if task.id > after]
    page = [listed(task_list, task) for task in following[:PAGE_TASKS]]
    return {"tasks": page, "nextAfter": page[-1]["id"]} if len(following) > PAGE_TASKS else {"tasks": page}


def _brief(task: Task) -> Data:
    return {"id": str(task.id), "subject": task.subject, "status": task.status.value}


def _optional(task: Task) -> Data:
    fields = {"owner": task.owner, "activeForm": task.active_form, "held": task.is_held}
    fields |= {"failure": task.failure, "skipped": task.skipped, "assigned": task.assignee is not None}
    return {name: value for name, value in fields.items() if value}


def _whole(task_list: TaskList, task: Task) -> Data:
    return {
        **_brief(task),
        "description": task.description,
        "blockedBy": list(map(str, task.blocked_by)),
        "blocks": list(map(str, graph.blocks(task_list, task.id))),
        "metadata": json.loads(task.metadata),
        **_optional(task),
    }
