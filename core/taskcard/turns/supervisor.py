"""Seeing one claimed turn through: its lease, Stop, and its end."""

import asyncio
import logging
import math
import traceback
from typing import Any

from taskcard.errors import ListGone, StoreUnavailable, TurnLost
from taskcard.service.agent_session import AgentSession
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.turn_state import HOSTED_LEASE_SECONDS, is_renewal_due
from taskcard.turns import progress
from taskcard.turns.agent import Agent, Suspension, TurnFailed
from taskcard.turns.ending import Ending, Outcome
from taskcard.turns.messages import Output
from taskcard.turns.queue import Claim, TurnQueue
from taskcard.turns.turn import RunningTurn, patiently

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
CANCEL_SECONDS = 5.0


class Supervisor:
    def __init__(self, queue: TurnQueue, claim: Claim, output: Output, interruption: "asyncio.Future[Outcome]") -> None:
        """Giving `interruption` a result ends the turn with that outcome."""
        self._queue, self._claim, self._output, self._interruption = queue, claim, output, interruption
        self._lists, self._words = queue.lists, queue.words
        self._turn = RunningTurn(queue.lists, claim, output)

    @property
    def tokens(self) -> tuple[int, int]:
        return self._turn.tokens

    async def run(self, agent: Agent) -> Outcome:
        turn = self._turn
        async with self._output.working(turn.scope):
            outcome, result = await self._work(agent)
            suspension, text = (result, None) if isinstance(result, Suspension) else (None, result)
            answered = outcome is Outcome.ANSWERED
            markdown = text if answered else None if suspension else turn.unfinished
            ending = Ending(
                outcome,
                answer=await self._output.format(markdown) if markdown and markdown.strip() else None,
                problem=None if answered else text,
                reply_to=turn.reply_to,
                history=turn.last_history,
                answered=turn.handed if answered or turn.last_history is not None else (),
                suspension=suspension,
                cut_off=tuple(dict.fromkeys(turn.cut_off)),
                tokens=turn.tokens,
            )
            try:
                await patiently(lambda: progress.post(self._lists, self._claim.task_list.id, self._output))
                return await patiently(lambda: self._queue.close(self._claim, ending))
            except ListGone:
                return Outcome.REMOVED

    async def _work(self, agent: Agent) -> tuple[Outcome, str | Suspension | None]:
        """Returns the answer, or else what went wrong."""
        work = asyncio.create_task(self._ask(agent), name="taskcard-agent")
        guard = asyncio.create_task(self._guard(), name="taskcard-turn-guard")
        try:
            ends: list[asyncio.Future[Any]] = [work, guard, self._interruption]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            work.cancel()
            guard.cancel()
            await asyncio.wait([work, guard], timeout=CANCEL_SECONDS)
        interruption = self._interruption.result() if self._interruption.done() else None
        if work.done() and not work.cancelled() and interruption is not Outcome.REMOVED:
            return work.result()
        if guard.done() and not guard.cancelled() and interruption is None:
            return guard.result()
        return interruption or Outcome.INTERRUPTED, None

    async def _ask(self, agent: Agent) -> tuple[Outcome, str | Suspension | None]:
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
        if isinstance(answer, Suspension):
            return Outcome.WAITING, answer
        return Outcome.ANSWERED, answer if answer.strip() or self._turn.has_spoken else say(
            "I have finished, and have nothing to add."
        )

    async def _guard(self) -> tuple[Outcome, str | None]:
        """Renew the lease, and return once the turn must end."""
        lists, task_list, holder = self._lists, self._claim.task_list, self._claim.holder
        session = AgentSession(lists, Address(task_list.scope, root_id=task_list.id), Driver.HOSTED, None, holder)
        lease_until = task_list.turn.lease_until or 0.0
        with lists.watch(task_list.scope) as watch:
            while True:
                try:
                    task_list = await lists.read(task_list.id) or task_list
                    if task_list.turn.holder != holder or task_list.turn.stopping:
                        return Outcome.INTERRUPTED, None
                    self._turn.scope = task_list.scope  # a conversation can move
                    if is_renewal_due(lease_until, now := lists.now()):
                        await session.renew()
                        lease_until = now + HOSTED_LEASE_SECONDS
                    if (self._turn.progress_due or math.inf) <= now:
                        await self._turn.post_progress()
                except (TurnLost, ListGone):
                    return Outcome.INTERRUPTED, None
                except StoreUnavailable as error:
                    if lists.now() >= lease_until:  # another process may take the list from now on
                        log.error("%s", error)
                        return Outcome.INTERRUPTED, self._words.say("I lost touch with the task database.")
                await watch.wait(LOOK_SECONDS)
