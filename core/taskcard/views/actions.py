"""What a button carries. It comes back untrusted, and from any earlier release, so the format only ever grows."""

import re
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

PREFIX = "tc_"
# Within 64 bytes and Telegram's alphabet for deep links, which is the strictest place that carries it.
_FORMAT = re.compile(r"tc_([a-z]{1,10})_([0-9a-f]{0,14})_([0-9]{0,15})_([lth]?)([0-9]{0,6})_([0-9a-f]{0,16})")


class Verb(StrEnum):
    DONE = "done"
    START = "start"
    REOPEN = "reopen"
    HOLD = "hold"
    RELEASE = "release"
    STOP = "stop"
    CONTINUE = "continue"
    MANAGE = "manage"  # opens the panel
    SHOW = "show"  # a page of the list
    TASK = "task"  # one task; the page is that of its description
    ADD = "add"
    RENAME = "rename"  # in the form of this and the next two, the page is the fingerprint of what it showed
    OWNER = "owner"
    BLOCKERS = "blockers"
    FILTER = "filter"
    DELETE = "delete"  # this and the next two only ask
    PRUNE = "prune"
    CLEAR = "clear"
    CONFIRM = "confirm"
    SUBAGENTS = "helpers"  # the sub-agents
    SUBAGENT = "helper"  # one sub-agent's card
    APPROVE = "approve"  # a task's sign-off, or with a key that request
    RETRY = "retry"
    SKIP = "skip"
    HOLDS = "holds"  # opens the open tasks, to hold one
    GRANT = "grant"  # this and the next four have a request's id as their key
    DENY = "deny"
    REVIEW = "review"  # the page is that of its arguments
    CHOOSE = "choose"  # the page is the option, from 1
    ANSWER = "answer"
    TAKE = "take"
    UNDO = "undo"  # the key names the change
    LOG = "log"
    ALL = "all"  # a page of a person's lists; it names no list
    TEAM = "team"  # confirms
    CLOSE = "close"
    TELL = "tell"  # hands the stored message to this run
    ENTER = "enter"  # runs, in private, a command that was typed in public


class Origin(StrEnum):
    """Where a button sits, and so what is shown after its change."""

    CARD = ""  # or another public message
    LIST = "l"
    TASK = "t"
    HOLDS = "h"


class Expect(Enum):
    """The answer that a button leads to, unless it is refused with a Toast."""

    NOTHING = auto()
    NEW_SCREEN = auto()  # opened from a public message
    SCREEN = auto()  # in place of the one that holds the button
    FORM = auto()


_VERBS = frozenset(Verb)
FORMS = frozenset({Verb.ADD, Verb.RENAME, Verb.OWNER, Verb.BLOCKERS, Verb.FILTER, Verb.ANSWER})
EDITED_FIELD = {Verb.RENAME: "subject", Verb.OWNER: "owner", Verb.BLOCKERS: "blockers"}


@dataclass(frozen=True, slots=True)
class Action:
    verb: Verb
    list_id: str = ""
    task: int = 0
    place: Origin = Origin.CARD
    page: int = 0
    key: str = ""  # of stored state

    @property
    def data(self) -> str:
        return f"{PREFIX}{self.verb}_{self.list_id}_{self.task or ''}_{self.place}{self.page or ''}_{self.key}"


def read_action(data: str) -> Action | None:
    match = _FORMAT.fullmatch(data)
    if match is None or match[1] not in _VERBS:
        return None
    return Action(Verb(match[1]), match[2], int(match[3] or 0), Origin(match[4]), int(match[5] or 0), match[6])


def is_ours(data: str) -> bool:
    """In a bot that has buttons of its own, the rest must be left alone."""
    return data.startswith(PREFIX)


def expects(data: str) -> Expect:
    """Known without the database, so that an adapter can acknowledge a click in the right way at once."""
    action = read_action(data)
    if action is None:
        return Expect.NOTHING
    if action.verb in FORMS:
        return Expect.FORM
    if action.verb in (Verb.MANAGE, Verb.ENTER) or (
        action.verb in (Verb.HOLDS, Verb.REVIEW, Verb.ALL) and action.place is Origin.CARD
    ):
        return Expect.NEW_SCREEN
    return Expect.NOTHING if action.place is Origin.CARD else Expect.SCREEN
