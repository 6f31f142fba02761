"""What happens to a list, and what its agent is told, at each moment of a turn."""

from taskcard.briefing import notices, reminders
from taskcard.briefing.context import turn_context
from taskcard.tasks import turns
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Driver, TaskList


def opening(task_list: TaskList, now: float) -> str:
    """The list, and on top of it whatever people did that no model has seen."""
    notices.take_back(task_list)
    return "\n\n".join(filter(None, [turn_context(task_list, now), notices.hand_over(task_list)]))


def after_message(task_list: TaskList, reminder_interval: int, *, final: bool) -> str | None:
    notices.mark_seen(task_list)
    reminders.count_message(task_list)
    if final:
        return None
    parts = [notices.hand_over(task_list), reminders.take_reminder(task_list, reminder_interval)]
    return "\n\n".join(filter(None, parts)) or None


def closing(task_list: TaskList, now: float, *, interrupted: bool) -> None:
    if interrupted:
        notices.take_back(task_list)
    else:
        notices.mark_seen(task_list)
    turns.end(task_list, now, interrupted=interrupted)


def lapse(task_list: TaskList, now: float) -> None:
    """Close a turn whose lease ran out. It was interrupted long ago, so the list's quiet goes on."""
    quiet_since = task_list.active_at
    closing(task_list, now, interrupted=True)
    task_list.active_at = quiet_since


def request_stop(task_list: TaskList, person: Person, now: float) -> bool:
    """Ask whoever runs the turn to end it. Returns whether there was a turn that can be stopped."""
    if not turns.can_stop(task_list, now):
        return False
    if not task_list.stopping:
        task_list.stopping = True
        notices.record_change(task_list, person, "stopped your turn, which returned running tasks to pending")
        if task_list.driver is Driver.HOSTED:  # an outside agent works on until a hook tells it
            turns.pause_running(task_list, now)
    return True
