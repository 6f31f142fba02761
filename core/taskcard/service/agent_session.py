"""An agent's way to one list: its tool calls, and the moments of its turn."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from taskcard.access.authorization import authorize_request
from taskcard.briefing import moments
from taskcard.errors import TurnBusy, TurnLost
from taskcard.service.lists import Change, ListService
from taskcard.service.requests import withdraw_unused_approvals
from taskcard.service.unfinished import end_waiting_turn
from taskcard.store import conversations
from taskcard.tasks import ageing, interventions, notices, turn_state
from taskcard.tasks.changes import Update
from taskcard.tasks.identity import Address, Person
from taskcard.tasks.model import Driver
from taskcard.tasks.refusal import Refusal
from taskcard.tools import calls
from taskcard.tools.arguments import Create, Request, is_large, read_request
from taskcard.tools.calls import Data, ToolResult
from taskcard.tools.schemas import TOOLS

T = TypeVar("T")


def apply(
    lists: ListService, change: Change, requests: Sequence[Request], actor: Person | None, *, infer_turn: bool = False
) -> list[Data]:
    """Run requests inside a transaction. With `infer_turn`, an agent's change after a long quiet begins a turn."""
    task_list, now = change.task_list, change.now
    if actor is not None:
        actor = actor.at(task_list.scope)
        for request in requests:
            authorize_request(task_list, actor, request)
    begins_turn = (
        infer_turn and actor is None and ageing.change_would_begin_turn(task_list, lists.retention_seconds, now)
    )
    task_list.turn_number += begins_turn
    # Finding what is next may search the whole list, and only the last answer would still be true.
    results = [calls.run(task_list, r, actor, now, name_next=n == len(requests)) for n, r in enumerate(requests, 1)]
    if not task_list.touched:
        task_list.turn_number -= begins_turn
        return results
    ageing.note_task_change(task_list, now, actor.user if actor else None)
    if actor is not None:
        interventions.person_changed(task_list, actor, task_list.records, now)
    if begins_turn:
        _tidy(lists, change)  # after the change, or the clean-up could take the very task that it is about
    return results


def begin_turn(
    lists: ListService, change: Change, driver: Driver, *, holder: str | None = None, session_id: str | None = None
) -> None:
    turn = change.task_list.turn
    if holder and turn.holder not in (None, holder) and turn.runs_here(change.now):
        raise TurnBusy("Another process runs this list's turn.")
    end_waiting_turn(change)
    turn_state.begin(change.task_list, driver, holder, change.now, session_id)
    _tidy(lists, change)


def _tidy(lists: ListService, change: Change) -> None:
    ageing.tidy(change.task_list, lists.retention_seconds, change.now)
    conversations.remove_quiet_subagents(
        change.connection, change.task_list, change.now - lists.retention_seconds, change.now
    )


@dataclass(frozen=True, slots=True)
class AgentSession:
    """`driver` says who calls: NOBODY is a local script, which neither reports turns nor hears of people's changes.

    With a `holder`, the turn is exclusive: `begin_turn` raises TurnBusy while another hosted run is live, and
    every later call raises TurnLost once the turn is no longer this holder's.
    """

    lists: ListService
    address: Address
    driver: Driver
    display_name: str | None = None
    holder: str | None = None
    parent: "AgentSession | None" = None

    @property
    def root(self) -> "AgentSession":
        return self.parent.root if self.parent else self

    def subagent(self, name: str) -> "AgentSession":
        return replace(self, address=self.address.child(name), holder=None, parent=self)

    async def call(self, tool: object, arguments: object, actor: Person | None = None) -> ToolResult:
        return (await self.call_with_note(tool, arguments, actor))[0]

    async def call_with_note(
        self, tool: object, arguments: object, actor: Person | None = None
    ) -> tuple[ToolResult, str | None]:
        """The note is for an agent without hooks, where each call stands for a message and carries what is due."""
        started = time.perf_counter()
        try:
            read = partial(read_request, tool, arguments, by_person=actor is not None)
            request = await asyncio.to_thread(read) if is_large(arguments) else read()
            data, note = await self.change(lambda c: self._run(c, request, actor), create=isinstance(request, Create))
            result = ToolResult(data)
        except Refusal as refusal:
            result = calls.refused(refusal)
            note = await self.change(self._overheard) if self.driver is Driver.UNHOOKED else None
        for observer in self.lists.after_tool_call:
            name = tool if isinstance(tool, str) and tool in TOOLS else "unknown"
            observer(name, result.is_error, time.perf_counter() - started)
        return result, note

    async def begin_turn(self) -> str:
        def edit(change: Change) -> str:
            change.task_list.display_name = self.display_name or change.task_list.display_name
            begin_turn(self.lists, change, self.driver, holder=self.holder)
            return moments.opening(change.task_list, change.now)

        return await self.lists.change(self.address, edit, create=True)

    async def renew(self) -> None:
        await self.change(lambda change: turn_state.renew(change.task_list, change.now))

    async def model_answered(self) -> None:
        await self.change(lambda change: notices.mark_seen(change.task_list))

    async def assistant_message(self, *, final: bool = False) -> str | None:
        def edit(change: Change) -> str | None:
            turn_state.heard(change.task_list, change.now)
            return moments.after_message(change.task_list, self.lists.reminder_interval, final=final)

        return await self.change(edit)

    async def end_turn(self, *, interrupted: bool = False) -> None:
        def edit(change: Change) -> None:
            withdraw_unused_approvals(change)
            turn_state.end(change.task_list, change.now, interrupted=interrupted)

        await self.change(edit)

    async def read(self, query: Callable[[Connection], T]) -> T:
        return await self.lists.database.read(query)

    async def change(self, edit: Callable[[Change], T], *, create: bool = False) -> T:
        def fenced(change: Change) -> T:
            if self.holder and change.task_list.turn.holder != self.holder:
                raise TurnLost("This turn has ended, or passed to another process.")
            change.task_list.display_name = self.display_name or change.task_list.display_name
            return edit(change)

        return await self.lists.change(self.address, fenced, create=create)

    def _run(self, change: Change, request: Request, actor: Person | None) -> tuple[Data, str | None]:
        if self.driver is Driver.NOBODY:
            return self._run_for_script(change, request, actor), None
        if actor is None:
            if self.driver is Driver.UNHOOKED:
                turn_state.take_over_unhooked(change.task_list, change.now)
            turn_state.heard(change.task_list, change.now)
        [data] = apply(self.lists, change, [request], actor, infer_turn=self.driver is Driver.UNHOOKED)
        return data, self._overheard(change) if self.driver is Driver.UNHOOKED else None

    def _run_for_script(self, change: Change, request: Request, actor: Person | None) -> Data:
        """A script is not the list's agent: its call is no sign of that agent's life, and no part of its message."""
        by_agent = change.task_list.message_changed_tasks
        [data] = apply(self.lists, change, [request], actor, infer_turn=True)
        change.task_list.message_changed_tasks = by_agent
        if not change.task_list.in_turn(change.now) and isinstance(request, Update) and request.failure:
            turn_state.announce(change.task_list, [request.task_id])
        return data

    def _overheard(self, change: Change) -> str | None:
        task_list = change.task_list
        turn_state.take_over_unhooked(task_list, change.now)
        turn_state.heard(change.task_list, change.now)
        if task_list.driver is not Driver.UNHOOKED:
            return None
        # Nobody tells us when this agent ends its turn, so the moment it can do no more has to serve.
        turn_state.announce_waiting(task_list)
        return moments.after_message(task_list, self.lists.reminder_interval, final=False)
