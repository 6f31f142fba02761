"""The tasks of recently used lists, so that a change need not load them again."""

import threading
from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from taskcard.tasks.model import Task

CAPACITY_BYTES = 32 * 2**20
_OVERHEAD_BYTES = 400


class Cached(NamedTuple):
    stamp: int
    tasks: dict[int, Task]  # never changed in place
    size: int


def size_of(tasks: Iterable[Task]) -> int:
    """An upper estimate, in bytes."""
    return sum(_OVERHEAD_BYTES + 40 * len(task.blocked_by) + _text_bytes(task) for task in tasks)


def _text_bytes(task: Task) -> int:
    texts = (task.subject, task.description, task.metadata, task.active_form or "", task.owner or "")
    return sum(len(text) if text.isascii() else 4 * len(text) for text in texts)


class TaskCache:
    def __init__(self, capacity: int = CAPACITY_BYTES) -> None:
        self._room = capacity
        self._entries: OrderedDict[str, Cached] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, list_id: str, stamp: int) -> Cached | None:
        with self._lock:
            entry = self._entries.get(list_id)
            if entry is None or entry.stamp != stamp:
                return None
            self._entries.move_to_end(list_id)
            return entry

    def put(self, list_id: str, entry: Cached) -> None:
        with self._lock:
            if old := self._entries.pop(list_id, None):
                self._room += old.size + _OVERHEAD_BYTES
            self._entries[list_id] = entry
            self._room -= entry.size + _OVERHEAD_BYTES
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1].size + _OVERHEAD_BYTES
