"""What a list says beneath its tasks: what waits for a person, what its agent is doing, and the buttons for that."""

from collections.abc import Sequence

from taskcard.i18n import Words
from taskcard.tasks import graph, people, turn_state
from taskcard.tasks.model import Phase, Status, TaskList
from taskcard.tasks.requests import OpenRequest
from taskcard.text import one_line, shorten, utf16_units
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, Line

_IDS_SHOWN = 5
_PEOPLE_SHOWN = 3
_TOOL_UNITS = 64
_NAME_UNITS = 32


def id_list(ids: Sequence[int]) -> str:
    more = f" +{len(ids) - _IDS_SHOWN}" if len(ids) > _IDS_SHOWN else ""
    return ", ".join(f"#{task_id}" for task_id in ids[:_IDS_SHOWN]) + more


def is_at_work(task_list: TaskList, now: float) -> bool:
    """Whether tasks in progress may be shown as running. Where nobody reports turns, that is all we know of them."""
    if task_list.subagent:  # its lease is not renewed, and ends with its parent's turn
        return task_list.turn.lease_until is not None or not task_list.driver.reports_turns
    return not task_list.open_requests(now) and (not task_list.driver.reports_turns or task_list.in_turn(now))


def true_until(task_list: TaskList, now: float) -> float | None:
    """When the card goes out of date with no change to its list."""
    moments: list[float | None] = [request.expires_at for request in task_list.open_requests(now)]
    if task_list.in_turn(now) and (task_list.turn.hears_stop or task_list.with_status(Status.IN_PROGRESS)):
        moments.append(task_list.turn.lease_until)  # a turn whose lease runs out was interrupted
    if task_list.driver.is_hosted and task_list.is_connected(now):
        moments.append(task_list.connected_until)  # Continue comes back when the token expires
    return min(filter(None, moments), default=None)


def waiting_text(
    task_list: TaskList, words: Words, now: float, *, with_requests: bool = True, to_user: bool = False
) -> str | None:
    """All that waits for a person, in one line. Their own holds are in it only when nothing else can go on."""
    waiting, say = graph.waiting_for_user(task_list), words.say
    requests = task_list.open_requests(now) if with_requests else []
    parts = _requests_text([each for each in requests if not each.for_others], words)
    if failed := [task.id for task in waiting if task.failure is not None]:
        parts.append(say("{ids} failed", ids=id_list(failed)))
    if unsigned := [task.id for task in waiting if graph.awaits_sign_off(task_list, task)]:
        parts.append(words.plural("{ids} needs approval", "{ids} need approval", len(unsigned), ids=id_list(unsigned)))
    if (held := [task.id for task in waiting if task.held_by is not None]) and graph.waits_for_people(task_list):
        parts.append(say("release {ids} to go on", ids=id_list(held)))
    lines, what = [], "; ".join(parts)
    if parts and task_list.team and not to_user:
        lines.append(say("Waiting for {name}: {what}.", name=short_name(task_list.user_name), what=what))
    elif parts:
        lines.append(say("Waiting for you: {what}.", what=what))
    others = _requests_text([each for each in requests if each.for_others], words)
    return " ".join([*lines, *(say("Waiting for an approver: {what}.", what=text) for text in others)]) or None


def _requests_text(requests: Sequence[OpenRequest], words: Words) -> list[str]:
    if not requests:
        return []
    tool = shorten(one_line(requests[0].tool or ""), _TOOL_UNITS, utf16_units)
    more = f" +{len(requests) - 1}" if len(requests) > 1 else ""
    return [(words.say("approval to run {tool}", tool=tool) if tool else words.say("a question")) + more]


def assignees_text(task_list: TaskList, words: Words) -> str | None:
    """Whose tasks are ready, and not begun."""
    ready: dict[str, list[int]] = {}
    for task in task_list.with_status(Status.PENDING):
        if people.is_ready_for_assignee(task_list, task):
            ready.setdefault(task.owner or "", []).append(task.id)
    parts = [f"{short_name(name)} ({id_list(ids)})" for name, ids in list(ready.items())[:_PEOPLE_SHOWN]]
    more = f" +{len(ready) - _PEOPLE_SHOWN}" if len(ready) > _PEOPLE_SHOWN else ""
    return words.say("Waiting for {who}.", who=", ".join(parts) + more) if parts else None


def short_name(name: str) -> str:
    return shorten(one_line(name), _NAME_UNITS, utf16_units)


def agent_notes(task_list: TaskList, words: Words, now: float, *, hosting: bool) -> tuple[Line, ...]:
    notes = [Line(words.say("Shared: teammates can press these buttons too."))] if task_list.shared else []
    if task_list.team:
        team = words.say(
            "Team list: everyone here can steer it. Only {name} signs off.", name=short_name(task_list.user_name)
        )
        notes.append(Line(team))
    phase = task_list.turn.phase(now)
    if task_list.run and not (task_list.run.is_agent and task_list.run.is_live):
        notes += [Line(words.say("The run is stopping…"))] if phase is Phase.STOPPING else []
    elif state := _agent_state(task_list, words, phase, hosting):
        notes.append(state)
        if task_list.turn.unread and phase is Phase.IDLE:
            notes.append(Line(words.say("The agent has not read your last message. It comes with the next turn.")))
        elif task_list.notices and phase is not Phase.STOPPING:
            notes.append(Line(words.say("The agent has not seen the latest change yet.")))
    return tuple(notes)


def agent_buttons(task_list: TaskList, words: Words, now: float, *, hosting: bool) -> tuple[Button, ...]:
    if task_list.run and not task_list.run.is_live:
        return () if task_list.closed else (Button(words.say("Close"), Action(Verb.CLOSE, task_list.id).data),)
    if task_list.turn.can_stop(now):
        return () if task_list.turn.phase(now) is Phase.STOPPING else (stop_button(task_list, words),)
    if hosting and turn_state.can_continue(task_list, now):
        # With nothing that it could work on, the way on is the button of whatever waits.
        is_stuck = graph.waits_for_people(task_list) and task_list.awaited and not task_list.turn.unread
        return () if is_stuck else (Button(words.say("Continue"), Action(Verb.CONTINUE, task_list.id).data, "primary"),)
    return ()


def stop_button(task_list: TaskList, words: Words) -> Button:
    return Button(words.say("Stop"), Action(Verb.STOP, task_list.id).data)


def _agent_state(task_list: TaskList, words: Words, phase: Phase, hosting: bool) -> Line | None:
    turn = task_list.turn
    if phase is Phase.STOPPING:
        return Line(words.say("The agent is stopping…"))
    if phase is Phase.QUEUED and hosting:
        return Line(words.say("The agent is waiting for a free place."))
    if phase is Phase.WAITING:
        return Line(words.say("The agent is waiting for an answer."))
    if task_list.run:
        return Line(words.say("The agent is working.") if phase is Phase.RUNNING else words.say("The agent is idle."))
    if turn.driver.is_outside:
        if turn.heard_at is None:
            return Line(words.say("The agent has not been heard from yet."))
        return Line.since(words.say("The agent was last heard from"), turn.heard_at)
    if phase is Phase.RUNNING and turn.driver.is_hosted:
        return Line(words.say("The agent is working."))
    return Line(words.say("The agent is idle.")) if hosting and (turn.driver.is_hosted or turn.unread) else None
