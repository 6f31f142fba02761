"""What is said about typed commands: their help, their receipts, and suggestions while typing."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from taskcard.i18n import Words
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.text import folded, one_line, shorten, utf16_units
from taskcard.views.parsing import ID_VERBS, split_verb

SUGGESTIONS = 25
SUGGESTION_UNITS = 100

_APPLIES: dict[str, Callable[[Task], bool]] = {
    "done": lambda task: task.is_open,
    "start": lambda task: task.status is Status.PENDING,
    "reopen": lambda task: task.status is not Status.PENDING,
    "hold": lambda task: task.is_open and task.held_by is None,
    "release": lambda task: task.held_by is not None,
    "delete": lambda task: True,
}


class Suggestion(NamedTuple):
    label: str
    text: str


def _usage(words: Words) -> dict[str, str]:
    say = words.say
    return {
        "add": say("add Buy milk: add a task, or paste a list"),
        "done": say("done 3: complete a task"),
        "start": say("start 3: set it in progress"),
        "reopen": say("reopen 3: set it back to pending"),
        "hold": say("hold 3: keep the agent off it"),
        "release": say("release 3: end the hold"),
        "rename": say("rename 3 New name: rename it"),
        "delete": say("delete 3: delete it"),
        "clear": say("clear: delete all tasks, or with “done” the completed ones"),
        "card": say("card: move the card to the bottom of the chat"),
        "share": say("share: let others here use Done, Hold and Release"),
        "unshare": say("unshare: keep the card's buttons to yourself"),
        "stop": say("stop: stop the agent"),
        "new": say("new: start a fresh conversation with the agent"),
        "connect": say("connect: give your own agent this list"),
        "disconnect": say("disconnect: take that access back"),
        "help": say("help: show the commands"),
    }


def overview(command: str, verbs: Sequence[str], words: Words) -> str:
    usage = _usage(words)
    first = words.say("{command}: open your task panel", command=command)
    last = words.say("Write task numbers like this: 3, #3, 2,3 or 2-4.")
    return "\n".join([first, *(f"{command} {usage[verb]}" for verb in verbs), last])


def misread(text: str, command: str, words: Words) -> str:
    verb, _ = split_verb(text)
    if usage := _usage(words).get(verb):
        return words.say("Nothing changed. Write it like this: {command} {usage}", command=command, usage=usage)
    return words.say("That is not a command. {command} help shows them all.", command=command)


def receipt(verb: str, ids: str, words: Words) -> str:
    return {
        "done": words.say("Done: {ids}.", ids=ids),
        "start": words.say("In progress: {ids}.", ids=ids),
        "reopen": words.say("Pending: {ids}.", ids=ids),
        "hold": words.say("On hold: {ids}.", ids=ids),
        "release": words.say("Released: {ids}.", ids=ids),
    }[verb]


def suggestions(text: str, task_list: TaskList | None, verbs: Sequence[str], words: Words) -> list[Suggestion]:
    """Verbs while the first word is typed, and then the tasks that the verb applies to."""
    verb, rest = split_verb(text)
    if verb in ID_VERBS:
        tasks = filter(_APPLIES[verb], task_list.tasks.values() if task_list else ())
        wanted = folded(rest.lstrip("#"))
        found = [
            Suggestion(f"{verb} {task.id} · {one_line(task.subject)}", f"{verb} {task.id}")
            for task in tasks
            if (str(task.id).startswith(wanted) if wanted.isdigit() else wanted in folded(task.subject))
        ]
    else:
        usage = _usage(words)
        found = [] if rest else [Suggestion(usage[name], name) for name in verbs if name.startswith(verb)]
    return [Suggestion(shorten(label, SUGGESTION_UNITS, utf16_units), text) for label, text in found[:SUGGESTIONS]]
