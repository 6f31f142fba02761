"""Reading what people type: verbs and task numbers."""

import re
from typing import NamedTuple

from taskcard.tasks.limits import LIST_TASKS
from taskcard.tasks.model import TaskList
from taskcard.tasks.refusal import Reason, Refusal

# Enough to name every task of a list one by one.
_IDS_CHARACTERS = 20 * LIST_TASKS
_ID_RANGE = re.compile(r"#?([0-9]{1,15})(?:-#?([0-9]{1,15}))?")


class TypedIds(NamedTuple):
    all: tuple[int, ...] = ()
    typed: frozenset[int] = frozenset()  # as opposed to those that only lie inside a range

    def within(self, task_list: TaskList) -> tuple[int, ...]:
        """A range may span the gaps that deleted tasks left. An id that was typed by itself must exist."""
        return tuple(i for i in self.all if i in self.typed or i in task_list.tasks)


def split_verb(text: str) -> tuple[str, str]:
    verb, rest = [*text.split(maxsplit=1), "", ""][:2]
    return verb.lower().rstrip(":"), rest.strip()


def read_ids(text: str) -> TypedIds:
    """From `3`, `#3`, `2,3`, `2-4` and any mix of them."""
    not_ids = Refusal("These are not task ids.", Reason.NOT_IDS)
    if len(text) > _IDS_CHARACTERS:
        raise not_ids
    ids: dict[int, None] = {}
    typed, spanned = set(), 0
    for word in dict.fromkeys(re.sub(r" ?[-–—] ?", "-", " ".join(text.split())).replace(",", " ").split()):
        match = _ID_RANGE.fullmatch(word)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (1, 0)
        spanned += last - first + 1  # ranges that overlap count again, which bounds the work
        if last < first or last - first >= LIST_TASKS or spanned > 10 * LIST_TASKS:
            raise not_ids
        ids.update(dict.fromkeys(range(first, last + 1)))
        typed |= {first, last}
    if len(ids) > LIST_TASKS:
        raise not_ids
    return TypedIds(tuple(ids), frozenset(typed))
