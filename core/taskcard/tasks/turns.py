"""How a list lives through turns: leases, ageing, Stop, and the lines that call for its user."""

from taskcard.tasks import graph
from taskcard.tasks.changes import with_status
from taskcard.tasks.model import Alert, Driver, Status, TaskList

GRACE_TURNS = 3
QUIET_SECONDS_BEFORE_INFERRED_TURN = 30 * 60
# The hosted agent renews on a timer. An outside one renews only when it calls, and its tools may run long.
HOSTED_LEASE_SECONDS = 30.0
OUTSIDE_LEASE_SECONDS = 3600.0
# Platforms show relative times by the minute, so a finer one would only cost edits.
HEARD_RESOLUTION_SECONDS = 60.0


def begin(task_list: TaskList, driver: Driver, holder: str | None, retention_seconds: float, now: float) -> None:
    if task_list.stopping:  # the turn that was to stop died first
        pause_running(task_list, now)
    task_list.turn += 1
    task_list.driver, task_list.turn_holder, task_list.stopping = driver, holder, False
    task_list.message_changed_tasks = False
    task_list.active_at = now
    renew(task_list, now)
    tidy(task_list, retention_seconds, now)


def renew(task_list: TaskList, now: float) -> None:
    task_list.lease_until = now + (HOSTED_LEASE_SECONDS if task_list.driver is Driver.HOSTED else OUTSIDE_LEASE_SECONDS)
    heard(task_list, now)


def heard(task_list: TaskList, now: float) -> None:
    """An outside agent gave a sign of life."""
    if task_list.driver is not Driver.HOSTED and (
        task_list.heard_at is None or now - task_list.heard_at >= HEARD_RESOLUTION_SECONDS
    ):
        task_list.heard_at = now
        if task_list.in_turn(now):
            task_list.lease_until = now + OUTSIDE_LEASE_SECONDS


def end(task_list: TaskList, now: float, *, interrupted: bool) -> None:
    if task_list.stopping:
        pause_running(task_list, now)
    elif not interrupted:
        announce_waiting(task_list)
    task_list.lease_until, task_list.turn_holder, task_list.stopping = None, None, False
    task_list.active_at = now


def tidy(task_list: TaskList, retention_seconds: float, now: float) -> None:
    """The clean-up that belongs to the start of a turn."""
    if task_list.finished_turn is not None and task_list.turn > task_list.finished_turn + GRACE_TURNS:
        task_list.drop(task_list.tasks)
    cutoff = now - retention_seconds
    task_list.drop([t.id for t in task_list.tasks.values() if t.completed_at is not None and t.completed_at <= cutoff])


def change_would_begin_turn(task_list: TaskList, now: float) -> bool:
    """For a list whose turns nobody reports."""
    return (
        now - task_list.active_at >= QUIET_SECONDS_BEFORE_INFERRED_TURN
        and not task_list.in_turn(now)
        and not task_list.with_status(Status.IN_PROGRESS)
    )


def record_task_change(task_list: TaskList, now: float, *, by_agent: bool) -> None:
    task_list.active_at = now
    task_list.quiet_messages = 0
    task_list.message_changed_tasks |= by_agent
    if task_list.has_open_work:
        task_list.finished_turn = None
    elif task_list.finished_turn is None:
        task_list.finished_turn = task_list.turn
        if by_agent and task_list.tasks and task_list.driver in (Driver.HOOKED, Driver.UNHOOKED):
            task_list.alert = Alert.FINISHED
    if task_list.waiting_announced and not graph.waits_for_people(task_list):
        task_list.waiting_announced = False


def announce_waiting(task_list: TaskList) -> None:
    if not task_list.waiting_announced and graph.waits_for_people(task_list):
        task_list.waiting_announced, task_list.alert = True, Alert.WAITING


def can_stop(task_list: TaskList, now: float) -> bool:
    return task_list.driver in (Driver.HOSTED, Driver.HOOKED) and task_list.in_turn(now)


def can_continue(task_list: TaskList, now: float) -> bool:
    return (
        task_list.driver is Driver.HOSTED
        and not task_list.in_turn(now)
        and task_list.has_open_work
        and not task_list.is_connected(now)
    )


def pause_running(task_list: TaskList, now: float) -> None:
    for task in task_list.with_status(Status.IN_PROGRESS):
        task_list.put(with_status(task, Status.PENDING, now))
        task_list.quiet_messages = 0
