"""What a person is told that their action did."""

from collections.abc import Sequence

from taskcard.i18n import Words
from taskcard.tasks.model import Task, TaskList
from taskcard.tasks.records import Diff
from taskcard.tasks.undo import key_of
from taskcard.text import one_line, shorten, utf16_units
from taskcard.views.actions import Action, Origin, Verb
from taskcard.views.components import Button, Toast
from taskcard.views.status import id_list

_TASKS_NAMED = 3
_SUBJECT_UNITS = 40


def named(tasks: Sequence[Task | Diff], left_out: int = 0) -> str:
    """By id and subject, so that a change to the wrong task is noticed."""
    names = [
        f"#{task.id} {shorten(one_line(task.subject), _SUBJECT_UNITS, utf16_units)}" for task in tasks[:_TASKS_NAMED]
    ]
    left_out += len(tasks) - len(names)
    return ", ".join(names) + (f" +{left_out}" if left_out else "")


def undoable(text: str, task_list: TaskList, words: Words, task: int = 0) -> Toast:
    """Inside the transaction of the change. One that changed nothing has nothing to undo."""
    return Toast(
        text, task=task, buttons=(undo_button(task_list.id, key_of(task_list), words),) if task_list.records else ()
    )


def undo_button(list_id: str, key: str, words: Words, place: Origin = Origin.CARD) -> Button:
    return Button(words.say("Undo"), Action(Verb.UNDO, list_id, place=place, key=key).data)


def undone(tasks: Sequence[Task], words: Words) -> str:
    return words.say("Undone: {ids}.", ids=named(tasks) or words.say("the title"))


def added(tasks: Sequence[Task], words: Words) -> str:
    ids = id_list([task.id for task in tasks])
    return words.plural("Added {n} task: {ids}.", "Added {n} tasks: {ids}.", len(tasks), ids=ids)


def state_set(verb: Verb, tasks: Sequence[Task | Diff], words: Words) -> str:
    ids = named(tasks)
    return {
        Verb.DONE: words.say("Done: {ids}.", ids=ids),
        Verb.START: words.say("In progress: {ids}.", ids=ids),
        Verb.REOPEN: words.say("Pending: {ids}.", ids=ids),
        Verb.HOLD: words.say("On hold: {ids}.", ids=ids),
        Verb.RELEASE: words.say("Released: {ids}.", ids=ids),
        Verb.APPROVE: words.say("Approved: {ids}.", ids=ids),
        Verb.RETRY: words.say("To be tried again: {ids}.", ids=ids),
        Verb.SKIP: words.say("Skipped: {ids}.", ids=ids),
        Verb.TAKE: words.say("Yours: {ids}.", ids=ids),
    }[verb]


def stopped(task_list: TaskList, words: Words) -> str:
    if task_list.turn.stopping:
        return words.say("The agent is stopping…")
    if task_list.turn.unread:
        return words.say("Stopped before it began. Your message comes with the next turn.")
    return words.say("The agent has stopped.")


def nothing_to_stop(words: Words) -> str:
    return words.say("No agent that can be stopped from here is working on this list.")
