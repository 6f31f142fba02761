"""Seeing one claimed turn through: its lease, Stop, its end and the one message that it gives."""

import asyncio
import logging
import traceback
from contextlib import suppress
from typing import Any

from taskcard.chat.agent import Agent, TurnFailed
from taskcard.chat.ledger import Claim, Ledger, Outcome
from taskcard.chat.protocol import Outlet
from taskcard.chat.turn import RunningTurn, patiently
from taskcard.errors import ListGone, StoreUnavailable, TurnLost
from taskcard.session import Session
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from taskcard.tasks.turns import HOSTED_LEASE_SECONDS

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
RENEW_AFTER_SECONDS = HOSTED_LEASE_SECONDS / 6
CANCEL_SECONDS = 5.0


class Supervisor:
    def __init__(self, ledger: Ledger, claim: Claim, outlet: Outlet, interruption: "asyncio.Future[Outcome]") -> None:
        """Giving `interruption` a result ends the turn with that outcome."""
        self._ledger, self._claim, self._outlet, self._interruption = ledger, claim, outlet, interruption
        self._lists, self._words = ledger.lists, ledger.words
        self._turn = RunningTurn(ledger.lists, claim, outlet)

    async def run(self, agent: Agent) -> Outcome:
        async with self._outlet.working(self._turn.scope):
            outcome, text = await self._work(agent)
            closed = True
            # Closed first, so that whoever reads the message finds the agent idle.
            try:
                outcome, way_on = await self._ledger.close(self._claim, outcome)
            except ListGone:
                return Outcome.REMOVED
            except StoreUnavailable:
                closed, way_on = False, self._ledger.way_on(can_continue=False)
            if text and outcome in (Outcome.FAILED, Outcome.INTERRUPTED):
                text = way_on and f"{text} {way_on}"
            elif outcome is not Outcome.ANSWERED:
                text = None
            if text:
                await self._outlet.answer(self._turn.scope, text, self._turn.reply_to)
        if not closed:
            with suppress(ListGone):
                await patiently(lambda: self._ledger.close(self._claim, outcome))
        return outcome

    async def _work(self, agent: Agent) -> tuple[Outcome, str | None]:
        work = asyncio.create_task(self._ask(agent), name="taskcard-agent")
        guard = asyncio.create_task(self._guard(), name="taskcard-turn-guard")
        try:
            ends: list[asyncio.Future[Any]] = [work, guard, self._interruption]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if self._interruption.done() and (not work.done() or self._interruption.result() is Outcome.REMOVED):
                return self._interruption.result(), self._ledger.interrupted()
            if work.done():
                return (Outcome.INTERRUPTED, self._ledger.interrupted()) if work.cancelled() else work.result()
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
        lists, plan, holder = self._lists, self._claim.plan, self._claim.holder
        session = Session(lists, Address(plan.scope, root_id=plan.id), Driver.HOSTED, None, holder)
        lease_until = plan.lease_until or 0.0
        with lists.feed.watch(plan.scope) as watch:
            while True:
                try:
                    plan = await lists.read(plan.id) or plan
                    if plan.turn_holder != holder or plan.stopping:
                        return Outcome.INTERRUPTED, None
                    self._turn.scope = plan.scope  # a conversation can move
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
