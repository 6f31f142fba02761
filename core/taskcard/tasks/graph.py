"""What waits for what."""

from collections import defaultdict
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from taskcard.tasks.limits import check_edge_count
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.refusal import Reason, Refusal


def open_blockers(task_list: TaskList, task: Task) -> list[int]:
    return [blocker for blocker in task.blocked_by if task_list.tasks[blocker].is_open]


def blocks(task_list: TaskList, task_id: int) -> list[int]:
    return [task.id for task in task_list.tasks.values() if task_id in task.blocked_by]


def is_ready(task_list: TaskList, task: Task) -> bool:
    return task.status is Status.PENDING and not task.needs_person and not open_blockers(task_list, task)


def next_task(task_list: TaskList) -> Task | None:
    pending = Status.PENDING  # most of a long list may be done, and looking a member up costs more than the test
    return next((t for t in task_list.tasks.values() if t.status is pending and is_ready(task_list, t)), None)


def held_blocker(task_list: TaskList, task: Task) -> Task | None:
    """A task that is held or a person's, and that this one waits for, directly or through other open tasks."""
    queue = open_blockers(task_list, task)
    seen = set(queue)
    for task_id in queue:
        blocker = task_list.tasks[task_id]
        if blocker.is_held or blocker.is_assigned:
            return blocker
        further = [other for other in open_blockers(task_list, blocker) if other not in seen]
        seen.update(further)
        queue.extend(further)
    return None


def awaits_sign_off(task_list: TaskList, task: Task) -> bool:
    return task.sign_off and task.held_by is None and not open_blockers(task_list, task)


def waiting_for_user(task_list: TaskList) -> list[Task]:
    """The tasks about which a person could do something now."""
    tasks = task_list.tasks.values()
    return [t for t in tasks if t.held_by is not None or t.failure is not None or awaits_sign_off(task_list, t)]


def waits_for_people(task_list: TaskList) -> bool:
    """Whether there is open work, and all of it is held, failed or a person's, or waits for such work."""
    open_tasks = [task for task in task_list.tasks.values() if task.is_open]
    queue = [task.id for task in open_tasks if task.needs_person]
    if not queue:
        return False
    waiting_for: dict[int, list[int]] = defaultdict(list)
    for task in open_tasks:
        for blocker in task.blocked_by:
            waiting_for[blocker].append(task.id)
    for task_id in queue:
        queue.extend(waiting_for.pop(task_id, ()))
    return len(set(queue)) == len(open_tasks)


def check_edges(task_list: TaskList, names: Mapping[int, str]) -> None:
    """Refuse too many edges, or a cycle. `names` are what the caller calls tasks that have no id yet."""
    edges = {task.id: task.blocked_by for task in task_list.tasks.values() if task.blocked_by}
    check_edge_count(sum(map(len, edges.values())))
    try:
        TopologicalSorter(edges).prepare()
    except CycleError as error:
        cycle = " → ".join(names.get(task_id, f"#{task_id}") for task_id in reversed(error.args[1]))
        raise Refusal(
            f"That would make a cycle, in which each task waits for the next: {cycle}. Leave one of these edges out.",
            Reason.CYCLE,
            cycle=cycle,
        ) from None
