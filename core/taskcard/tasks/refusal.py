"""A call that breaks a rule."""

from enum import Enum, auto


class Reason(Enum):
    """The refusals that a person can cause, so that a view can explain them in that person's language."""

    MALFORMED = auto()
    BLANK = auto()  # this and the next two may have a field, and a line of a paste with its start
    NOT_ONE_LINE = auto()
    TOO_LONG = auto()  # limit, length
    EDIT_CONFLICT = auto()  # field, theirs, yours
    NO_SUCH_TASK = auto()  # id
    WAITS_FOR_ITSELF = auto()  # id
    CYCLE = auto()  # cycle
    TOO_MANY_TASKS = auto()  # limit
    TOO_MANY_EDGES = auto()  # limit
    TOO_MUCH_TEXT = auto()
    SHARED_DESCRIPTION = auto()
    HOLD_COMPLETED = auto()  # id
    NO_SIGN_OFF = auto()  # id
    HELD = auto()
    NOT_YOURS = auto()  # name
    NOT_YOURS_TO_ANSWER = auto()
    REQUEST_CLOSED = auto()  # decision
    READ_ONLY = auto()
    TOO_MANY_MESSAGES = auto()
    NOT_IDS = auto()
    NOTHING_TO_UNDO = auto()
    NOT_LAST_CHANGE = auto()
    CHANGED_SINCE = auto()  # ids
    TOO_LARGE_TO_UNDO = auto()
    ANSWER_STANDS = auto()
    OTHER_TEAM_LIST = auto()  # name


class Refusal(Exception):
    """Abandons the transaction. Its text is for a model: what was wrong, where, and what to do instead."""

    def __init__(self, text: str, reason: Reason = Reason.MALFORMED, **facts: object) -> None:
        super().__init__(text)
        self.reason = reason
        self.facts = facts
