"""The public Python API."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime

from taskcard.errors import Stopped
from taskcard.i18n import words_for
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import ListService, open_lists
from taskcard.service.stoppable import StoppableTurn
from taskcard.service.tool_gate import ToolGate
from taskcard.tasks import requests
from taskcard.tasks.identity import Address, Person, Scope, checked_key
from taskcard.tasks.model import Driver
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.settings import DEFAULT_REMINDER_INTERVAL, DEFAULT_RETENTION_HOURS
from taskcard.text import clean_name
from taskcard.tools.calls import ToolResult
from taskcard.views.card import Card, whole_card


class Tasks:
    """One list, as its agent sees it. Get one from `Service.tasks`."""

    def __init__(self, session: AgentSession) -> None:
        self._session = session

    async def call(self, tool: str, arguments: object = None, *, actor: Person | None = None) -> ToolResult:
        """Run one of the five tools, as the agent or as a person. A refusal is a result, not an exception."""
        return await self._session.call(tool, arguments, actor)

    async def begin_turn(self) -> str:
        """Start a turn. Returns the context for its first model request, or "" when there is nothing to tell."""
        return await self._session.begin_turn()

    async def assistant_message(self, *, final: bool = False) -> str | None:
        """Report one assistant message, after its tool calls have run.

        Returns people's changes and any reminder, for the next model request. The final answer gets nothing.
        """
        return await self._session.assistant_message(final=final)

    async def end_turn(self, *, interrupted: bool = False) -> None:
        """End the turn. If it was interrupted, what the model never answered is told again in the next."""
        await self._session.end_turn(interrupted=interrupted)

    @asynccontextmanager
    async def stoppable_turn(self) -> AsyncIterator[str]:
        """A turn with Stop on its card, in place of `begin_turn` and `end_turn`. Yields what `begin_turn` returns.

        Stop cancels the block, as `asyncio.timeout` would, which then raises Stopped.
        """
        cancelling, interrupted = asyncio.timeout(None), True
        is_inside = False
        turn = StoppableTurn(self._session, lambda: cancelling.reschedule(0) if is_inside else None)
        context = await turn.begin()
        try:
            async with cancelling:
                if turn.reason:  # the shutdown came as it began
                    raise Stopped(turn.reason)
                is_inside = True
                yield context
            interrupted = False
        except TimeoutError:
            if not cancelling.expired():
                raise
            raise Stopped(turn.reason) from None
        finally:
            await turn.end(interrupted=interrupted)

    async def ask(self, question: str, *, options: Sequence[str] = (), timeout: float | None = None) -> str | None:
        """Ask the list's user in the chat, and wait. Returns the option they chose or the words they wrote.

        None if the question was withdrawn, or no answer came within `timeout` seconds: by default and at most, a day.
        """
        if isinstance(options, str) or (timeout is not None and not timeout > 0):
            raise ValueError("options must be a list of strings, and timeout a number of seconds above 0")
        try:
            wanted = requests.question(question, list(options))
            [decision] = await ToolGate(self._session).ask([wanted], timeout or requests.LIFETIME_SECONDS)
        except Refusal as refusal:
            raise ValueError(str(refusal)) from None
        if decision.result is requests.Result.WITHDRAWN:  # perhaps by Stop
            await self._session.lists.look_for_stop(self._session.address.scope)
        return decision.text if decision.result is requests.Result.ANSWERED else None

    async def card(self) -> Card | None:
        """The card with every row, or None when no open work is left."""
        task_list = await self._session.lists.read(self._session.address)
        if task_list is None:
            return None
        named = replace(task_list, display_name=self._session.display_name or task_list.display_name)
        return whole_card(named, words_for())

    def subagent(self, name: str) -> "Tasks":
        """A sub-agent's list of its own. Give each delegation a new name."""
        return Tasks(self._session.subagent(name))


class Service:
    """The lists in one database. Get one from `connect`."""

    def __init__(self, lists: ListService) -> None:
        self._lists = lists

    def tasks(self, scope: Scope, *, display_name: str | None = None) -> Tasks:
        return Tasks(AgentSession(self._lists, Address(scope), Driver.EMBEDDED, clean_name(display_name or "") or None))

    async def remove_user(self, platform: str, user: str) -> None:
        """Remove a user's lists, history and tokens, and take their cards down."""
        await self._lists.remove_user(checked_key("platform", platform).lower(), checked_key("user", user))

    async def remove_conversation(self, platform: str, conversation: str) -> None:
        """Remove everybody's lists, history and tokens in one conversation, and take their cards down."""
        key = checked_key("conversation", conversation)
        await self._lists.remove_conversation(checked_key("platform", platform).lower(), key)


def lists_of(service: Service) -> ListService:
    """The inside of a service, for this distribution's own adapters."""
    return service._lists


def session_of(tasks: Tasks) -> AgentSession:
    """The inside of a list, for this distribution's own adapters."""
    return tasks._session


@asynccontextmanager
async def connect(
    url: str,
    *,
    retention_hours: float = DEFAULT_RETENTION_HOURS,
    reminder_interval: int = DEFAULT_REMINDER_INTERVAL,
    clock: Callable[[], datetime] | None = None,
) -> AsyncIterator[Service]:
    """Open a database, creating or migrating it as needed. This alone delivers no cards."""
    now = time.time if clock is None else lambda: _seconds(clock())
    async with open_lists(url, retention_hours=retention_hours, reminder_interval=reminder_interval, now=now) as lists:
        yield Service(lists)


def _seconds(moment: datetime) -> float:
    if moment.utcoffset() is None:
        raise ValueError("clock must return an aware datetime, such as datetime.now(UTC)")
    return moment.timestamp()
