"""Tasks as the templates show them. Only the panel's rows hold anything private."""

from typing import NamedTuple

from taskcard.tasks import graph
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.text import shorten
from taskcard.views import status
from taskcard.views.panel import matching

CARD_ROWS = 60
PANEL_ROWS = 50
DESCRIPTION_CHARACTERS = 1_000


class Row(NamedTuple):
    id: int
    status: str
    state: str  # the status, or what keeps a pending task from running: "held" or "blocked"
    subject: str
    activity: str | None
    owner: str | None
    held_by: str | None
    blockers: str
    started_at: float | None
    duration: float | None


class PanelRow(NamedTuple):
    row: Row
    description: str
    waits_for: list[Row]
    blocks: list[Row]


class PanelPage(NamedTuple):
    rows: list[PanelRow]
    matches: int
    page: int
    pages: int


def row_of(task_list: TaskList, task: Task) -> Row:
    blockers = graph.open_blockers(task_list, task) if task.is_open else []
    state: str = task.status.value
    if task.status is Status.PENDING and not graph.is_ready(task_list, task):
        state = "blocked" if task.held_by is None else "held"
    activity = task.active_form if task.status is Status.IN_PROGRESS and task.active_form != task.subject else None
    labels = (task.subject, activity, task.owner, task.held_by, status.id_list(blockers))
    return Row(task.id, task.status.value, state, *labels, task.started_at, task.duration)


def card_rows(task_list: TaskList, limit: int = CARD_ROWS) -> list[Row]:
    """In the list's order. Where not all fit, the most urgent stay."""
    return [row_of(task_list, task) for task in sorted(task_list.by_urgency()[:limit], key=lambda task: task.id)]


def panel_page(task_list: TaskList, query: str, page: int, around: int | None) -> PanelPage:
    """The page with this number, or the one that holds the task `around`."""
    tasks = matching(task_list, query)
    if around is not None:
        page = sum(task.id < around for task in tasks) // PANEL_ROWS
    pages = max(1, -(-len(tasks) // PANEL_ROWS))
    page = min(page, pages - 1)
    shown = tasks[page * PANEL_ROWS : (page + 1) * PANEL_ROWS]
    return PanelPage([_panel_row(task_list, task) for task in shown], len(tasks), page, pages)


def _panel_row(task_list: TaskList, task: Task) -> PanelRow:
    description = "" if task.description == task.subject else shorten(task.description.strip(), DESCRIPTION_CHARACTERS)
    waiting = graph.blocks(task_list, task.id) if task.is_open else ()  # a completed task blocks nothing
    waits_for, blocks = (
        [row_of(task_list, task_list.tasks[other]) for other in ids] for ids in (task.blocked_by, waiting)
    )
    return PanelRow(row_of(task_list, task), description, waits_for, blocks)
