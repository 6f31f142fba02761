"""Text for the terminal. A plain string would be read as markup by Textual, so all of it becomes Content here."""

from datetime import UTC, datetime

from textual.content import Content

from taskcard.i18n import Words
from taskcard.tasks.model import Task, TaskList
from taskcard.text import drawn, one_line, shorten
from taskcard.views import card
from taskcard.views.card import ICONS, TaskState
from taskcard.views.components import Line

PREVIEW_CHARACTERS = 4096
# Terminals disagree on the width of an emoji with a variation selector, and the card's border would be ragged.
_ONE_CELL_ICONS = {  # the mark, its style, and the style of the text after it
    ICONS[TaskState.PENDING]: ("○", "", ""),
    ICONS[TaskState.BLOCKED]: ("◌", "$text-muted", ""),
    ICONS[TaskState.HELD]: ("‖", "$text-warning", ""),
    ICONS[TaskState.SIGN_OFF]: ("?", "bold $text-warning", ""),
    ICONS[TaskState.FAILED]: ("✗", "$text-error", "$text-error"),
    ICONS[TaskState.ASSIGNED]: ("@", "bold $text-warning", ""),
    ICONS[TaskState.RUNNING]: ("▸", "$text-primary", "bold"),
    ICONS[TaskState.PAUSED]: ("▹", "$text-primary", ""),
    ICONS[TaskState.COMPLETED]: ("✓", "$text-success", "$text-muted"),
    ICONS[TaskState.SKIPPED]: ("↷", "$text-muted", "$text-muted"),
    "👉": ("→", "bold $text-warning", "bold $text-warning"),
    "🚫": ("✗", "", ""),
    "⌛": ("-", "", ""),
    "↩️": ("↩", "", ""),
}


def literal(text: str, style: str = "") -> Content:
    return Content.styled(drawn(text).expandtabs(4), style)


def preview(text: str) -> str:
    return shorten(text, PREVIEW_CHARACTERS)


def local_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).astimezone()


def timed(line: Line, words: Words, now: float) -> str:
    if line.moment is None:
        return line.text
    elapsed = card.duration_text(max(0.0, now - line.moment.timestamp()), words)
    return f"{line.text} {words.say('{time} ago', time=elapsed)}"


def with_icon(line: str) -> Content:
    """One of the core's rows or labels, which may start with an icon."""
    icon, _, text = line.partition(" ")
    if icon not in _ONE_CELL_ICONS:
        return literal(line)
    mark, colour, style = _ONE_CELL_ICONS[icon]
    return literal(mark, colour) + " " + literal(text, style)


def task_row(task_list: TaskList, task: Task, words: Words, now: float, at_work: bool) -> Content:
    return with_icon(timed(card.task_line(task_list, task, words, PREVIEW_CHARACTERS, at_work=at_work), words, now))


def task_entry(task_list: TaskList, task: Task, words: Words, now: float, at_work: bool) -> Content:
    description = literal(one_line(preview(task.description)), "$text-muted")
    return task_row(task_list, task, words, now, at_work) + "\n  " + description
