"""How a list ages from turn to turn."""

from taskcard.tasks import graph, people, turn_state
from taskcard.tasks.model import Alert, Status, TaskList

GRACE_TURNS = 3
QUIET_SECONDS_BEFORE_INFERRED_TURN = 30 * 60


def tidy(task_list: TaskList, retention_seconds: float, now: float) -> None:
    """The clean-up that belongs to the start of a turn."""
    if task_list.finished_turn is not None and task_list.turn_number > task_list.finished_turn + GRACE_TURNS:
        task_list.age_out(task_list.tasks.values(), now)
    cutoff = now - retention_seconds
    old = (task for task in task_list.tasks.values() if task.completed_at is not None and task.completed_at <= cutoff)
    task_list.age_out(old, now)


def change_would_begin_turn(task_list: TaskList, retention_seconds: float, now: float) -> bool:
    """For an agent or script that reports no turns. A person's change never begins one."""
    quiet = now - task_list.active_at
    if quiet < QUIET_SECONDS_BEFORE_INFERRED_TURN or task_list.in_turn(now) or task_list.turn.waiting:
        return False
    return quiet >= retention_seconds or not task_list.with_status(Status.IN_PROGRESS)


def note_task_change(task_list: TaskList, now: float, actor: str | None) -> None:
    by_agent = actor is None
    people.call_assignees(task_list, actor)
    task_list.active_at = now
    task_list.quiet_messages = 0
    task_list.message_changed_tasks |= by_agent
    if task_list.has_open_work:
        task_list.finished_turn = None
    elif task_list.finished_turn is None:
        task_list.finished_turn = task_list.turn_number
        if by_agent and task_list.tasks and task_list.driver.uses_token and task_list.run is None:
            task_list.alert = Alert.FINISHED
    tasks = task_list.tasks
    task_list.announced = tuple(i for i in task_list.announced if i in tasks and tasks[i].needs_person)
    turn_state.announce(task_list, [t.id for t in tasks.values() if t.sign_off and graph.awaits_sign_off(task_list, t)])
