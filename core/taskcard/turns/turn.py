"""The Turn that the runner hands to its agent."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from sqlalchemy import Connection

from taskcard.access.permissions import Rights
from taskcard.api import Tasks
from taskcard.briefing import heard, moments
from taskcard.errors import StoreUnavailable, TurnLost
from taskcard.service import replies, requests
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import Change, ListService
from taskcard.store import chats, files, inbox
from taskcard.store.files import StoredFile
from taskcard.store.inbox import InboxMessage
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.requests import Decision
from taskcard.turns import progress, writers
from taskcard.turns.messages import Output
from taskcard.turns.queue import Claim
from taskcard.views.components import TextMessage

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
        return await patiently(lambda: self.change(lambda change: moments.opening(change.task_list, change.now)))

    async def end_turn(self, *, interrupted: bool = False) -> None:
        if self.address.subagent:
            await super().end_turn(interrupted=interrupted)

    async def model_answered(self) -> None:
        await patiently(super().model_answered)

    async def assistant_message(self, *, final: bool = False) -> str | None:
        report = super().assistant_message
        return await patiently(lambda: report(final=final))

    async def read(self, query: Callable[[Connection], T]) -> T:
        read = super().read
        return await patiently(lambda: read(query))

    async def change(self, edit: Callable[[Change], T], *, create: bool = False) -> T:
        def unless_stopping(change: Change) -> T:
            _refuse_if(change.task_list.turn.stopping)
            return edit(change)

        return await super().change(unless_stopping, create=create)


def _refuse_if(over: bool) -> None:
    if over:
        raise TurnLost("This turn was stopped, or passed to another process.")


class RunningTurn:
    def __init__(self, lists: ListService, claim: Claim, output: Output) -> None:
        self._lists, self._claim, self._output = lists, claim, output
        address = Address(claim.task_list.scope, root_id=claim.task_list.id)
        self._session = _HostedSession(lists, address, Driver.HOSTED, None, claim.holder)
        self.handed: set[int] = set()  # the messages that the agent has, and that no stored history holds
        self.last_history: str | None = None  # to be stored with the turn's end
        self.unfinished = ""  # what people have seen of an answer so far
        self.has_spoken = False
        self.progress_due: float | None = None
        self._next_progress = 0.0
        self._unopened: list[int] = []  # the messages whose files the agent has not asked for
        self._writers: set[str | None] = set()
        self.tokens = (0, 0)  # in and out
        self.scope = claim.task_list.scope
        self.reply_to: str | None = None
        self.suspended = claim.suspended
        self.cut_off: list[str] = []  # the tools whose calls began and did not end
        self.text = self._hand_over(claim.messages)
        self.tasks = Tasks(self._session)
        self.rights = claim.rights
        self.history = claim.history
        self.wants_drafts = bool(getattr(output, "wants_drafts", False))

    async def current_rights(self) -> Rights:
        task_list = await patiently(lambda: self._lists.read(self._claim.task_list.id))
        self.rights = writers.turn_rights(self._claim.permissions, task_list or self._claim.task_list)
        return self.rights

    def count_tokens(self, input_tokens: int, output_tokens: int) -> None:
        self.tokens = (self.tokens[0] + input_tokens, self.tokens[1] + output_tokens)

    async def draft(self, markdown: str) -> None:
        if self.wants_drafts:
            self.unfinished = markdown
            await self._output.draft(self.scope, markdown)

    async def new_text(self) -> str | None:
        def take(change: Change) -> list[InboxMessage]:
            task_list = change.task_list
            _refuse_if(task_list.turn.stopping)
            new = [each for each in inbox.messages(change.connection, task_list.id) if each.number not in self.handed]
            if new:
                inbox.count_try(change.connection, task_list.id, [each.number for each in new])
                turn_state.unqueue(task_list)
                joined = [(m.teammate, m.admission) for m in new if m.teammate and m.teammate not in self._writers]
                writers.charge(self._claim.permissions, change, joined)
            return new

        return self._hand_over(await self._change(take))

    async def new_files(self) -> list[StoredFile]:
        numbers, self._unopened = self._unopened, []
        return (
            await self._session.read(lambda c: files.of_messages(c, self._claim.task_list.id, numbers))
            if numbers
            else []
        )

    async def read_file(self, file_id: str) -> bytes | None:
        return await self._session.read(lambda connection: files.data(connection, self._claim.task_list.id, file_id))

    async def drop_file(self, file_id: str) -> None:
        await self._change(lambda change: files.drop(change.connection, change.task_list.id, file_id))

    async def tell(self, text: str) -> None:
        await self.post_progress()
        with suppress(StoreUnavailable):  # a second try could say it twice
            await self._session.change(lambda change: replies.add_message(change, TextMessage(text)))

    async def post_progress(self) -> None:
        if self.progress_due is not None:
            self.progress_due, self._next_progress = None, self._lists.now() + progress.GAP_SECONDS
            with suppress(StoreUnavailable):  # it stays stored, and goes with the next
                await progress.post(self._lists, self._claim.task_list.id, self._output)

    async def save(self, history: str, *, said: str = "") -> None:
        done = set(self.handed)

        def store(change: Change) -> bool:
            is_repeat = bool(said) and chats.history(change.connection, change.task_list.id) == history
            chats.save_history(change.connection, change.task_list.id, history)
            if said and not is_repeat:
                progress.add(change, said)
            inbox.drop(change.connection, change.task_list.id, done)
            return change.task_list.turn.stopping

        if said := said.strip():
            self.has_spoken, self.unfinished = True, ""
            self.progress_due = self.progress_due or max(
                self._lists.now() + progress.FIRST_SECONDS, self._next_progress
            )
        stopping = await self._change(store)
        if said and self.wants_drafts:  # where drafts are shown, a message floods nobody, and takes its draft's place
            await self.post_progress()
            await self._output.draft(self.scope, "")
        self.handed -= done
        self.history, self.last_history = history, None
        # What has happened is on record, and nothing more may begin.
        _refuse_if(stopping)

    def save_at_end(self, history: str) -> None:
        self.history = self.last_history = history

    async def decision(self, request_id: str) -> Decision | None:
        request = await patiently(lambda: requests.get(self._lists, request_id))
        return request.decision_at(self._lists.now()) if request else None

    @contextmanager
    def running(self, tool: str) -> Iterator[None]:
        self.cut_off.append(tool)
        try:
            yield
        except Exception:  # it ended by itself, unlike one that is cancelled
            self.cut_off.remove(tool)
            raise
        self.cut_off.remove(tool)

    async def subagent(self, kind: str) -> Tasks:
        def new_name(change: Change) -> str:
            while True:
                name = f"{kind}-{chats.next_delegation(change.connection, change.task_list.id)}"
                if self._lists.load(change.connection, self._session.address.child(name)) is None:
                    return name

        return self.tasks.subagent(await self._change(new_name))

    def _hand_over(self, messages: Iterable[InboxMessage]) -> str | None:
        texts = []
        for message in messages:
            self.handed.add(message.number)
            self._writers.add(message.teammate)
            self.reply_to = message.message_id or self.reply_to
            self._unopened.append(message.number)
            texts += [] if message.text is None else [message.context, heard.inert(message.text)]
        return "\n\n".join(filter(None, texts)) if texts else None

    async def _change(self, edit: Callable[[Change], T]) -> T:
        def fenced(change: Change) -> T:
            _refuse_if(change.task_list.turn.holder != self._claim.holder)
            return edit(change)

        return await patiently(lambda: self._lists.change(self._claim.task_list.id, fenced))
