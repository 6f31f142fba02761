"""Background work that outlasts faults, and ends when it is told to."""

import asyncio
import logging
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from taskcard.errors import SetupError, TaskcardError

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0


async def persistently(
    what: str, attempt: Callable[[], Awaitable[None]], sleep: Callable[[float], Awaitable[None]] = asyncio.sleep
) -> None:
    """Call `attempt` until it returns, or raises SetupError, which no retry can mend."""
    pause = FIRST_PAUSE_SECONDS
    while True:
        started = time.monotonic()
        try:
            return await attempt()
        except SetupError:
            raise
        except Exception as error:
            if time.monotonic() - started > LONGEST_PAUSE_SECONDS:
                pause = FIRST_PAUSE_SECONDS
            reason, is_bug = str(error).rstrip("."), not isinstance(error, TaskcardError)
            log.warning("%s failed: %s. Trying again in about %.0f s.", what, reason, pause, exc_info=is_bug)
        await sleep(pause * random.uniform(0.75, 1.25))
        pause = min(pause * 2, LONGEST_PAUSE_SECONDS)


async def stop(*tasks: "asyncio.Task[Any]", timeout: float | None = None) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(tasks, timeout=timeout)


@asynccontextmanager
async def in_background(work: Coroutine[Any, Any, T]) -> AsyncIterator["asyncio.Task[T]"]:
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        await stop(task)
