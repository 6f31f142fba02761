"""Tasks as the templates show them. Only the panel's rows hold anything private."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from taskcard.i18n import Words
from taskcard.tasks import graph, people
from taskcard.tasks.model import Task, TaskList
from taskcard.text import shorten
from taskcard.views import card, overview, status
from taskcard.views.actions import Action, Verb, read_action
from taskcard.views.card import TaskState
from taskcard.views.components import Button
from taskcard.views.panel import state_choices
from taskcard.views.search import matching

CARD_ROWS = 60
PANEL_ROWS = 50
LOG_ROWS = 50
DESCRIPTION_CHARACTERS = 1_000
_DECISIONS = (Verb.APPROVE, Verb.RETRY, Verb.SKIP)


class Row(NamedTuple):
    id: int
    status: str
    state: str  # a TaskState
    subject: str
    activity: str | None
    owner: str | None
    held_by: str | None
    blockers: str
    started_at: float | None
    duration: float | None
    failure: str | None
    buttons: list[Button]  # the card's
    calls: bool  # it waits for a person now


class PanelRow(NamedTuple):
    row: Row
    description: str
    waits_for: list[Row]
    blocks: list[Row]
    buttons: list[Button]
    more_choices: list[tuple[str, Verb]]  # in its menu, after the three statuses


class PanelPage(NamedTuple):
    rows: list[PanelRow]
    matches: int
    page: int
    pages: int


def row_of(task_list: TaskList, task: Task, words: Words, at_work: bool) -> Row:
    state, buttons = card.task_state(task_list, task, at_work=at_work), card.task_actions(task_list, task, words)
    is_running = state is TaskState.RUNNING
    return Row(
        id=task.id,
        status=task.status.value,
        state=state.value,
        subject=task.subject,
        activity=task.active_form if is_running and task.active_form != task.subject else None,
        owner=task.owner,
        held_by=task.held_by,
        blockers=status.id_list(graph.open_blockers(task_list, task) if task.is_open else []),
        started_at=task.started_at if is_running else None,
        duration=task.duration,
        failure=card.failure_text(task, words),
        buttons=buttons,
        calls=state is TaskState.ASSIGNED or any(map(_decides, buttons)),
    )


def waiting_text(task_list: TaskList, words: Words, now: float) -> str:
    user = task_list.scope.user
    ready = overview.ready_text(task_list, user, words) if people.ready_for(task_list, user) else None
    return " ".join(filter(None, [status.waiting_text(task_list, words, now), ready]))


def card_rows(task_list: TaskList, words: Words, now: float) -> list[Row]:
    """In the list's order. Where not all fit, the most urgent stay."""
    at_work, shown = status.is_at_work(task_list, now), task_list.by_urgency()[:CARD_ROWS]
    return [row_of(task_list, task, words, at_work) for task in sorted(shown, key=lambda task: task.id)]


def panel_page(task_list: TaskList, words: Words, now: float, query: str, page: int, around: int | None) -> PanelPage:
    """The page with this number, or the one that holds the task `around`."""
    tasks, at_work = matching(task_list, query), status.is_at_work(task_list, now)
    if around is not None:
        page = sum(task.id < around for task in tasks) // PANEL_ROWS
    pages = max(1, -(-len(tasks) // PANEL_ROWS))
    page = min(page, pages - 1)

    @cache  # many tasks may link to the same ones
    def row(task_id: int) -> Row:
        return row_of(task_list, task_list.tasks[task_id], words, at_work)

    shown = tasks[page * PANEL_ROWS : (page + 1) * PANEL_ROWS]
    return PanelPage([_panel_row(task_list, task, words, row) for task in shown], len(tasks), page, pages)


def _panel_row(task_list: TaskList, task: Task, words: Words, row: Callable[[int], Row]) -> PanelRow:
    description = "" if task.description == task.subject else shorten(task.description.strip(), DESCRIPTION_CHARACTERS)
    waiting = graph.blocks(task_list, task.id)
    waits_for, blocks = (list(map(row, ids)) for ids in (task.blocked_by, waiting))
    buttons = [button for button in row(task.id).buttons if task.held_by is not None or _decides(button)]
    if task.is_open and task.held_by is None:  # the card has no Hold beside a decision
        buttons.append(Button(words.say("Hold {id}", id=task.id), Action(Verb.HOLD, task_list.id, task.id).data))
    choices = [(label, verb) for label, verb in state_choices(task, words) if verb in _DECISIONS]
    if task.is_open and task.assignee is None:
        choices.append((words.say("Take"), Verb.TAKE))
    return PanelRow(row(task.id), description, waits_for, blocks, buttons, choices)


def _decides(button: Button) -> bool:
    action = read_action(button.data)
    return action is not None and action.verb in _DECISIONS
