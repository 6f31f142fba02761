"""Requests whose answer waits for news."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from starlette.requests import ClientDisconnect, Request

T = TypeVar("T")


class ShuttingDown(Exception):
    pass


class LongPolls:
    def __init__(self) -> None:
        self._closing = asyncio.Event()

    def close(self) -> None:
        """Ends them all, since they would hold up a shutdown. Their clients ask again."""
        self._closing.set()

    async def wait(self, request: Request, work: Coroutine[Any, Any, T]) -> T:
        """For a request whose body has been read. The work is cancelled if the client or the server goes."""
        working, gone = asyncio.create_task(work), asyncio.ensure_future(request.receive())
        tasks: list[asyncio.Future[Any]] = [working, gone, asyncio.create_task(self._closing.wait())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if gone in done:
            raise ClientDisconnect
        if working not in done:
            raise ShuttingDown
        return working.result()
