"""Screens about several lists: what waits for a person, and which list a command means."""

from collections.abc import Sequence

from taskcard.i18n import Words
from taskcard.tasks import people
from taskcard.tasks.model import TaskList
from taskcard.text import one_line, shorten, utf16_units
from taskcard.views import card, receipts
from taskcard.views.actions import Action, Origin, Verb
from taskcard.views.components import Button, Item, Location, PanelLimits, Screen
from taskcard.views.layout import pager
from taskcard.views.runs import state_line
from taskcard.views.status import assignees_text, is_at_work, waiting_text

_LINES_UNITS = 300


def overview_screen(
    entries: Sequence[tuple[TaskList, Location | None]],
    user: str,
    page: int,
    total: int,
    words: Words,
    room: PanelLimits,
    now: float,
    key: str = "",
) -> Screen:
    """`entries` are this page's. Another person's list shows only what its card does. The pager carries `key`."""
    units, items = (room.text_units - _LINES_UNITS) // room.items // 3, []
    for number, (task_list, place) in enumerate(entries, page * room.items + 1):
        show = Button(words.say("Open {id}", id=number), Action(Verb.SHOW, task_list.id, place=Origin.LIST).data)
        text = shorten(f"{number}. {name_of(task_list, words)}", units, utf16_units)
        detail = shorten(standing(task_list, user, words, now), units, utf16_units)
        items.append(Item(text, detail, buttons=(show,) if task_list.scope.user == user else (), place=place))
    steps = tuple(
        Button(label, Action(Verb.ALL, place=Origin.LIST, page=to, key=key).data)
        for label, to in pager(page, total, room.items, words)
    )
    line = words.say("What waits for you comes first.") if items else words.say("You have no lists and no tasks.")
    return Screen(words.say("Your lists"), (line,), tuple(items), (steps,) if steps else ())


def name_of(task_list: TaskList, words: Words) -> str:
    """Its title, or else its first open subject."""
    tasks = task_list.tasks.values()
    first = next((task for task in tasks if task.is_open), None) or next(iter(tasks), None)
    return one_line(task_list.title or (first.subject if first else words.say("Tasks")))


def standing(task_list: TaskList, user: str, words: Words, now: float) -> str:
    """What the list needs of this person, or else what it is doing."""
    if task_list.run and not task_list.run.is_live and (state := state_line(task_list.run, words)):
        return state.text
    if people.ready_for(task_list, user):
        return "👉 " + ready_text(task_list, user, words)
    if task_list.scope.user != user:
        later = [task for task in task_list.tasks.values() if task.assignee == user and task.is_open]
        return words.say("Yours, once it is ready: {ids}.", ids=receipts.named(later))
    if waiting := waiting_text(task_list, words, now, to_user=True):
        return f"👉 {waiting}"
    running = "▶️ " + words.say("running") if task_list.in_turn(now) or task_list.turn.is_pending else None
    return card.SEPARATOR.join(
        filter(None, [running, card.progress(task_list, words), assignees_text(task_list, words)])
    )


def ready_text(task_list: TaskList, user: str, words: Words) -> str:
    return words.say("Ready for you: {ids}.", ids=receipts.named(people.ready_for(task_list, user)))


def choice_screen(choices: Sequence[tuple[TaskList, str]], words: Words, room: PanelLimits, now: float) -> Screen:
    """Asks which list a command is about. Each comes with the key under which the command is stored for it."""
    units, items = (room.text_units - _LINES_UNITS) // room.items // 2, []
    for number, (task_list, key) in enumerate(choices, 1):
        button = Button(words.say("Choose {id}", id=number), Action(Verb.ENTER, key=key).data)
        urgent = (task._replace(started_at=None) for task in task_list.by_urgency()[:1])
        lines = [card.task_line(task_list, t, words, units, at_work=is_at_work(task_list, now)).text for t in urgent]
        heading = shorten(f"{number}. {card.heading(task_list, words)}", units, utf16_units)
        items.append(Item(heading, shorten("".join(lines), units, utf16_units), buttons=(button,)))
    question = words.say("That fits several of your lists here, so nothing has changed yet. Which do you mean?")
    return Screen(words.say("Your lists"), (question,), tuple(items))
