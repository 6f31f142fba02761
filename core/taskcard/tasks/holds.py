"""What a person's hold keeps the agent from doing."""

from collections.abc import Collection

from taskcard.tasks.graph import held_blocker
from taskcard.tasks.model import Task, TaskList
from taskcard.tasks.refusal import Reason, Refusal


def guard_task(task: Task, attempt: str) -> None:
    if task.held_by is not None:
        raise Refusal(
            f"Task #{task.id} is on hold: it is held by {task.held_by}, so you cannot {attempt}. "
            "Only a person can release it. Do other work, or say that you are waiting.",
            Reason.HELD,
        )


def guard_progress(task_list: TaskList, task: Task) -> None:
    if held := held_blocker(task_list, task):
        guard_task(held, f"start or complete #{task.id}, which waits for it")


def guard_deletion(task_list: TaskList, ids: Collection[int]) -> None:
    for task_id in ids:
        guard_task(task_list.tasks[task_id], "delete it")
    # Deleting a neighbour would remove the held task's edge to it.
    for task in task_list.tasks.values():
        for blocker in task.blocked_by:
            if task.id in ids:
                guard_task(task_list.tasks[blocker], f"delete #{task.id}, which waits for it")
            elif blocker in ids:
                guard_task(task, f"delete #{blocker}, which it waits for")
