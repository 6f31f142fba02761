"""Text for the terminal. A plain string would be read as markup by Textual, so all of it becomes Content here."""

from textual.content import Content

from taskcard.i18n import Words
from taskcard.tasks.model import Task, TaskList
from taskcard.text import drawn, one_line, shorten
from taskcard.views import card
from taskcard.views.components import Line

PREVIEW_CHARACTERS = 4096
# Terminals disagree on the width of an emoji with a variation selector, and the card's border would be ragged.
_ONE_CELL_ICONS = {
    "✅": ("✓", "$text-success"),
    "▶️": ("▸", "$text-primary"),
    "⏸️": ("‖", "$text-warning"),
    "⛔": ("⊘", "$text-muted"),
    "⬜": ("○", ""),
}


def literal(text: str, style: str = "") -> Content:
    return Content.styled(drawn(text).expandtabs(4), style)


def preview(text: str) -> str:
    return shorten(text, PREVIEW_CHARACTERS)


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
    mark, colour = _ONE_CELL_ICONS[icon]
    return literal(mark, colour) + " " + literal(text, {"✅": "$text-muted", "▶️": "bold"}.get(icon, ""))


def task_row(task_list: TaskList, task: Task, words: Words, now: float) -> Content:
    return with_icon(timed(card.task_line(task_list, task, words, PREVIEW_CHARACTERS), words, now))


def task_entry(task_list: TaskList, task: Task, words: Words, now: float) -> Content:
    description = literal(one_line(preview(task.description)), "$text-muted")
    return task_row(task_list, task, words, now) + "\n  " + description
