"""The nudge for an agent that has not touched its list for a while."""

from taskcard.briefing.lines import fitting, headline
from taskcard.tasks.graph import waits_for_people
from taskcard.tasks.model import TaskList
from taskcard.text import utf8_bytes

REMINDER_BYTES = 900
_SUBJECT_BYTES = 120
_LEFT_OUT = "{} more left out: call TaskList."


def count_message(task_list: TaskList) -> None:
    if not task_list.message_changed_tasks:
        task_list.quiet_messages += 1
    task_list.message_changed_tasks = False


def take_reminder(task_list: TaskList, interval: int) -> str | None:
    if (
        not interval
        or task_list.quiet_messages < interval
        or not task_list.has_open_work
        or waits_for_people(task_list)
    ):
        return None
    task_list.quiet_messages = 0
    tasks = task_list.by_urgency()
    head = _first_line(task_list)
    room = REMINDER_BYTES - utf8_bytes(head + _LEFT_OUT.format(len(tasks))) - 1
    lines = fitting((headline(task_list, task, _SUBJECT_BYTES) for task in tasks), room)
    if left_out := len(tasks) - len(lines):
        lines.append(_LEFT_OUT.format(left_out))
    return "\n".join([head, *lines])


def _first_line(task_list: TaskList) -> str:
    running = task_list.running()
    if not running:
        return "Task reminder: no task is in progress although work remains. Start the one that you are working on."
    if sum(task.owner is None for task in running) > 1:
        return "Task reminder: several tasks without an owner are in progress. Keep only what you are doing now."
    return "Task reminder: this is your list. Update it if it no longer matches the work."
