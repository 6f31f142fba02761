"""What a person's word keeps the agent from doing."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from graphlib import TopologicalSorter

from taskcard.tasks.graph import held_blocker, open_blockers
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.quoting import quoted
from taskcard.tasks.refusal import Reason, Refusal


def guard_task(task: Task, attempt: str) -> None:
    if task.is_held:
        why = "it needs a person's approval" if task.held_by is None else f"it is held by {quoted(task.held_by)}"
        raise Refusal(
            f"Task #{task.id} is on hold: {why}, so you cannot {attempt}. "
            "Only a person can release it. Do other work, or say that you are waiting.",
            Reason.HELD,
        )
    if task.is_off_limits:
        guard_assigned(task, attempt)


def guard_assigned(task: Task, attempt: str) -> None:
    if task.is_assigned:
        raise Refusal(
            f"Task #{task.id} is for {quoted(task.owner or '')} to do and to tick, so you cannot {attempt}. "
            "Do other work, or end your turn: you are called again when it is done.",
            Reason.HELD,
        )


def guard_progress(task_list: TaskList, task: Task) -> None:
    guard_assigned(task._replace(status=Status.PENDING), "start or complete it")
    if held := held_blocker(task_list, task):
        for guard in (guard_task, guard_assigned):
            guard(held, f"start or complete #{task.id}, which waits for it")


def guard_reopening(task: Task) -> None:
    if task.completed_by is not None:
        raise Refusal(
            f"Task #{task.id} was {'skipped' if task.skipped else 'completed'} by {quoted(task.completed_by)}, "
            "so you cannot reopen it, and its work is not to be done again unasked. "
            "If more is needed, create a new task.",
            Reason.HELD,
        )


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


@contextmanager
def keeping_waiters(task_list: TaskList) -> Iterator[None]:
    """Refuse a removal of edges or tasks after which a task no longer waits for a hold, however far away that is."""
    held = [task for task in task_list.tasks.values() if task.is_off_limits]
    before = _holds_waited_for(task_list, held)
    yield
    for task_id, holds in _holds_waited_for(task_list, held).items():
        if lost := before.get(task_id, 0) & ~holds:
            guard_task(held[lost.bit_length() - 1], f"stop #{task_id} from waiting for it")


def _holds_waited_for(task_list: TaskList, held: list[Task]) -> dict[int, int]:
    """For each open task, one bit for each of the held tasks that it is or waits for."""
    if not held:
        return {}
    edges = {task.id: open_blockers(task_list, task) for task in task_list.tasks.values() if task.is_open}
    bits = {task.id: 1 << place for place, task in enumerate(held)}
    for task_id in TopologicalSorter(edges).static_order():
        holds = bits.get(task_id, 0)
        for blocker in edges[task_id]:
            holds |= bits[blocker]
        bits[task_id] = holds
    return bits
