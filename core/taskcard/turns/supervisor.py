"""Seeing one claimed turn through: its lease, Stop, its end and the one message that it gives."""

import asyncio
import logging
import traceback
from contextlib import suppress
from typing import Any

from taskcard.errors import ListGone, StoreUnavailable, TurnLost
from taskcard.service.agent_session import AgentSession
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.turns import HOSTED_LEASE_SECONDS
from taskcard.turns.agent import Agent, TurnFailed
from taskcard.turns.messages import Output
from taskcard.turns.queue import Claim, Outcome, TurnQueue
from taskcard.turns.turn import RunningTurn, patiently

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
RENEW_AFTER_SECONDS = HOSTED_LEASE_SECONDS / 6
CANCEL_SECONDS = 5.0


class Supervisor:
    def __init__(self, queue: TurnQueue, claim: Claim, output: Output, interruption: "asyncio.Future[Outcome]") -> None:
        """Giving `interruption` a result ends the turn with that outcome."""
        self._queue, self._claim, self._output, self._interruption = queue, claim, output, interruption
        self._lists, self._words = queue.lists, queue.words
        self._turn = RunningTurn(queue.lists, claim, output)

    async def run(self, agent: Agent) -> Outcome:
        async with self._output.working(self._turn.scope):
            outcome, text = await self._work(agent)
            closed = True
            # Closed first, so that whoever reads the message finds the agent idle.
            try:
                outcome, way_on = await self._queue.close(self._claim, outcome)
            except ListGone:
                return Outcome.REMOVED
            except StoreUnavailable:
                closed, way_on = False, self._queue.way_on(can_continue=False)
            if text and outcome in (Outcome.FAILED, Outcome.INTERRUPTED):
                text = way_on and f"{text} {way_on}"
            elif outcome is not Outcome.ANSWERED:
                text = None
            if text:
                await self._output.answer(self._turn.scope, text, self._turn.reply_to)
        if not closed:
            with suppress(ListGone):
                await patiently(lambda: self._queue.close(self._claim, outcome))
        return outcome

    async def _work(self, agent: Agent) -> tuple[Outcome, str | None]:
        work = asyncio.create_task(self._ask(agent), name="taskcard-agent")
        guard = asyncio.create_task(self._guard(), name="taskcard-turn-guard")
        try:
            ends: list[asyncio.Future[Any]] = [work, guard, self._interruption]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if self._interruption.done() and (not work.done() or self._interruption.result() is Outcome.REMOVED):
                return self._interruption.result(), self._queue.interrupted()
            if work.done():
                return (Outcome.INTERRUPTED, self._queue.interrupted()) if work.cancelled() else work.result()
            return guard.result()
        finally:
            work.cancel()
            guard.cancel()
            await asyncio.wait([work, guard], timeout=CANCEL_SECONDS)

    async def _ask(self, agent: Agent) -> tuple[Outcome, str | None]:
        say = self._words.say
        try:
            answer = await agent.run(self._turn)
        except TurnFailed as failure:
            return Outcome.FAILED, str(failure)
        except (TurnLost, ListGone):
            return Outcome.INTERRUPTED, None  # closing finds out which it was
        except StoreUnavailable as error:
            log.error("%s", error)
            return Outcome.FAILED, say("I lost touch with the task database.")
        except Exception as error:
            # Without the error's text, which may quote the conversation.
            log.error(
                "A turn failed with %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            return Outcome.FAILED, say("Something went wrong on our side.")
        return Outcome.ANSWERED, answer if answer.strip() else say("I have finished, and have nothing to add.")

    async def _guard(self) -> tuple[Outcome, str | None]:
        """Renew the lease, and return once the turn must end."""
        lists, task_list, holder = self._lists, self._claim.task_list, self._claim.holder
        session = AgentSession(lists, Address(task_list.scope, root_id=task_list.id), Driver.HOSTED, None, holder)
        lease_until = task_list.lease_until or 0.0
        with lists.feed.watch(task_list.scope) as watch:
            while True:
                try:
                    task_list = await lists.read(task_list.id) or task_list
                    if task_list.turn_holder != holder or task_list.stopping:
                        return Outcome.INTERRUPTED, None
                    self._turn.scope = task_list.scope  # a conversation can move
                    if (now := lists.now()) >= lease_until - HOSTED_LEASE_SECONDS + RENEW_AFTER_SECONDS:
                        await session.renew()
                        lease_until = now + HOSTED_LEASE_SECONDS
                except (TurnLost, ListGone):
                    return Outcome.INTERRUPTED, None
                except StoreUnavailable as error:
                    if lists.now() >= lease_until:  # another process may take the list from now on
                        log.error("%s", error)
                        return Outcome.INTERRUPTED, self._words.say("I lost touch with the task database.")
                await watch.wait(LOOK_SECONDS)
