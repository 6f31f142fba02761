"""What happened to a list, as values: when, by whom, to which tasks, and what they were before and after."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from taskcard.tasks.identity import Person
from taskcard.text import shorten

PRIVATE_FIELDS = ("description", "metadata")
_TASKS_IN_BRIEF = 13
_TEXT_IN_BRIEF = 400
_NO_FACTS: Mapping[str, Any] = {}


class Kind(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    DELETED = "deleted"
    STOPPED = "stopped"
    WROTE = "wrote"  # a message for an outside agent
    SENTENCE = "sentence"  # a change that the first format stored as English text
    # The rest are for the log alone. Each comment names the record's facts.
    PAUSED = "paused"  # tasks returned to pending with the end of a turn
    CLEARED = "cleared"  # finished tasks aged out
    TITLED = "titled"  # the text is the title
    SET = "set"  # setting: shared, team, private or closed
    ASKED = "asked"  # tool, task
    DECIDED = "decided"  # tool, task, result
    CALLED = "called"  # tool, task
    TURN = "turn"  # outcome, input_tokens, output_tokens


class Diff(NamedTuple):
    """The fields of one task that differ. One that was added has none before, and one that was deleted none after."""

    id: int
    subject: str
    before: Mapping[str, Any]
    after: Mapping[str, Any]


class Record(NamedTuple):
    kind: Kind
    at: float
    user: str | None  # None for the agent
    name: str = ""
    diffs: tuple[Diff, ...] = ()
    left_out: int = 0  # diffs that a brief record lacks
    text: str = ""
    context: str = ""  # what came with a message, framed for the model
    facts: Mapping[str, Any] = _NO_FACTS  # `undo` marks a change that reversed another

    @classmethod
    def by(
        cls, person: Person | None, kind: Kind, at: float, diffs: tuple[Diff, ...] = (), text: str = "", **facts: Any
    ) -> "Record":
        user, name = (person.user, person.name) if person else (None, "")
        return cls(kind, at, user, name, diffs, text=text, facts=facts)

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Record":
        kind, at, user, name, diffs, *rest = stored
        return cls(Kind(kind), at, user, name, tuple(Diff(*diff) for diff in diffs), *rest)

    def brief(self) -> "Record":
        """Small whatever the change, and with nothing private: it still names each field of a task that changed."""
        kept = self.diffs[:_TASKS_IN_BRIEF]
        diffs = tuple(
            Diff(
                diff.id,
                shorten(diff.subject, _TEXT_IN_BRIEF),
                *(self._public(side) for side in (diff.before, diff.after)),
            )
            for diff in kept
        )
        return self._replace(diffs=diffs, left_out=self.left_out + len(self.diffs) - len(kept))

    def _public(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        if self.kind is not Kind.CHANGED:
            return {}
        return {name: None if name in PRIVATE_FIELDS else _short(value) for name, value in fields.items()}


class Notice(NamedTuple):
    """A person's record that the agent has not seen. Without a record, it counts changes that no longer fit."""

    record: Record | None
    weight: int = 1  # how many changes it stands for
    handed: bool = False  # it rides on a model request that has no answer yet

    @property
    def is_message(self) -> bool:
        return self.record is not None and self.record.kind is Kind.WROTE


def _short(value: object) -> object:
    if isinstance(value, str):
        return shorten(value, _TEXT_IN_BRIEF) if len(value) > _TEXT_IN_BRIEF else value
    return list(value[: _TASKS_IN_BRIEF + 1]) if isinstance(value, tuple) else value
