"""The turn of a program that carries Stop out itself. Its lease is short, so Stop leaves the card if it dies."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress

from taskcard.briefing import moments
from taskcard.errors import ListGone, Stopped, StoreUnavailable
from taskcard.service import requests, unfinished
from taskcard.service.agent_session import AgentSession, begin_turn
from taskcard.service.lists import Change
from taskcard.tasks import turn_state
from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.requests import Decision, Result

LOOK_SECONDS = 1.0
PRESSED = "A person stopped the turn."
CLOSING = "The program is shutting down."
REMOVED = "The list was removed."
REPLACED = "Something else began or ended a turn on this list. Run one at a time."


class StoppableTurn:
    """`on_stop` is called once, when the work has to end. The turn stays "stopping" until `end`."""

    def __init__(self, session: AgentSession, on_stop: Callable[[], object] = lambda: None) -> None:
        if session.parent:
            raise ValueError("A sub-agent has no Stop of its own. Run it inside its parent's stoppable turn.")
        self.reason: str | None = None  # why it has to end
        self.is_over = False
        self._session, self._lists, self._on_stop = session, session.lists, on_stop
        self._holder = secrets.token_hex(8)
        self._list_id = ""
        self._earlier_stops: list[Record] | None = None
        self._watcher: asyncio.Task[None] | None = None

    async def begin(self) -> str:
        """Waits for a turn that another holder runs. Raises Stopped if that one is stopped meanwhile."""
        self._lists.stoppable_turns[self] = self._session.address.scope
        try:
            with self._lists.watch(self._session.address.scope) as watch:
                while (context := await self._session.change(self._claim, create=True)) is None:
                    await watch.wait(LOOK_SECONDS)
        except BaseException:  # a claim is committed even if its caller is cancelled
            with suppress(StoreUnavailable):
                await self.end(interrupted=True)
            raise
        self._watcher = asyncio.create_task(self._watch(), name="taskcard-stoppable-turn")
        return context

    async def check(self) -> None:
        """Raises Stopped if the work has to end. For work that cannot be cancelled."""
        if self.reason is None:
            await self.look()
        if self.reason:
            raise Stopped(self.reason)

    async def end(self, *, interrupted: bool) -> None:
        def edit(change: Change) -> None:
            task_list = change.task_list
            if task_list.turn.holder != self._holder:
                return
            if self.reason:
                task_list.close_requests(task_list.requests, Decision(Result.WITHDRAWN))
                unfinished.end_subagents(change)
            requests.withdraw_unused_approvals(change)
            turn_state.end(task_list, change.now, interrupted=interrupted or self.reason is not None)

        if self.is_over:
            return
        self.is_over = True
        if self._watcher:
            self._watcher.cancel()
        try:
            with suppress(ListGone):
                await self._lists.change(self._list_id or self._session.address, edit)
        finally:
            del self._lists.stoppable_turns[self]

    def _claim(self, change: Change) -> str | None:
        task_list = change.task_list
        if self.reason:
            raise Stopped(self.reason)
        # A Stop is carried out too fast to be sure of seeing it, but its notice stays for the next turn.
        stops = [each.record for each in task_list.notices if each.record and each.record.kind is Kind.STOPPED]
        if self._earlier_stops is None:
            self._earlier_stops = stops
        if any(each not in self._earlier_stops for each in stops):
            raise Stopped(PRESSED)
        if task_list.turn.holder and task_list.in_turn(change.now):
            return None
        begin_turn(self._lists, change, self._session.driver, holder=self._holder)
        self._list_id = task_list.id
        return moments.opening(task_list, change.now)

    async def _watch(self) -> None:
        def renew(change: Change) -> None:
            if change.task_list.turn.holder == self._holder:
                turn_state.renew(change.task_list, change.now)

        with self._lists.watch(self._session.address.scope) as watch, suppress(ListGone):
            while True:
                with suppress(StoreUnavailable):  # then no press can be stored either
                    if (task_list := await self.look()) is None:
                        return
                    if turn_state.is_renewal_due(task_list.turn.lease_until or 0.0, self._lists.now()):
                        await self._lists.change(self._list_id, renew)
                await watch.wait(LOOK_SECONDS)

    async def look(self) -> TaskList | None:
        """The list, while the turn is ours. Calls `on_stop` if that is due."""
        if not self._list_id:
            return None
        task_list = None
        with suppress(ListGone):
            task_list = await self._lists.read(self._list_id)
        if task_list is None or task_list.turn.holder != self._holder:
            self._stop(REPLACED if task_list else REMOVED)
            return None
        if task_list.turn.stopping:
            self._stop(PRESSED)
        return task_list

    def _stop(self, reason: str) -> None:
        if self.reason is None and not self.is_over:
            self.reason = reason
            self._on_stop()

    async def shut_down(self) -> None:
        """Now, since by the time that the work has unwound nothing could take Stop off the card."""
        self._stop(CLOSING)
        with suppress(StoreUnavailable):
            await self.end(interrupted=True)
