"""The card: a list's public face, cut to the room that a platform has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from taskcard.i18n import Words
from taskcard.tasks import graph
from taskcard.tasks.changes import NO_REASON
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.text import drawn, shorten, utf16_units
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, Line, Style
from taskcard.views.requests import review_button
from taskcard.views.runs import state_line
from taskcard.views.status import agent_buttons, agent_notes, assignees_text, id_list, is_at_work, waiting_text

SEPARATOR = " · "
# Long subjects are shortened in these steps, in UTF-16 units, before any open task is left out.
_SUBJECT_UNITS = (400, 200, 100)
_LABEL_UNITS = 80


class TaskState(StrEnum):
    """A task as people see it."""

    PENDING = "pending"
    BLOCKED = "blocked"
    HELD = "held"
    SIGN_OFF = "sign_off"
    FAILED = "failed"
    ASSIGNED = "assigned"  # a person's, and ready for them
    RUNNING = "in_progress"
    PAUSED = "paused"  # in progress, while its agent is idle or waits for an answer
    COMPLETED = "completed"
    SKIPPED = "skipped"


# Red is for failure alone.
ICONS = {
    TaskState.PENDING: "⬜",
    TaskState.BLOCKED: "▫️",
    TaskState.HELD: "⏸️",
    TaskState.SIGN_OFF: "✋",
    TaskState.FAILED: "❌",
    TaskState.ASSIGNED: "👤",
    TaskState.RUNNING: "▶️",
    TaskState.PAUSED: "🔹",
    TaskState.COMPLETED: "✅",
    TaskState.SKIPPED: "⏭️",
}


@dataclass(frozen=True, slots=True)
class CardRow:
    id: str
    text: str  # the subject, then what applies of the active form, the owner, the hold and unresolved blockers
    status: str
    duration: timedelta | None


@dataclass(frozen=True, slots=True)
class Card:
    """What the Python API shows of a card."""

    title: str
    user_name: str
    done: int
    total: int
    rows: tuple[CardRow, ...]


@dataclass(frozen=True, slots=True)
class CardView:
    """What an adapter draws, from top to bottom. A view with nothing but a heading is a card that was retired."""

    heading: str
    rows: tuple[Line, ...] = ()
    notes: tuple[Line, ...] = ()  # small print: what was left out, the agent's state, the receipt
    task_buttons: tuple[Button, ...] = ()
    list_buttons: tuple[Button, ...] = ()  # at most two


@dataclass(frozen=True, slots=True)
class CardLimits:
    rows: int
    task_buttons: int
    fits: Callable[[CardView], bool]  # whether the view, once drawn, is within the platform's limits
    panel_command: str = ""  # what opens the panel, where the card has no buttons


def whole_card(task_list: TaskList, words: Words) -> Card | None:
    if not task_list.has_open_work:
        return None
    rows = tuple(
        CardRow(str(task.id), task_text(task_list, task, words), task.status.value, _duration(task))
        for task in task_list.tasks.values()
    )
    done = len(task_list.with_status(Status.COMPLETED))
    return Card(_title(task_list, words), drawn(task_list.user_name), done, len(rows), rows)


def card_view(task_list: TaskList, words: Words, now: float, room: CardLimits, *, hosting: bool) -> CardView | None:
    """None when no open work is left, or it was closed. `hosting` says whether this server has an agent to run."""
    if not task_list.shows_card:
        return None
    urgent = task_list.by_urgency()
    open_count = sum(task.is_open for task in urgent)
    # Of what is done, the latest is the most telling.
    urgent[open_count:] = reversed(urgent[open_count:])
    title, notes = heading(task_list, words), agent_notes(task_list, words, now, hosting=hosting)
    at_work = is_at_work(task_list, now)
    waiting = [
        Line(f"👉 {text}") for text in (waiting_text(task_list, words, now), assignees_text(task_list, words)) if text
    ]
    has_ended = task_list.run is not None and not task_list.run.is_live
    if task_list.run and (state := state_line(task_list.run, words)):
        waiting = [state] if has_ended else [*waiting, state]
    manage = Button(words.say("Manage"), Action(Verb.MANAGE, task_list.id).data)
    list_buttons = (manage, *agent_buttons(task_list, words, now, hosting=hosting))

    def view(count: int, subject_units: int) -> CardView:
        shown = sorted(urgent[:count], key=lambda task: task.id)
        # With the rows, since it must stand out, and notes are small print.
        rows = (*(task_line(task_list, task, words, subject_units, at_work=at_work) for task in shown), *waiting)
        way_in = room.panel_command or manage.label
        left_out = _left_out(max(0, open_count - count), len(urgent) - max(count, open_count), way_in, words)
        buttons = () if has_ended else task_buttons(task_list, shown, words, now, room.task_buttons)
        return CardView(title, rows, (*left_out, *notes), buttons, list_buttons)

    most = min(len(urgent), max(1, room.rows - len(waiting)))
    for subject_units in _SUBJECT_UNITS:
        if room.fits(candidate := view(most, subject_units)):
            return candidate
    fitting, too_many = 1, most
    while too_many - fitting > 1:
        count = (fitting + too_many) // 2
        fitting, too_many = (count, too_many) if room.fits(view(count, _SUBJECT_UNITS[-1])) else (fitting, count)
    return view(fitting, _SUBJECT_UNITS[-1])


def retired_view(task_list: TaskList | None, words: Words) -> CardView:
    """The one line that is left of a card which the platform will not delete."""
    if task_list is not None and task_list.tasks and not task_list.has_open_work:
        return CardView(heading(task_list, words))
    return CardView(words.say("This task card is closed."))


def progress(task_list: TaskList, words: Words) -> str:
    done = len(task_list.with_status(Status.COMPLETED))
    return words.say("{done} of {total} done", done=done, total=len(task_list.tasks))


def heading(task_list: TaskList, words: Words) -> str:
    whose = task_list.subagent[-1] if task_list.subagent else task_list.user_name
    return SEPARATOR.join(
        [
            _title(task_list, words),
            _label(whose),
            *([progress(task_list, words)] if task_list.tasks or not task_list.run else []),
        ]
    )


def task_state(task_list: TaskList, task: Task, *, at_work: bool = True) -> TaskState:
    if task.status is Status.COMPLETED:
        return TaskState.SKIPPED if task.skipped else TaskState.COMPLETED
    if task.status is Status.IN_PROGRESS:
        return TaskState.RUNNING if at_work or task.assignee else TaskState.PAUSED
    if task.failure is not None:
        return TaskState.FAILED
    if task.is_held:
        return TaskState.SIGN_OFF if task.held_by is None else TaskState.HELD
    if graph.open_blockers(task_list, task):
        return TaskState.BLOCKED
    return TaskState.ASSIGNED if task.assignee else TaskState.PENDING


def task_text(
    task_list: TaskList, task: Task, words: Words, subject_units: int = 2_000, *, at_work: bool = True
) -> str:
    texts = [task.subject]
    if task.status is Status.IN_PROGRESS and at_work and task.active_form not in (None, task.subject):
        texts.append(task.active_form or "")
    if task.failure is not None:
        texts.append(failure_text(task, words))
    parts = [shorten(drawn(text), subject_units, utf16_units) for text in (*texts, task.owner) if text]
    if task.held_by is not None:
        parts.append(words.say("held by {name}", name=_label(task.held_by)))
    elif task.sign_off:
        parts.append(words.say("needs approval"))
    if task.skipped:
        parts.append(words.say("skipped"))
    if task.is_open and (blockers := graph.open_blockers(task_list, task)):
        parts.append(words.say("blocked by {ids}", ids=id_list(blockers)))
    return SEPARATOR.join(parts)


def failure_text(task: Task, words: Words) -> str:
    return words.say("failed") if task.failure == NO_REASON else task.failure or ""


def task_line(task_list: TaskList, task: Task, words: Words, subject_units: int, *, at_work: bool = True) -> Line:
    state = task_state(task_list, task, at_work=at_work)
    text = f"{ICONS[state]} #{task.id} {task_text(task_list, task, words, subject_units, at_work=at_work)}"
    if task.duration is not None:
        return Line(text + SEPARATOR + duration_text(task.duration, words))
    if state is TaskState.PAUSED:
        return Line(text + SEPARATOR + words.say("paused"))
    if task.started_at is not None:
        return Line.since(text + SEPARATOR + words.say("started"), task.started_at)
    return Line(text)


def duration_text(seconds: float, words: Words) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return words.say("{hours}h {minutes}m", hours=hours, minutes=minutes)
    if minutes:
        return words.say("{minutes}m {seconds}s", minutes=minutes, seconds=seconds)
    return words.say("{seconds}s", seconds=seconds)


def task_actions(task_list: TaskList, task: Task, words: Words) -> list[Button]:
    """What the card offers for one task, the likeliest first."""
    say, number = words.say, task.id
    done, hold = (say("Done {id}", id=number), Verb.DONE), (say("Hold {id}", id=number), Verb.HOLD)
    skip = (say("Skip {id}", id=number), Verb.SKIP)
    choices = {
        TaskState.PENDING: [done, (say("Take {id}", id=number), Verb.TAKE) if task_list.team else hold],
        TaskState.ASSIGNED: [done],
        TaskState.RUNNING: [done] if task.assignee else [hold],
        TaskState.BLOCKED: [hold],
        TaskState.FAILED: [(say("Retry {id}", id=number), Verb.RETRY), skip],
        TaskState.SIGN_OFF: [(say("Approve {id}", id=number), Verb.APPROVE), skip],
    }.get(task_state(task_list, task), [])
    if task.held_by is not None:
        choices = [(say("Release {id}", id=number), Verb.RELEASE)]
    elif task.sign_off and not graph.awaits_sign_off(task_list, task):
        choices = []
    styles: dict[Verb, Style] = {Verb.APPROVE: "primary", Verb.RETRY: "primary"}
    return [
        Button(label, Action(verb, task_list.id, number).data, styles.get(verb, "plain")) for label, verb in choices
    ]


def task_buttons(
    task_list: TaskList, shown: Sequence[Task], words: Words, now: float, limit: int
) -> tuple[Button, ...]:
    """When there is not room for all, what waits for a person comes first, then the next task, Release and Done."""
    ready = [task for task in shown if graph.is_ready(task_list, task)]
    calling = [
        t for t in shown if t.needs_person and t.held_by is None and task_state(task_list, t) is not TaskState.BLOCKED
    ]
    first = [*calling, *ready[:1], *(task for task in shown if task.held_by is not None)]
    wanted = [(task.id, button) for task in first for button in task_actions(task_list, task, words)]
    wanted += [(task.id, task_actions(task_list, task, words)[0]) for task in ready[1:limit]]
    reviews = [review_button(task_list.id, each.id, each.task_id, words) for each in task_list.open_requests(now)[:1]]
    # One button leads to Hold for all the tasks that have none here.
    holdable = sum(task.is_open and task.held_by is None for task in task_list.tasks.values())
    has_own = bool(ready) and not task_list.team and len(reviews) + 2 * len(calling) + 2 <= limit - 1
    holds = [Button(words.say("Hold…"), Action(Verb.HOLDS, task_list.id).data)] if holdable > has_own else []
    kept = sorted(wanted[: max(0, limit - len(reviews) - len(holds))], key=lambda entry: entry[0])
    return tuple([*reviews, *(button for _, button in kept), *holds][:limit])


def _left_out(open_count: int, done_count: int, way_in: str, words: Words) -> tuple[Line, ...]:
    parts = [
        words.plural("{n} more open task", "{n} more open tasks", open_count) if open_count else "",
        words.plural("{n} completed task", "{n} completed tasks", done_count) if done_count else "",
    ]
    listed = ", ".join(filter(None, parts))
    return (Line(words.say("Not shown: {tasks}. {way_in} shows all.", tasks=listed, way_in=way_in)),) if listed else ()


def _title(task_list: TaskList, words: Words) -> str:
    return SEPARATOR.join([words.say("Tasks"), *([_label(task_list.title)] if task_list.title else [])])


def _label(name: str) -> str:
    return shorten(drawn(name), _LABEL_UNITS, utf16_units)


def _duration(task: Task) -> timedelta | None:
    return None if task.duration is None else timedelta(seconds=task.duration)
