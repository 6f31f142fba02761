"""A request: something that an agent asks of a person and waits for. It is an approval or a question."""

import secrets
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from taskcard.tasks.limits import check_text, not_blank, subject_line
from taskcard.tasks.refusal import Refusal

LIFETIME_SECONDS = 24 * 3600.0
MOST_OPEN = 10  # on one list
MOST_OPTIONS = 6
QUESTION_CHARACTERS = 1_000
OPTION_CHARACTERS = 80
ARGUMENTS_CHARACTERS = 200_000


class RequestKind(StrEnum):
    APPROVAL = "approval"
    QUESTION = "question"


class Result(StrEnum):
    APPROVED = "approved"
    GRANTED = "granted"  # approved, and so is this tool until the running task ends
    DENIED = "denied"
    ANSWERED = "answered"
    WITHDRAWN = "withdrawn"
    EXPIRED = "expired"

    @property
    def approves(self) -> bool:
        return self in (Result.APPROVED, Result.GRANTED)

    @property
    def is_answer(self) -> bool:
        return self not in (Result.WITHDRAWN, Result.EXPIRED)


class Decision(NamedTuple):
    result: Result
    user: str | None = None
    name: str = ""
    text: str = ""  # the answer, or the words that came in place of an approval


class OpenRequest(NamedTuple):
    """What a list itself knows of a request that waits. Nothing here is private."""

    id: str
    tool: str | None  # None for a question
    task_id: int | None
    expires_at: float
    for_others: bool = False  # only approvers can answer it, and the list's user is none


@dataclass(frozen=True, slots=True)
class Request:
    kind: RequestKind
    text: str  # the arguments exactly as they are shown and run, or the question
    tool: str | None = None
    options: tuple[str, ...] = ()
    may_grant: bool = False
    approvers: tuple[str, ...] | None = None  # users of the list's platform; None for the list's user
    mark: int = 0  # the list's `interventions` when the model was asked for this call
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    # From when it is opened.
    list_id: str = ""
    task_id: int | None = None
    task_subject: str = ""
    created_at: float = 0.0
    deadline: float = 0.0
    # Before the deadline where a process waits for the answer, and renews this to show that it still does.
    expires_at: float = 0.0
    decision: Decision | None = None
    used: bool = False  # the approved call has begun, so it never runs again

    def decision_at(self, now: float) -> Decision | None:
        """Time closes a request even while nobody has stored that."""
        if self.decision or now < self.expires_at:
            return self.decision
        return Decision(Result.EXPIRED if self.expires_at >= self.deadline else Result.WITHDRAWN)


def question(text: str, options: list[str]) -> Request:
    check_text(text, "question", QUESTION_CHARACTERS)
    lines = tuple(dict.fromkeys(subject_line(option, "An option", OPTION_CHARACTERS) for option in options[:100]))
    if len(lines) > MOST_OPTIONS:
        raise Refusal(
            f"A question has at most {MOST_OPTIONS} options. Leave some out: people can also answer in words."
        )
    return Request(RequestKind.QUESTION, not_blank(text.strip(), "question"), options=lines)


def grant_of(tool: str, approvers: tuple[str, ...] | None) -> str:
    """What a task keeps of "Approve for this task". It names the approvers, so that it ends when they change."""
    return tool if approvers is None else " ".join([tool, "by", *sorted(approvers)])
