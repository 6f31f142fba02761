"""The tasks of recently used lists, so that a change need not load them again."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from cachetools import LRUCache

from taskcard.tasks.model import Task

# One emoji makes Python keep a whole text at four bytes a character, so a full list may take 66 MiB. Two of those fit.
CAPACITY_BYTES = 136 * 2**20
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
        # A list that was stored before there was a limit may outweigh the cache. It is then kept alone.
        self._entries = LRUCache[str, Cached](capacity, lambda entry: min(entry.size + _OVERHEAD_BYTES, capacity))
        self._lock = threading.Lock()

    def get(self, list_id: str, stamp: int) -> Cached | None:
        with self._lock:
            entry = self._entries.get(list_id)
        return entry if entry and entry.stamp == stamp else None

    def put(self, list_id: str, entry: Cached) -> None:
        with self._lock:
            self._entries.pop(list_id, None)  # or room would be made for both versions
            self._entries[list_id] = entry
