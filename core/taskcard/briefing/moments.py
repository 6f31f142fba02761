"""What happens to a list, and what its agent is told, at each moment of a turn."""

from taskcard.briefing import notices, reminders
from taskcard.briefing.context import turn_context
from taskcard.tasks import turns
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Driver, Plan


def opening(plan: Plan, now: float) -> str:
    """The list, and on top of it whatever people did that no model has seen."""
    notices.take_back(plan)
    return "\n\n".join(filter(None, [turn_context(plan, now), notices.hand_over(plan)]))


def after_message(plan: Plan, reminder_interval: int, *, final: bool) -> str | None:
    notices.mark_seen(plan)
    reminders.count_message(plan)
    if final:
        return None
    parts = [notices.hand_over(plan), reminders.take_reminder(plan, reminder_interval)]
    return "\n\n".join(filter(None, parts)) or None


def closing(plan: Plan, now: float, *, interrupted: bool) -> None:
    if interrupted:
        notices.take_back(plan)
    else:
        notices.mark_seen(plan)
    turns.end(plan, now, interrupted=interrupted)


def lapse(plan: Plan, now: float) -> None:
    """Close a turn whose lease ran out. It was interrupted long ago, so the list's quiet goes on."""
    quiet_since = plan.active_at
    closing(plan, now, interrupted=True)
    plan.active_at = quiet_since


def request_stop(plan: Plan, person: Person, now: float) -> bool:
    """Ask whoever runs the turn to end it. Returns whether there was a turn that can be stopped."""
    if not turns.can_stop(plan, now):
        return False
    if not plan.stopping:
        plan.stopping = True
        notices.record_change(plan, person, "stopped your turn, which returned running tasks to pending")
        if plan.driver is Driver.HOSTED:  # an outside agent works on until a hook tells it
            turns.pause_running(plan, now)
    return True
