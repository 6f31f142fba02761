"""The public API for programs without an event loop. Each call goes to the asynchronous one, on a loop in a thread."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractAsyncContextManager, AbstractContextManager, contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import Any, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from taskcard.api import Service, Tasks, connect, lists_of, session_of
from taskcard.errors import Stopped
from taskcard.service.stoppable import CLOSING, StoppableTurn
from taskcard.tasks.identity import Person, Scope
from taskcard.tasks.settings import DEFAULT_REMINDER_INTERVAL, DEFAULT_RETENTION_HOURS
from taskcard.tools.calls import ToolResult
from taskcard.views.card import Card

T = TypeVar("T")

_turn: ContextVar[StoppableTurn | None] = ContextVar("taskcard_turn", default=None)


class Bridge:
    """The way from any thread to a service and its loop."""

    def __init__(self, portal: BlockingPortal, service: Service) -> None:
        self.service = service
        self._portal = portal
        self._calls: set[asyncio.Future[Any]] = set()
        self._is_closed = False

    def run(self, work: Callable[[], Awaitable[T]]) -> T:
        """Raises Stopped if the service closes first."""

        async def tracked() -> T:
            if self._is_closed:
                raise Stopped(CLOSING)
            self._calls.add(call := asyncio.ensure_future(work()))
            call.add_done_callback(self._calls.discard)
            return await call

        if self._is_closed:
            raise Stopped(CLOSING)
        try:
            return self._portal.call(tracked)
        except CancelledError:
            raise Stopped(CLOSING) from None

    def entered(self, manager: AbstractAsyncContextManager[T]) -> AbstractContextManager[T]:
        return self._portal.wrap_async_context_manager(manager)

    async def close(self) -> None:
        """A thread may wait a day for an answer, and would keep the program from ending."""
        await lists_of(self.service).end_work()
        self._is_closed = True
        for call in self._calls:
            call.cancel()
        await asyncio.gather(*self._calls, return_exceptions=True)


class SyncTasks:
    """`Tasks`, with methods that block. Any thread may call them."""

    def __init__(self, bridge: Bridge, tasks: Tasks) -> None:
        self._bridge, self._tasks = bridge, tasks

    def call(self, tool: str, arguments: object = None, *, actor: Person | None = None) -> ToolResult:
        return self._run(lambda: self._tasks.call(tool, arguments, actor=actor))

    def begin_turn(self) -> str:
        return self._run(self._tasks.begin_turn)

    def assistant_message(self, *, final: bool = False) -> str | None:
        return self._run(lambda: self._tasks.assistant_message(final=final))

    def end_turn(self, *, interrupted: bool = False) -> None:
        self._bridge.run(lambda: self._tasks.end_turn(interrupted=interrupted))

    @contextmanager
    def stoppable_turn(self) -> Iterator[str]:
        """A thread cannot be cancelled, so after Stop it is the block's next task call that raises Stopped."""
        turn = StoppableTurn(session_of(self._tasks))
        context, interrupted = self._bridge.run(turn.begin), True
        token = _turn.set(turn)
        try:
            yield context
            interrupted = False
        finally:
            _turn.reset(token)
            if not turn.is_over:
                self._bridge.run(lambda: turn.end(interrupted=interrupted))

    def ask(self, question: str, *, options: Sequence[str] = (), timeout: float | None = None) -> str | None:
        answer = self._run(lambda: self._tasks.ask(question, options=options, timeout=timeout))
        self._check()  # Stop withdraws a question
        return answer

    def card(self) -> Card | None:
        return self._run(self._tasks.card)

    def subagent(self, name: str) -> "SyncTasks":
        return SyncTasks(self._bridge, self._tasks.subagent(name))

    def _run(self, work: Callable[[], Awaitable[T]]) -> T:
        self._check()
        return self._bridge.run(work)

    def _check(self) -> None:
        if turn := _turn.get():
            self._bridge.run(turn.check)


class SyncService:
    """`Service`, with methods that block. Get one from `connect_sync`."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def tasks(self, scope: Scope, *, display_name: str | None = None) -> SyncTasks:
        return SyncTasks(self._bridge, self._bridge.service.tasks(scope, display_name=display_name))

    def remove_user(self, platform: str, user: str) -> None:
        self._bridge.run(lambda: self._bridge.service.remove_user(platform, user))

    def remove_conversation(self, platform: str, conversation: str) -> None:
        self._bridge.run(lambda: self._bridge.service.remove_conversation(platform, conversation))


def bridge_of(service: SyncService) -> Bridge:
    """The inside of a service, for this distribution's own adapters."""
    return service._bridge


@contextmanager
def connect_sync(
    url: str,
    *,
    retention_hours: float = DEFAULT_RETENTION_HOURS,
    reminder_interval: int = DEFAULT_REMINDER_INTERVAL,
    clock: Callable[[], datetime] | None = None,
) -> Iterator[SyncService]:
    """`connect`, for a plain `with` block."""
    connecting = connect(url, retention_hours=retention_hours, reminder_interval=reminder_interval, clock=clock)
    with start_blocking_portal(name="taskcard") as portal, portal.wrap_async_context_manager(connecting) as service:
        bridge = Bridge(portal, service)
        try:
            yield SyncService(bridge)
        finally:
            portal.call(bridge.close)
