"""Typed commands: one table of each verb's syntax, help, needs and handler."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import Literal

from taskcard.access.allow import entry_of
from taskcard.access.authorization import Right
from taskcard.i18n import Words
from taskcard.interactions import command_handlers as handlers
from taskcard.interactions import moderation, teamwork
from taskcard.interactions.command_handlers import Command
from taskcard.interactions.context import PlatformContext, RequestContext
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.refusal import Refusal
from taskcard.views.actions import Verb
from taskcard.views.components import Toast, UiResponse
from taskcard.views.parsing import read_ids, split_verb


class Syntax(Enum):
    BARE = auto()
    IDS = auto()
    TEXT = auto()
    ID_AND_TEXT = auto()


@dataclass(frozen=True, slots=True)
class CommandSpec:
    handler: Callable[[RequestContext, Scope, Command], Awaitable[UiResponse]]
    usage: Callable[[Words], str] | None = None  # None for one that help does not list
    syntax: Syntax = Syntax.BARE
    needs: Literal["cards", "turns", "connector"] | None = None  # of the platform's context
    # What a teammate needs for it to act on the team's list. With None, the handler gets the sender's own scope.
    right: Right | None = Right.MANAGE
    is_open_to_moderators: bool = False  # whom the allow list need not name
    is_private: bool = False  # it answers with a screen
    applies: Callable[[Task], bool] = lambda _: True  # to a task that it names
    # Whether a list could be the one that is meant. None for a command that is about the place where it is typed.
    fits: Callable[[TaskList, float], bool] | None = lambda task_list, _: bool(task_list.tasks)


def _state(verb: Verb, usage: Callable[[Words], str], applies: Callable[[Task], bool]) -> CommandSpec:
    return CommandSpec(partial(handlers.set_state, verb), usage, Syntax.IDS, right=Right.STEER, applies=applies)


def _moderated(verb: Verb, usage: Callable[[Words], str], fits: Callable[[TaskList, float], bool]) -> CommandSpec:
    return CommandSpec(
        lambda context, scope, _: moderation.command(verb, context, scope),
        usage,
        needs="cards" if verb is Verb.CLOSE else None,
        right=None,
        is_open_to_moderators=True,
        fits=fits,
    )


async def _help(context: RequestContext, scope: Scope, _command: Command) -> UiResponse:
    platform, words = context.platform, context.platform.words
    lines = [
        words.say("{command}: open your task panel", command=platform.command),
        *(f"{platform.command} {usage}" for usage in usages(platform).values()),
        words.say("Write task numbers like this: 3, #3, 2,3 or 2-4."),
        *_on_fewer_tools(context, scope),
    ]
    return Toast("\n".join(lines))


def _on_fewer_tools(context: RequestContext, scope: Scope) -> list[str]:
    turns, say, entry = context.platform.turns, context.platform.words.say, entry_of(scope)
    if not (shortfall := turns and turns.shortfall(scope, context.admit())):
        return []
    return [
        say("For you the agent has only the task tools, though this bot has more.")
        if shortfall.has_only_task_tools
        else say("For you the agent has fewer tools than this bot has."),
        say("For more, ask whoever runs it to add {entry} to TASKCARD_ALLOW.", entry=entry)
        if shortfall.naming_helps
        else say("For more, ask whoever runs it to widen the permissions of {entry}.", entry=entry),
    ]


COMMANDS = {
    "": CommandSpec(handlers.open_panel, right=Right.LOOK, is_private=True),
    "add": CommandSpec(
        handlers.add,
        lambda w: w.say("add Buy milk: add a task, or paste a list"),
        Syntax.TEXT,
        right=Right.EDIT,
        fits=None,
    ),
    "done": _state(Verb.DONE, lambda w: w.say("done 3: complete a task"), lambda task: task.is_open),
    "start": _state(Verb.START, lambda w: w.say("start 3: set it in progress"), lambda t: t.status is Status.PENDING),
    "reopen": _state(
        Verb.REOPEN, lambda w: w.say("reopen 3: set it back to pending"), lambda t: t.status is not Status.PENDING
    ),
    "hold": _state(
        Verb.HOLD, lambda w: w.say("hold 3: keep the agent off it"), lambda t: t.is_open and t.held_by is None
    ),
    "release": _state(Verb.RELEASE, lambda w: w.say("release 3: end the hold"), lambda t: t.held_by is not None),
    "approve": _state(
        Verb.APPROVE, lambda w: w.say("approve 3: sign it off, so that it can start"), lambda t: t.sign_off
    ),
    "retry": _state(
        Verb.RETRY, lambda w: w.say("retry 3: have a failed task tried again"), lambda t: t.failure is not None
    ),
    "skip": _state(Verb.SKIP, lambda w: w.say("skip 3: go on without it"), lambda task: task.is_open),
    "rename": CommandSpec(
        handlers.rename, lambda w: w.say("rename 3 New name: rename it"), Syntax.ID_AND_TEXT, right=Right.EDIT
    ),
    "take": _state(Verb.TAKE, lambda w: w.say("take 3: do it yourself"), lambda task: task.is_open),
    "assign": CommandSpec(
        teamwork.assign, lambda w: w.say("assign 3 @name: give it to a person"), Syntax.ID_AND_TEXT, "cards", Right.EDIT
    ),
    "undo": CommandSpec(
        handlers.undo, lambda w: w.say("undo: take back your last change"), right=None, fits=lambda *_: True
    ),
    "log": CommandSpec(
        handlers.log, lambda w: w.say("log: see who did what"), right=Right.LOOK, is_private=True, fits=lambda *_: True
    ),
    "title": CommandSpec(handlers.set_title, lambda w: w.say("title Release 2.4: name the list"), Syntax.TEXT),
    "all": CommandSpec(
        handlers.overview,
        lambda w: w.say("all: your lists, and what waits for you"),
        right=None,
        is_private=True,
        fits=None,
    ),
    "delete": CommandSpec(handlers.delete, lambda w: w.say("delete 3: delete it"), Syntax.IDS, is_private=True),
    "clear": CommandSpec(
        partial(handlers.clear, only_completed=False),
        lambda w: w.say("clear: delete all tasks, or with “done” the completed ones"),
        is_private=True,
    ),
    "prune": CommandSpec(partial(handlers.clear, only_completed=True), is_private=True),
    "card": CommandSpec(
        handlers.repost_card,
        lambda w: w.say("card: move the card to the bottom of the chat"),
        needs="cards",
        right=Right.EDIT,
        fits=lambda task_list, _: task_list.has_open_work,
    ),
    "close": _moderated(
        Verb.CLOSE, lambda w: w.say("close: take a card down"), lambda task_list, _: task_list.shows_card
    ),
    "team": CommandSpec(teamwork.propose, lambda w: w.say("team: work this list together"), needs="cards", right=None),
    "mine": CommandSpec(
        partial(teamwork.set_apart, True),
        lambda w: w.say("mine: leave the team's list for your own"),
        needs="cards",
        right=None,
        fits=lambda task_list, _: task_list.team,
    ),
    "join": CommandSpec(
        partial(teamwork.set_apart, False),
        lambda w: w.say("join: come back to the team's list"),
        needs="cards",
        right=None,
        fits=lambda *_: True,
    ),
    "share": CommandSpec(
        teamwork.share, lambda w: w.say("share: let others here use Done, Hold and Release"), needs="cards"
    ),
    "unshare": CommandSpec(
        teamwork.unshare,
        lambda w: w.say("unshare: keep the card's buttons to yourself"),
        needs="cards",
        fits=lambda task_list, _: task_list.shared or task_list.team,
    ),
    "stop": _moderated(
        Verb.STOP, lambda w: w.say("stop: stop the agent"), lambda task_list, now: task_list.turn.can_stop(now)
    ),
    "new": CommandSpec(
        handlers.forget, lambda w: w.say("new: start a fresh conversation with the agent"), needs="turns"
    ),
    "connect": CommandSpec(
        handlers.connect,
        lambda w: w.say("connect: give your own agent this list"),
        needs="connector",
        is_private=True,
        fits=None,
    ),
    "disconnect": CommandSpec(
        handlers.disconnect,
        lambda w: w.say("disconnect: take that access back"),
        needs="connector",
        fits=lambda task_list, now: task_list.is_connected(now),
    ),
    "help": CommandSpec(_help, lambda w: w.say("help: show the commands"), right=None, fits=None),
}

# These are about the conversation's own list, and never about a run's.
NOT_FOR_RUNS = frozenset({"share", "unshare", "team", "mine", "join", "new", "connect", "disconnect"})
_ID_AND_TEXT = re.compile(r"#?([0-9]{1,15})[.:]?\s+(\S.*)", re.DOTALL)
_SYNONYMS = {
    ("clear", "all"): "clear",
    ("delete", "all"): "clear",
    ("share", "on"): "share",
    ("share", "off"): "unshare",
    **{(verb, word): "prune" for verb in ("clear", "delete") for word in ("done", "completed")},
}


def read_command(text: str) -> Command | None:
    """None unless all of the text is a command."""
    verb, rest = split_verb(text)
    if synonym := _SYNONYMS.get((verb, rest.lower())):
        return Command(synonym)
    match COMMANDS[verb].syntax if verb in COMMANDS else None:
        case Syntax.BARE if not rest:
            return Command(verb)
        case Syntax.TEXT:
            return Command(verb, text=rest)
        case Syntax.ID_AND_TEXT if found := _ID_AND_TEXT.fullmatch(rest):
            return Command(verb, read_ids(found[1]), found[2])
        case Syntax.IDS if rest:
            try:
                return Command(verb, ids) if (ids := read_ids(rest)).all else None
            except Refusal:
                return None
    return None


def opens_form(command: Command | None) -> bool:
    return command == Command("add")


def is_offered(platform: PlatformContext, verb: str) -> bool:
    needs = COMMANDS[verb].needs
    return verb not in platform.withheld and (needs is None or getattr(platform, needs) is not None)


def usages(platform: PlatformContext) -> dict[str, str]:
    """A line of help for each verb that this platform offers."""
    return {
        verb: spec.usage(platform.words) for verb, spec in COMMANDS.items() if spec.usage and is_offered(platform, verb)
    }
