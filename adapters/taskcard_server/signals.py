"""Ending a server on SIGTERM or Ctrl-C."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Coroutine
from typing import Any

log = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 9.5


async def until_signalled(work: Coroutine[Any, Any, None]) -> None:
    """The first signal cancels `work`. A second one, or a shutdown that hangs, ends the process on the spot."""
    loop, task = asyncio.get_running_loop(), asyncio.create_task(work)
    deadline = threading.Timer(SHUTDOWN_SECONDS, _give_up)
    deadline.daemon = True

    def begin_shutdown() -> None:
        log.info("Stopping.")
        task.cancel()

    def on_signal(*_: object) -> None:
        if deadline.is_alive():
            os._exit(0)
        deadline.start()
        if not loop.is_closed():
            loop.call_soon_threadsafe(begin_shutdown)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


def _give_up() -> None:
    # Every change is committed before it is acknowledged, so this loses nothing.
    log.warning("The time for stopping is up. What is left follows at the next start.")
    os._exit(0)
