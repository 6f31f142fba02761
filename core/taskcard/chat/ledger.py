"""The transactions by which processes agree on a list's turn: queue, claim and close."""

import secrets
from dataclasses import dataclass
from enum import StrEnum

from taskcard.access.allow import Admission
from taskcard.access.permissions import Permissions, Rights
from taskcard.briefing import moments
from taskcard.chat.protocol import Prompt, TurnRefused
from taskcard.service import Change, Lists
from taskcard.session import Session
from taskcard.store import cards, chats, conversations, inbox
from taskcard.tasks import turns
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Driver, Plan
from taskcard.tasks.text import UNSTORABLE, clean_name
from taskcard.views.words import Words

WAITING_PER_USER = 20
MESSAGE_CHARACTERS = 100_000


class Outcome(StrEnum):
    ANSWERED = "answered"
    FAILED = "failed"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"  # by a shutdown, a crash or a lost lease
    REMOVED = "removed"


@dataclass(frozen=True, slots=True)
class Claim:
    """A turn that has begun, and belongs to `holder`."""

    plan: Plan
    holder: str
    letters: list[inbox.Letter]
    rights: Rights
    history: str


@dataclass(frozen=True, slots=True)
class Remark:
    """What to tell the person when there is no turn to run."""

    scope: Scope
    text: str
    reply_to: str | None = None


@dataclass(frozen=True, slots=True)
class Ledger:
    lists: Lists
    words: Words
    permissions: Permissions

    async def queue(self, prompt: Prompt) -> None:
        if prompt.text and len(prompt.text) > MESSAGE_CHARACTERS:
            too_long = self.words.say("That is too long. The limit is {limit} characters.", limit=MESSAGE_CHARACTERS)
            raise TurnRefused(too_long)
        await self.lists.change(Address(prompt.scope), lambda change: self._queue(change, prompt), create=True)

    async def forget(self, scope: Scope) -> None:
        def edit(change: Change) -> None:
            if _has_live_turn(change):
                raise TurnRefused(self.words.say("The agent is working. Stop it first, or wait for its answer."))
            chats.drop_history(change.connection, change.plan.id)
            inbox.drop_taken(change.connection, change.plan.id)

        await self.lists.change(Address(scope), edit)

    async def claim(self, list_id: str) -> Claim | Remark | None:
        """Begin the list's next turn, if one is due and no other process was quicker."""
        return await self.lists.change(list_id, self._claim)

    async def close(self, claim: Claim, outcome: Outcome) -> tuple[Outcome, str | None]:
        """End the turn. Returns how it really ended, and how the person can go on (None: say nothing of it)."""

        def edit(change: Change) -> tuple[Outcome, str | None]:
            if change.plan.turn_holder != claim.holder:
                return outcome, None  # whoever took the turn over has dealt with it
            if change.plan.stopping:
                self._close(change, Outcome.STOPPED)
                return Outcome.STOPPED, None
            self._close(change, outcome)
            return outcome, self.way_on(turns.can_continue(change.plan, change.now))

        return await self.lists.change(claim.plan.id, edit)

    def way_on(self, can_continue: bool) -> str:
        if can_continue:
            return self.words.say("Your tasks are kept. Press Continue on the card, or write to me.")
        return self.words.say("Write to me to try again.")

    def interrupted(self) -> str:
        return self.words.say("I was interrupted before I could finish.")

    def _queue(self, change: Change, prompt: Prompt) -> None:
        plan, connection, now = change.plan, change.connection, change.now
        live = _has_live_turn(change)
        if prompt.text is None and (live or not all(letter.taken for letter in inbox.letters(connection, plan.id))):
            return
        cap = self.permissions.for_user(plan.scope, prompt.admission).daily_turns
        if cap is not None and not live and chats.turns_today(connection, plan.scope, now) >= cap:
            raise TurnRefused(self._capped(cap))
        if inbox.waiting_of_user(connection, plan.scope) >= WAITING_PER_USER:
            raise TurnRefused(
                self.words.say(
                    "Too many of your messages are waiting. The limit is {limit}, so please let me catch up.",
                    limit=WAITING_PER_USER,
                )
            )
        text = prompt.text and UNSTORABLE.sub("\ufffd", prompt.text)
        inbox.add(connection, plan.id, text, prompt.admission.value, prompt.message_id, now, after_stop=plan.stopping)
        plan.display_name, plan.groups = clean_name(prompt.name) or plan.display_name, prompt.groups
        plan.revision += 1  # only a list that changed wakes the runners

    def _claim(self, change: Change) -> Claim | Remark | None:
        plan, connection = change.plan, change.connection
        if _has_live_turn(change):
            return None
        cut_off = self._close_cut_off_turn(change)
        letters = inbox.letters(connection, plan.id)
        if all(letter.taken for letter in letters):
            way_on = self.way_on(turns.can_continue(plan, change.now))
            return Remark(plan.scope, f"{self.interrupted()} {way_on}") if cut_off else None
        rights = self.permissions.for_user(plan.scope, Admission(letters[-1].admission))
        cap = rights.daily_turns
        if cap is not None and not chats.spend_turn(connection, plan.scope, cap, change.now):
            inbox.drop_all(connection, plan.id)
            return Remark(plan.scope, self._capped(cap), letters[-1].message_id)
        holder = plan.turn_holder = secrets.token_hex(8)
        Session(self.lists, Address(plan.scope, root_id=plan.id), Driver.HOSTED, None, holder).begin_turn_in(change)
        inbox.take_all(connection, plan.id)
        chats.set_running(connection, plan.id, True)
        return Claim(plan, holder, letters, rights, chats.history(connection, plan.id))

    def _close_cut_off_turn(self, change: Change) -> bool:
        """Returns whether there was one that the person still takes to be running."""
        plan, stopping = change.plan, change.plan.stopping
        if not chats.is_running(change.connection, plan.id):
            return False
        if plan.driver is not Driver.HOSTED:  # an outside agent has the list now
            chats.set_running(change.connection, plan.id, False)
            return False
        self._close(change, Outcome.STOPPED if stopping else Outcome.INTERRUPTED)
        cards.mark_behind(change.connection, plan, change.now)  # a lease runs out without any change to the list
        return not stopping

    def _close(self, change: Change, outcome: Outcome) -> None:
        plan, connection = change.plan, change.connection
        if outcome is Outcome.STOPPED:
            inbox.drop_before_stop(connection, plan.id)
            self._pause_subagents(change)
        elif outcome is Outcome.REMOVED:
            inbox.drop_all(connection, plan.id)
        elif outcome is not Outcome.INTERRUPTED:  # else what never reached the history goes with the next turn
            inbox.drop_taken(connection, plan.id)
        chats.set_running(connection, plan.id, False)
        moments.closing(plan, change.now, interrupted=outcome is not Outcome.ANSWERED)

    def _pause_subagents(self, change: Change) -> None:
        plans, connection = self.lists.plans, change.connection
        for list_id in conversations.subagents_with_tasks(connection, change.plan.id):
            if opened := plans.open(connection, list_id, lock=True):
                turns.pause_running(opened.plan, change.now)
                opened.plan.lease_until = None
                plans.save(connection, opened, change.now)

    def _capped(self, cap: int) -> str:
        if not cap:
            return self.words.say("The agent is turned off for you. Your lists work all the same.")
        return self.words.plural(
            "You have reached your limit of {n} turn a day. It starts over at midnight UTC.",
            "You have reached your limit of {n} turns a day. It starts over at midnight UTC.",
            cap,
        )


def _has_live_turn(change: Change) -> bool:
    return change.plan.driver is Driver.HOSTED and change.plan.in_turn(change.now)
