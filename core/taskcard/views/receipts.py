"""What a person is told that their action did."""

from collections.abc import Sequence

from taskcard.i18n import Words
from taskcard.tasks.model import Task, TaskList
from taskcard.text import one_line, shorten, utf16_units
from taskcard.views.actions import Verb
from taskcard.views.status import id_list

_TASKS_NAMED = 3
_SUBJECT_UNITS = 40


def named(tasks: Sequence[Task]) -> str:
    """By id and subject, so that a change to the wrong task is noticed."""
    names = [
        f"#{task.id} {shorten(one_line(task.subject), _SUBJECT_UNITS, utf16_units)}" for task in tasks[:_TASKS_NAMED]
    ]
    return ", ".join(names) + (f" +{len(tasks) - _TASKS_NAMED}" if len(tasks) > _TASKS_NAMED else "")


def added(tasks: Sequence[Task], words: Words) -> str:
    ids = id_list([task.id for task in tasks])
    return words.plural("Added {n} task: {ids}.", "Added {n} tasks: {ids}.", len(tasks), ids=ids)


def state_set(verb: Verb, tasks: Sequence[Task], words: Words) -> str:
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
    }[verb]


def stopped(task_list: TaskList, words: Words) -> str:
    if task_list.turn.stopping:
        return words.say("The agent is stopping…")
    if task_list.turn.unread:
        return words.say("Stopped before it began. Your message comes with the next turn.")
    return words.say("The agent has stopped.")


def nothing_to_stop(words: Words) -> str:
    return words.say("No agent that can be stopped from here is working on this list.")
