"""The card: a list's public face, cut to the room that a platform has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from taskcard.i18n import Words
from taskcard.tasks import graph, turn_state
from taskcard.tasks.model import Phase, Status, Task, TaskList
from taskcard.text import drawn, shorten, utf16_units
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, Line

SEPARATOR = " · "
_BLOCKERS_SHOWN = 5
# Long subjects are shortened in these steps, in UTF-16 units, before any open task is left out.
_SUBJECT_UNITS = (400, 200, 100)
_LABEL_UNITS = 80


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
    return Card(
        words.say("Tasks"), drawn(task_list.user_name), len(task_list.with_status(Status.COMPLETED)), len(rows), rows
    )


def card_view(task_list: TaskList, words: Words, now: float, room: CardLimits, *, hosting: bool) -> CardView | None:
    """None when no open work is left. `hosting` says whether this server has an agent to run."""
    if not task_list.has_open_work:
        return None
    urgent = task_list.by_urgency()
    open_count = sum(task.is_open for task in urgent)
    # Of what is done, the latest is the most telling.
    urgent[open_count:] = reversed(urgent[open_count:])
    title, notes = heading(task_list, words), agent_notes(task_list, words, now, hosting=hosting)
    manage = Button(words.say("Manage"), Action(Verb.MANAGE, task_list.id).data)
    list_buttons = (manage, *agent_buttons(task_list, words, now, hosting=hosting))

    def view(count: int, subject_units: int) -> CardView:
        shown = sorted(urgent[:count], key=lambda task: task.id)
        rows = tuple(task_line(task_list, task, words, subject_units) for task in shown)
        way_in = room.panel_command or manage.label
        left_out = _left_out(max(0, open_count - count), len(urgent) - max(count, open_count), way_in, words)
        buttons = task_buttons(task_list, shown, words, room.task_buttons)
        return CardView(title, rows, (*left_out, *notes), buttons, list_buttons)

    most = min(len(urgent), room.rows)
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


def true_until(task_list: TaskList, now: float) -> float | None:
    """When the card goes out of date with no change to its list."""
    if task_list.driver.can_stop and task_list.in_turn(now):
        return task_list.turn.lease_until  # a turn whose lease runs out was interrupted
    if task_list.driver.is_hosted and task_list.is_connected(now):
        return task_list.connected_until  # Continue comes back when the token expires
    return None


def heading(task_list: TaskList, words: Words) -> str:
    done = words.say(
        "{done} of {total} done", done=len(task_list.with_status(Status.COMPLETED)), total=len(task_list.tasks)
    )
    whose = task_list.subagent[-1] if task_list.subagent else task_list.user_name
    return SEPARATOR.join([words.say("Tasks"), _label(whose), done])


def icon(task_list: TaskList, task: Task) -> str:
    if task.status is not Status.PENDING:
        return "▶️" if task.is_open else "✅"
    return "⏸️" if task.held_by is not None else "⛔" if graph.open_blockers(task_list, task) else "⬜"


def task_text(task_list: TaskList, task: Task, words: Words, subject_units: int = 2_000) -> str:
    parts = [shorten(drawn(task.subject), subject_units, utf16_units)]
    if task.status is Status.IN_PROGRESS and task.active_form not in (None, task.subject):
        parts.append(shorten(drawn(task.active_form or ""), subject_units, utf16_units))
    if task.owner:
        parts.append(shorten(drawn(task.owner), subject_units, utf16_units))
    if task.held_by is not None:
        parts.append(words.say("held by {name}", name=_label(task.held_by)))
    if task.is_open and (blockers := graph.open_blockers(task_list, task)):
        parts.append(words.say("blocked by {ids}", ids=id_list(blockers)))
    return SEPARATOR.join(parts)


def task_line(task_list: TaskList, task: Task, words: Words, subject_units: int) -> Line:
    text = f"{icon(task_list, task)} #{task.id} {task_text(task_list, task, words, subject_units)}"
    if task.duration is not None:
        return Line(text + SEPARATOR + duration_text(task.duration, words))
    if task.started_at is not None:
        return Line(text + SEPARATOR + words.say("started"), _moment(task.started_at))
    return Line(text)


def id_list(ids: Sequence[int]) -> str:
    more = f" +{len(ids) - _BLOCKERS_SHOWN}" if len(ids) > _BLOCKERS_SHOWN else ""
    return ", ".join(f"#{task_id}" for task_id in ids[:_BLOCKERS_SHOWN]) + more


def duration_text(seconds: float, words: Words) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return words.say("{hours}h {minutes}m", hours=hours, minutes=minutes)
    if minutes:
        return words.say("{minutes}m {seconds}s", minutes=minutes, seconds=seconds)
    return words.say("{seconds}s", seconds=seconds)


def task_buttons(task_list: TaskList, shown: Sequence[Task], words: Words, limit: int) -> tuple[Button, ...]:
    """Steering comes first when there is not room for all: Hold on the next task, then Release, then Done."""
    ready = [task for task in shown if graph.is_ready(task_list, task)]
    wanted = [
        *((task, 1, Verb.HOLD, words.say("Hold {id}", id=task.id)) for task in ready[:1]),
        *((task, 0, Verb.DONE, words.say("Done {id}", id=task.id)) for task in ready[:1]),
        *((task, 0, Verb.RELEASE, words.say("Release {id}", id=task.id)) for task in shown if task.held_by is not None),
        *((task, 0, Verb.DONE, words.say("Done {id}", id=task.id)) for task in ready[1:]),
    ]
    kept = sorted(wanted[:limit], key=lambda entry: (entry[0].id, entry[1]))
    return tuple(Button(label, Action(verb, task_list.id, task.id).data) for task, _, verb, label in kept)


def agent_notes(task_list: TaskList, words: Words, now: float, *, hosting: bool) -> tuple[Line, ...]:
    notes = [Line(words.say("Shared: teammates can press these buttons too."))] if task_list.shared else []
    phase = task_list.turn.phase(now)
    if state := _agent_state(task_list, words, phase, hosting):
        notes.append(state)
        if task_list.turn.unread and phase is Phase.IDLE:
            notes.append(Line(words.say("The agent has not read your last message. It comes with the next turn.")))
        elif task_list.notices and phase is not Phase.STOPPING:
            notes.append(Line(words.say("The agent has not seen the latest change yet.")))
    return tuple(notes)


def _agent_state(task_list: TaskList, words: Words, phase: Phase, hosting: bool) -> Line | None:
    turn = task_list.turn
    if phase is Phase.STOPPING:
        return Line(words.say("The agent is stopping…"))
    if phase is Phase.QUEUED and hosting:
        return Line(words.say("The agent is waiting for a free place."))
    if turn.driver.is_outside:
        if turn.heard_at is None:
            return Line(words.say("The agent has not been heard from yet."))
        return Line(words.say("The agent was last heard from"), _moment(turn.heard_at))
    if phase is Phase.RUNNING and turn.driver.is_hosted:
        return Line(words.say("The agent is working."))
    if not (hosting and (turn.driver.is_hosted or turn.unread)):
        return None
    waiting = graph.waits_for_people(task_list)
    return Line(
        words.say("The agent is idle until held work is released.") if waiting else words.say("The agent is idle.")
    )


def agent_buttons(task_list: TaskList, words: Words, now: float, *, hosting: bool) -> tuple[Button, ...]:
    if task_list.turn.can_stop(now):
        return () if task_list.turn.phase(now) is Phase.STOPPING else (stop_button(task_list, words),)
    if hosting and turn_state.can_continue(task_list, now):
        return (Button(words.say("Continue"), Action(Verb.CONTINUE, task_list.id).data, "primary"),)
    return ()


def stop_button(task_list: TaskList, words: Words) -> Button:
    return Button(words.say("Stop"), Action(Verb.STOP, task_list.id).data, "danger")


def _left_out(open_count: int, done_count: int, way_in: str, words: Words) -> tuple[Line, ...]:
    parts = [
        words.plural("{n} more open task", "{n} more open tasks", open_count) if open_count else "",
        words.plural("{n} completed task", "{n} completed tasks", done_count) if done_count else "",
    ]
    listed = ", ".join(filter(None, parts))
    return (Line(words.say("Not shown: {tasks}. {way_in} shows all.", tasks=listed, way_in=way_in)),) if listed else ()


def _label(name: str) -> str:
    return shorten(drawn(name), _LABEL_UNITS, utf16_units)


def _duration(task: Task) -> timedelta | None:
    return None if task.duration is None else timedelta(seconds=task.duration)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
