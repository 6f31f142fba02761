"""The Turn that the runner hands to its agent."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from taskcard.api import Tasks
from taskcard.briefing import moments
from taskcard.errors import StoreUnavailable, TurnLost
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import Change, ListService
from taskcard.store import chats, inbox
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.turns.messages import Output
from taskcard.turns.queue import Claim

T = TypeVar("T")

RETRY_SECONDS = 0.5


async def patiently(attempt: Callable[[], Awaitable[T]]) -> T:
    """Wait out a database outage. Only for what may safely happen twice."""
    while True:
        try:
            return await attempt()
        except StoreUnavailable:
            await asyncio.sleep(RETRY_SECONDS)


@dataclass(frozen=True)
class _HostedSession(AgentSession):
    """A list inside a hosted turn. It can wait for the database, since the runner ends a turn whose lease ran out."""

    async def begin_turn(self) -> str:
        if self.address.subagent:
            return await patiently(super().begin_turn)
        return await patiently(lambda: self._change(lambda change: moments.opening(change.task_list, change.now)))

    async def end_turn(self, *, interrupted: bool = False) -> None:
        if self.address.subagent:
            await super().end_turn(interrupted=interrupted)

    async def model_answered(self) -> None:
        await patiently(super().model_answered)

    async def assistant_message(self, *, final: bool = False) -> str | None:
        report = super().assistant_message
        return await patiently(lambda: report(final=final))

    async def _change(self, edit: Callable[[Change], T], *, create: bool = False) -> T:
        def unless_stopping(change: Change) -> T:
            _refuse_if(change.task_list.stopping)
            return edit(change)

        return await super()._change(unless_stopping, create=create)


def _refuse_if(over: bool) -> None:
    if over:
        raise TurnLost("This turn was stopped, or passed to another process.")


class RunningTurn:
    def __init__(self, lists: ListService, claim: Claim, output: Output) -> None:
        self._lists, self._claim, self._output = lists, claim, output
        self._session = _HostedSession(
            lists, Address(claim.task_list.scope, root_id=claim.task_list.id), Driver.HOSTED, None, claim.holder
        )
        self._unsaved: set[int] = set()  # the letters that the agent was handed since it last saved
        self.scope = claim.task_list.scope
        self.reply_to: str | None = None
        self.text = self._hand_over(claim.messages)
        self.tasks = Tasks(self._session)
        self.rights = claim.rights
        self.history = claim.history
        self.wants_drafts = bool(getattr(output, "wants_drafts", False))

    async def draft(self, markdown: str) -> None:
        if self.wants_drafts:
            await self._output.draft(self.scope, markdown)

    async def new_text(self) -> str | None:
        def take(change: Change) -> list[inbox.InboxMessage]:
            _refuse_if(change.task_list.stopping)
            messages = inbox.messages(change.connection, change.task_list.id)
            if not all(message.taken for message in messages):
                inbox.take_all(change.connection, change.task_list.id)
            return messages

        return self._hand_over([message for message in await self._change(take) if message.number not in self._unsaved])

    async def save(self, history: str) -> None:
        def store(change: Change) -> bool:
            chats.save_history(change.connection, change.task_list.id, history)
            inbox.drop_taken(change.connection, change.task_list.id)
            return change.task_list.stopping

        stopping = await self._change(store)
        self._unsaved.clear()
        self.history = history
        # What has happened is on record, and nothing more may begin.
        _refuse_if(stopping)

    async def subagent(self, kind: str) -> Tasks:
        def new_name(change: Change) -> str:
            while True:
                name = f"{kind}-{chats.next_delegation(change.connection, change.task_list.id)}"
                if self._lists.load(change.connection, self._session.address.child(name)) is None:
                    return name

        return self.tasks.subagent(await self._change(new_name))

    def _hand_over(self, messages: Iterable[inbox.InboxMessage]) -> str | None:
        texts = []
        for message in messages:
            self._unsaved.add(message.number)
            self.reply_to = message.message_id or self.reply_to
            texts.append(message.text)
        return "\n\n".join(filter(None, texts)) or None

    async def _change(self, edit: Callable[[Change], T]) -> T:
        def fenced(change: Change) -> T:
            _refuse_if(change.task_list.turn_holder != self._claim.holder)
            return edit(change)

        return await patiently(lambda: self._lists.change(self._claim.task_list.id, fenced))
