"""Every change of a list's turn state, and what follows from it for the list.

idle -> queued -> running -> stopping -> idle, and running -> waiting -> queued while a request is open. A turn whose
lease runs out has lapsed, until someone ends it.
"""

from taskcard.tasks import graph, notices
from taskcard.tasks.changes import with_status
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Alert, Driver, Phase, Status, TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.requests import Decision, Result

# A watched turn is renewed on a timer. Any other agent renews only when it calls, and its tools may run long.
HOSTED_LEASE_SECONDS = 30.0
OUTSIDE_LEASE_SECONDS = 3600.0
RENEW_AFTER_SECONDS = HOSTED_LEASE_SECONDS / 6
PAUSE_SECONDS = 1.5  # between the parts of one message, at the most
# Platforms show relative times by the minute, so a finer one would only cost edits.
HEARD_RESOLUTION_SECONDS = 60.0


def queue(task_list: TaskList, now: float) -> None:
    """A message waits for the hosted agent."""
    if task_list.turn.queued_at is None:
        task_list.turn = task_list.turn._replace(queued_at=now, queue_announced=False)


def wait_for_more(task_list: TaskList, now: float) -> None:
    """The message is a part of an album or a long paste, so its turn waits a moment for the next part."""
    task_list.turn = task_list.turn._replace(queued_at=now + PAUSE_SECONDS)


def announce_queue(task_list: TaskList, now: float) -> bool:
    """Whether the person has yet to be told that their turn waits for a place. From now on they have been."""
    turn = task_list.turn
    if turn.phase(now) is not Phase.QUEUED or turn.queue_announced:
        return False
    task_list.turn = turn._replace(queue_announced=True)
    return True


def unqueue(task_list: TaskList) -> None:
    task_list.turn = task_list.turn._replace(queued_at=None, queue_announced=False)


def set_unread(task_list: TaskList, unread: bool) -> None:
    task_list.turn = task_list.turn._replace(unread=unread)


def begin(task_list: TaskList, driver: Driver, holder: str | None, now: float, session_id: str | None = None) -> None:
    if task_list.turn.phase(now) in (Phase.LAPSED, Phase.STOPPING):
        end(task_list, now, interrupted=True)
    task_list.awaited = ()
    task_list.turn_number += 1
    task_list.message_changed_tasks = False
    task_list.active_at = now
    resume(task_list, driver, holder, now, session_id)


def resume(task_list: TaskList, driver: Driver, holder: str | None, now: float, session_id: str | None = None) -> None:
    """The driver is at work in the middle of a turn, so nothing is counted."""
    task_list.turn = task_list.turn._replace(driver=driver, holder=holder, stopping=False, waiting=False)
    if session_id is not None:
        task_list.turn = task_list.turn._replace(session_id=session_id, halted=False)
    renew(task_list, now)


def remember_admission(task_list: TaskList, admission: str) -> None:
    task_list.turn = task_list.turn._replace(admission=admission)


def wait_for_answers(task_list: TaskList, now: float) -> None:
    """The hosted turn leaves its process. It goes on at once if none of its requests is open."""
    task_list.turn = task_list.turn._replace(lease_until=None, holder=None, waiting=True)
    task_list.active_at = now
    go_on_if_answered(task_list, now)


def go_on_if_answered(task_list: TaskList, now: float) -> None:
    if task_list.turn.waiting and not task_list.open_requests(now):
        queue(task_list, now)


def renew(task_list: TaskList, now: float) -> None:
    seconds = HOSTED_LEASE_SECONDS if task_list.turn.is_watched else OUTSIDE_LEASE_SECONDS
    task_list.turn = task_list.turn._replace(lease_until=now + seconds)
    heard(task_list, now)


def is_renewal_due(lease_until: float, now: float) -> bool:
    """For a watched turn. Either way, since the wall clock may step back."""
    return abs(now + HOSTED_LEASE_SECONDS - lease_until) >= RENEW_AFTER_SECONDS


