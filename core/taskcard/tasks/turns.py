"""How a list lives through turns: leases, ageing, Stop, and the lines that call for its user."""

from taskcard.tasks import graph
from taskcard.tasks.changes import with_status
from taskcard.tasks.model import Alert, Driver, Plan, Status

GRACE_TURNS = 3
QUIET_SECONDS_BEFORE_INFERRED_TURN = 30 * 60
# The hosted agent renews on a timer. An outside one renews only when it calls, and its tools may run long.
HOSTED_LEASE_SECONDS = 30.0
OUTSIDE_LEASE_SECONDS = 3600.0
# Platforms show relative times by the minute, so a finer one would only cost edits.
HEARD_RESOLUTION_SECONDS = 60.0


def begin(plan: Plan, driver: Driver, holder: str | None, retention_seconds: float, now: float) -> None:
    if plan.stopping:  # the turn that was to stop died first
        pause_running(plan, now)
    plan.turn += 1
    plan.driver, plan.turn_holder, plan.stopping = driver, holder, False
    plan.message_changed_tasks = False
    plan.active_at = now
    renew(plan, now)
    tidy(plan, retention_seconds, now)


def renew(plan: Plan, now: float) -> None:
    plan.lease_until = now + (HOSTED_LEASE_SECONDS if plan.driver is Driver.HOSTED else OUTSIDE_LEASE_SECONDS)
    heard(plan, now)


def heard(plan: Plan, now: float) -> None:
    """An outside agent gave a sign of life."""
    if plan.driver is not Driver.HOSTED and (plan.heard_at is None or now - plan.heard_at >= HEARD_RESOLUTION_SECONDS):
        plan.heard_at = now
        if plan.in_turn(now):
            plan.lease_until = now + OUTSIDE_LEASE_SECONDS


def end(plan: Plan, now: float, *, interrupted: bool) -> None:
    if plan.stopping:
        pause_running(plan, now)
    elif not interrupted:
        announce_waiting(plan)
    plan.lease_until, plan.turn_holder, plan.stopping = None, None, False
    plan.active_at = now


def tidy(plan: Plan, retention_seconds: float, now: float) -> None:
    """The clean-up that belongs to the start of a turn."""
    if plan.finished_turn is not None and plan.turn > plan.finished_turn + GRACE_TURNS:
        plan.drop(plan.tasks)
    cutoff = now - retention_seconds
    plan.drop([t.id for t in plan.tasks.values() if t.completed_at is not None and t.completed_at <= cutoff])


def change_would_begin_turn(plan: Plan, now: float) -> bool:
    """For a list whose turns nobody reports."""
    return (
        now - plan.active_at >= QUIET_SECONDS_BEFORE_INFERRED_TURN
        and not plan.in_turn(now)
        and not plan.with_status(Status.IN_PROGRESS)
    )


def record_task_change(plan: Plan, now: float, *, by_agent: bool) -> None:
    plan.active_at = now
    plan.quiet_messages = 0
    plan.message_changed_tasks |= by_agent
    if plan.has_open_work:
        plan.finished_turn = None
    elif plan.finished_turn is None:
        plan.finished_turn = plan.turn
        if by_agent and plan.tasks and plan.driver in (Driver.HOOKED, Driver.UNHOOKED):
            plan.alert = Alert.FINISHED
    if plan.waiting_announced and not graph.waits_for_people(plan):
        plan.waiting_announced = False


def announce_waiting(plan: Plan) -> None:
    if not plan.waiting_announced and graph.waits_for_people(plan):
        plan.waiting_announced, plan.alert = True, Alert.WAITING


def can_stop(plan: Plan, now: float) -> bool:
    return plan.driver in (Driver.HOSTED, Driver.HOOKED) and plan.in_turn(now)


def can_continue(plan: Plan, now: float) -> bool:
    return plan.driver is Driver.HOSTED and not plan.in_turn(now) and plan.has_open_work and not plan.is_connected(now)


def pause_running(plan: Plan, now: float) -> None:
    for task in plan.with_status(Status.IN_PROGRESS):
        plan.put(with_status(task, Status.PENDING, now))
        plan.quiet_messages = 0
