"""Work that goes on after the event that began it has been handed back to the SDK."""

import asyncio
import logging
from collections import deque
from collections.abc import Coroutine, Hashable
from typing import Any, TypeVar

from taskcard.errors import TaskcardError

log = logging.getLogger(__name__)

T = TypeVar("T")


class Background:
    """Work in one queue runs in order, and the queues side by side. A failure is logged, and holds up nothing."""

    def __init__(self, platform: str) -> None:
        self._platform = platform
        self._queues: dict[Hashable, deque[asyncio.Task[Any]]] = {}

    def waiting(self, queue: Hashable) -> int:
        return len(self._queues.get(queue, ()))

    def start(self, work: Coroutine[Any, Any, T], queue: Hashable = None) -> asyncio.Task[T]:
        key = object() if queue is None else queue
        tasks = self._queues.setdefault(key, deque())
        task = asyncio.create_task(_after(tasks[-1] if tasks else None, work), name=f"taskcard-{self._platform}-event")
        tasks.append(task)

        def finished(_: object) -> None:
            work.close()  # it never began, if it was cancelled in the queue
            tasks.remove(task)
            if not tasks:
                del self._queues[key]
            if not task.cancelled() and (error := task.exception()):
                self._report(error)

        task.add_done_callback(finished)
        return task

    async def drain(self, timeout: float) -> None:
        """Wait for all work, and for what that starts. What outlasts the timeout is cancelled."""
        loop = asyncio.get_running_loop()
        deadline = loop.time() + timeout
        try:
            while self._queues and loop.time() < deadline:
                await asyncio.wait(self._tasks(), timeout=deadline - loop.time())
        finally:
            for task in (left := self._tasks()):
                task.cancel()
        if left:
            await asyncio.wait(left)

    def _tasks(self) -> list[asyncio.Task[Any]]:
        return [task for tasks in self._queues.values() for task in tasks]

    def _report(self, error: BaseException) -> None:
        where = {"platform": self._platform}
        if isinstance(error, TaskcardError):
            log.warning("An event was not answered: %s", error, extra=where)
        else:
            log.error("Handling an event failed.", exc_info=error, extra=where)


async def _after(earlier: asyncio.Task[Any] | None, work: Coroutine[Any, Any, T]) -> T:
    if earlier:
        await asyncio.wait([earlier])
    return await work
