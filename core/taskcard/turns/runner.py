"""The one turn runner. Every process runs one, and they share the work through the database alone."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from taskcard.access.allow import Admission
from taskcard.access.permissions import Permissions, Shortfall
from taskcard.errors import ListGone, StoreUnavailable
from taskcard.i18n import Words
from taskcard.service.lists import Change, ListService, Watch, queue_topic
from taskcard.tasks.identity import Scope
from taskcard.tools.schemas import TOOLS
from taskcard.turns import progress
from taskcard.turns.agent import Agent, Equipped
from taskcard.turns.ending import Outcome
from taskcard.turns.messages import MessageToAgent, Output
from taskcard.turns.queue import TurnQueue
from taskcard.turns.supervisor import CANCEL_SECONDS, Supervisor

log = logging.getLogger(__name__)

# A lease runs out without a sound, so the runner also looks unprompted.
LOOK_SECONDS = 1.0
# After a look, for each turn that it found: a long queue is slow to read, so a burst of new turns shares one look.
PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.005, 0.05
# A shorter wait for a place is not worth a message.
SILENT_WAIT_SECONDS = 5.0
ANNOUNCED_A_LOOK = 10


class _Job(NamedTuple):
    scope: Scope
    task: "asyncio.Task[None]"
    interruption: "asyncio.Future[Outcome]"


class TurnRunner:
    """At most `max_turns` run in this process at once, and half of them for any one user."""

    def __init__(
        self,
        lists: ListService,
        agent: Agent,
        words: Words,
        *,
        permissions: Permissions | None = None,
        max_turns: int = 8,
        on_turn: Callable[[str, str, float], None] | None = None,
        on_tokens: Callable[[str, int, int], None] | None = None,
    ) -> None:
        if max_turns < 1:
            raise ValueError(f"max_turns must be at least 1, not {max_turns}")
        self._lists, self._agent, self._max_turns, self._on_turn = lists, agent, max_turns, on_turn
        self._on_tokens = on_tokens
        self._queue = TurnQueue(lists, words, permissions or Permissions())
        self._outputs: dict[str, Output] = {}
        self._accepts: dict[str, Callable[[Scope], bool]] = {}
        self._jobs: dict[str, _Job] = {}  # by list
        self._wake = Watch()
        self._draining = False

    def add_output(self, platform: str, output: Output, only: Callable[[Scope], bool] = lambda _: True) -> None:
        """From now on this process runs that platform's turns, or those of them that `only` accepts."""
        self._outputs[platform], self._accepts[platform] = output, only
        self._wake.ring()

    def submit(self, change: Change, message: MessageToAgent) -> None:
        self._queue.submit(change, message)

    def forget(self, change: Change) -> None:
        self._queue.forget(change)

    def shortfall(self, scope: Scope, admission: Admission) -> Shortfall | None:
        tools = self._agent.tool_names() if isinstance(self._agent, Equipped) else TOOLS
        return self._queue.permissions.shortfall(scope, admission, tools)

    async def run(self) -> None:
        """Until cancelled."""
        relays: dict[str, asyncio.Task[None]] = {}
        self._lists.before_removal.append(self._cancel_for_removal)
        try:
            while True:
                for platform in self._outputs.keys() - relays.keys():
                    relays[platform] = asyncio.create_task(self._relay(platform), name="taskcard-turn-relay")
                try:
                    found = await self._start_due()
                    await asyncio.sleep(min(found * PAUSE_SECONDS, LONGEST_PAUSE_SECONDS))
                except StoreUnavailable as error:
                    log.debug("No turn can start: %s", error)
                    await asyncio.sleep(LOOK_SECONDS)
                await self._wake.wait(LOOK_SECONDS)
        finally:
            self._lists.before_removal.remove(self._cancel_for_removal)
            for relay in relays.values():
                relay.cancel()
            await self._end(self._jobs.values(), Outcome.INTERRUPTED, CANCEL_SECONDS)

    async def drain(self, timeout: float) -> None:
        """Start no more turns, and interrupt those that run. Waiting messages stay for another process."""
        self._draining = True
        await self._end(self._jobs.values(), Outcome.INTERRUPTED, timeout)

    async def _relay(self, platform: str) -> None:
        with self._lists.watch(queue_topic(platform)) as watch:
            while True:
                await watch.wait()
                self._wake.ring()

    def _has_room(self) -> bool:
        return not self._draining and len(self._jobs) < self._max_turns

    async def _start_due(self) -> int:
        """Returns how many turns were due."""
        if self._draining or not self._outputs:
            return 0
        found = await self._queue.due(list(self._outputs))
        due = [e for e in found if e.list_id not in self._jobs and self._accepts[e.scope.platform](e.scope)]
        running = Counter(_user(job.scope) for job in self._jobs.values())
        while due and self._has_room():
            # Whoever has the fewest turns running goes first, and among those whoever waited longest.
            entry = min(due, key=lambda entry: running[_user(entry.scope)])
            if running[_user(entry.scope)] * 2 >= self._max_turns:
                break
            due.remove(entry)
            running[_user(entry.scope)] += 1
            interruption = asyncio.get_running_loop().create_future()
            task = asyncio.create_task(self._job(entry.list_id, entry.scope, interruption), name="taskcard-turn")
            self._jobs[entry.list_id] = _Job(entry.scope, task, interruption)
        since = self._lists.now() - SILENT_WAIT_SECONDS
        overdue = [e for e in due if e.queued_at is not None and e.queued_at <= since and not e.queue_announced]
        for entry in overdue[:ANNOUNCED_A_LOOK]:
            with suppress(ListGone):
                await self._queue.announce_wait(entry.list_id)
        return len(found)

    async def _job(self, list_id: str, scope: Scope, interruption: "asyncio.Future[Outcome]") -> None:
        output, started = self._outputs[scope.platform], time.monotonic()
        try:
            with suppress(ListGone):
                await progress.post(self._lists, list_id, output)  # of a turn that died
                if claim := None if interruption.done() else await self._queue.claim(list_id):
                    supervisor = Supervisor(self._queue, claim, output, interruption)
                    outcome = await supervisor.run(self._agent)
                    if self._on_tokens:
                        self._on_tokens(scope.platform, *supervisor.tokens)
                    if self._on_turn:
                        self._on_turn(scope.platform, outcome.value, time.monotonic() - started)
        except Exception as error:
            log.error(
                "A turn on %s failed: %s", scope.platform, error, exc_info=not isinstance(error, StoreUnavailable)
            )
            await asyncio.wait([interruption], timeout=LOOK_SECONDS)  # or the same list would fail in a tight loop
        finally:
            del self._jobs[list_id]
            self._wake.ring()

    async def _cancel_for_removal(self, matches: Callable[[Scope], bool]) -> None:
        await self._end([job for job in self._jobs.values() if matches(job.scope)], Outcome.REMOVED, CANCEL_SECONDS)

    async def _end(self, jobs: Iterable[_Job], outcome: Outcome, timeout: float) -> None:
        tasks = []
        for job in jobs:
            tasks.append(job.task)
            if not job.interruption.done():
                job.interruption.set_result(outcome)
        if tasks:
            _, late = await asyncio.wait(tasks, timeout=timeout)
            for task in late:
                task.cancel()


def _user(scope: Scope) -> tuple[str, str]:
    return scope.platform, scope.user