def heard(task_list: TaskList, now: float) -> None:
    """An outside agent gave a sign of life. A run has reports of its own for that."""
    turn = task_list.turn
    if (
        task_list.run is None
        and turn.driver.is_outside
        and (turn.heard_at is None or abs(now - turn.heard_at) >= HEARD_RESOLUTION_SECONDS)
    ):
        lease_until = now + OUTSIDE_LEASE_SECONDS if turn.is_live(now) and not turn.is_watched else turn.lease_until
        task_list.turn = turn._replace(heard_at=now, lease_until=lease_until)


def request_stop(task_list: TaskList, person: Person, now: float) -> bool:
    """Ask whoever runs the turn to end it. Returns whether there was a turn that can be stopped."""
    turn = task_list.turn
    if not turn.can_stop(now):
        return False
    if turn.stopping and turn.queued_at is None:
        return True
    unqueue(task_list)
    task_list.awaited = ()
    task_list.interventions += 1
    task_list.close_requests(task_list.requests, Decision(Result.WITHDRAWN, person.user, person.name))
    if turn.waiting:
        end(task_list, now, interrupted=True)
        notices.record(task_list, Record.by(person, Kind.STOPPED, now))
    elif turn.lease_until is not None and not turn.stopping:
        task_list.turn = task_list.turn._replace(stopping=True)
        notices.record(task_list, Record.by(person, Kind.STOPPED, now))
        if turn.is_watched:  # any other agent works on until a hook tells it
            pause_running(task_list, now)
    return True


def end(task_list: TaskList, now: float, *, interrupted: bool) -> None:
    turn = task_list.turn
    if interrupted:
        notices.take_back(task_list)
    else:
        notices.mark_seen(task_list)
    if turn.waiting:
        task_list.close_requests(task_list.requests, Decision(Result.WITHDRAWN))
    if interrupted or turn.stopping:
        pause_running(task_list, now)
    if not (turn.stopping or turn.waiting):
        announce_waiting(task_list)
        if turn.driver.is_hosted and not interrupted:
            task_list.awaited = tuple(task.id for task in task_list.tasks.values() if task.needs_person)
    if turn.phase(now) is not Phase.LAPSED:  # else it ended long ago, and the list's quiet goes on
        task_list.active_at = now
    task_list.turn = turn._replace(lease_until=None, holder=None, stopping=False, waiting=False)


def keep_stop(task_list: TaskList) -> None:
    """The turn has ended without its process hearing of Stop, which must still hold if that comes back."""
    task_list.turn = task_list.turn._replace(stopping=True)


def hand_to(task_list: TaskList, driver: Driver, now: float) -> None:
    """Another kind of agent drives the list from now on."""
    if task_list.turn.lease_until is not None:
        end(task_list, now, interrupted=True)
    task_list.turn = task_list.turn._replace(driver=driver, heard_at=None)


def take_over_unhooked(task_list: TaskList, now: float) -> None:
    """An agent that reports no turns has called. During a turn that hooks or a host report, they alone drive."""
    if not (task_list.in_turn(now) or task_list.turn.waiting) and task_list.driver is not Driver.UNHOOKED:
        hand_to(task_list, Driver.UNHOOKED, now)


def announce_waiting(task_list: TaskList) -> None:
    """The agent can do no more. Its user is called for each failure, and for holds if nothing else is left."""
    waiting = graph.waiting_for_user(task_list)
    is_stuck = bool(waiting) and graph.waits_for_people(task_list)
    announce(task_list, [task.id for task in waiting if is_stuck or task.failure is not None])


def announce(task_list: TaskList, ids: list[int]) -> None:
    """One mention for each thing that needs the user, for as long as it does."""
    if new := [task_id for task_id in ids if task_id not in task_list.announced]:
        task_list.announced, task_list.alert = (*task_list.announced, *new), Alert.WAITING


def can_continue(task_list: TaskList, now: float) -> bool:
    turn = task_list.turn
    is_idle = not (turn.is_live(now) or turn.is_pending)
    has_work = turn.unread or (turn.driver.is_hosted and task_list.has_open_work)
    return is_idle and has_work and not task_list.is_connected(now)


def pause_running(task_list: TaskList, now: float) -> None:
    running = task_list.running()
    task_list.log_tasks(Kind.PAUSED, running, now)
    for task in running:
        task_list.put(with_status(task, Status.PENDING, now))
        task_list.quiet_messages = 0
