"""What the agent is told at the start of a turn, and after each of its messages."""

from taskcard.briefing import reminders
from taskcard.briefing.context import turn_context
from taskcard.briefing.notices import hand_over
from taskcard.tasks import notices
from taskcard.tasks.model import TaskList


def opening(task_list: TaskList, now: float) -> str:
    """The list, and on top of it whatever people did that no model has seen."""
    notices.take_back(task_list)
    return "\n\n".join(filter(None, [turn_context(task_list, now), hand_over(task_list)]))


def after_message(task_list: TaskList, reminder_interval: int, *, final: bool) -> str | None:
    notices.mark_seen(task_list)
    reminders.count_message(task_list)
    if final:
        return None
    parts = [hand_over(task_list), reminders.take_reminder(task_list, reminder_interval)]
    return "\n\n".join(filter(None, parts)) or None
