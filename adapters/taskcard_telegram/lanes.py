"""Background work that runs in order within a lane, and side by side across lanes."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Hashable

from taskcard.errors import TaskcardError

log = logging.getLogger(__name__)


class Lanes:
    def __init__(self) -> None:
        self._lanes: dict[Hashable, deque[asyncio.Task[None]]] = {}

    def waiting(self, lane: Hashable) -> int:
        return len(self._lanes.get(lane, ()))

    def add(self, lane: Hashable, work: Callable[[], Awaitable[object]]) -> "asyncio.Task[None]":
        """A failure is logged, and holds up nothing."""
        tasks = self._lanes.setdefault(lane, deque())
        task = asyncio.create_task(_after(tasks[-1] if tasks else None, work), name="taskcard-telegram")
        tasks.append(task)
        task.add_done_callback(lambda _: self._remove(lane, task))
        return task

    async def drain(self, timeout: float) -> None:
        """Wait for what was added so far, and cancel what takes longer."""
        if tasks := [task for lane in self._lanes.values() for task in lane]:
            await asyncio.wait(tasks, timeout=timeout)
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def _remove(self, lane: Hashable, task: "asyncio.Task[None]") -> None:
        self._lanes[lane].remove(task)
        if not self._lanes[lane]:
            del self._lanes[lane]


async def _after(earlier: "asyncio.Task[None] | None", work: Callable[[], Awaitable[object]]) -> None:
    if earlier:
        await asyncio.wait([earlier])
    try:
        await work()
    except Exception as error:
        log.warning("Answering on Telegram failed: %s", error, exc_info=not isinstance(error, TaskcardError))
