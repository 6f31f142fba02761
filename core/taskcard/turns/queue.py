"""The transactions by which processes agree on a list's turn: queue, claim and close."""

import secrets
from dataclasses import dataclass
from enum import StrEnum

from taskcard.access.allow import Admission
from taskcard.access.permissions import Permissions, Rights
from taskcard.briefing import moments
from taskcard.i18n import Words
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import Change, ListService
from taskcard.store import cards, chats, conversations, inbox
from taskcard.tasks import turns
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Driver, TaskList
from taskcard.text import UNSTORABLE, clean_name
from taskcard.turns.messages import MessageToAgent, TurnRefused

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

    task_list: TaskList
    holder: str
    messages: list[inbox.InboxMessage]
    rights: Rights
    history: str


@dataclass(frozen=True, slots=True)
class Remark:
    """What to tell the person when there is no turn to run."""

    scope: Scope
    text: str
    reply_to: str | None = None


@dataclass(frozen=True, slots=True)
class TurnQueue:
    lists: ListService
    words: Words
    permissions: Permissions

    async def queue(self, prompt: MessageToAgent) -> None:
        if prompt.text and len(prompt.text) > MESSAGE_CHARACTERS:
            too_long = self.words.say("That is too long. The limit is {limit} characters.", limit=MESSAGE_CHARACTERS)
            raise TurnRefused(too_long)
        await self.lists.change(Address(prompt.scope), lambda change: self._queue(change, prompt), create=True)

    async def forget(self, scope: Scope) -> None:
        def edit(change: Change) -> None:
            if _has_live_turn(change):
                raise TurnRefused(self.words.say("The agent is working. Stop it first, or wait for its answer."))
            chats.drop_history(change.connection, change.task_list.id)
            inbox.drop_taken(change.connection, change.task_list.id)

        await self.lists.change(Address(scope), edit)

    async def claim(self, list_id: str) -> Claim | Remark | None:
        """Begin the list's next turn, if one is due and no other process was quicker."""
        return await self.lists.change(list_id, self._claim)

    async def close(self, claim: Claim, outcome: Outcome) -> tuple[Outcome, str | None]:
        """End the turn. Returns how it really ended, and how the person can go on (None: say nothing of it)."""

        def edit(change: Change) -> tuple[Outcome, str | None]:
            if change.task_list.turn_holder != claim.holder:
                return outcome, None  # whoever took the turn over has dealt with it
            if change.task_list.stopping:
                self._close(change, Outcome.STOPPED)
                return Outcome.STOPPED, None
            self._close(change, outcome)
            return outcome, self.way_on(turns.can_continue(change.task_list, change.now))

        return await self.lists.change(claim.task_list.id, edit)

    def way_on(self, can_continue: bool) -> str:
        if can_continue:
            return self.words.say("Your tasks are kept. Press Continue on the card, or write to me.")
        return self.words.say("Write to me to try again.")

    def interrupted(self) -> str:
        return self.words.say("I was interrupted before I could finish.")

    def _queue(self, change: Change, prompt: MessageToAgent) -> None:
        task_list, connection, now = change.task_list, change.connection, change.now
        live = _has_live_turn(change)
        if prompt.text is None and (
            live or not all(message.taken for message in inbox.messages(connection, task_list.id))
        ):
            return
        cap = self.permissions.for_user(task_list.scope, prompt.admission).daily_turns
        if cap is not None and not live and chats.turns_today(connection, task_list.scope, now) >= cap:
            raise TurnRefused(self._capped(cap))
        if inbox.waiting_of_user(connection, task_list.scope) >= WAITING_PER_USER:
            raise TurnRefused(
                self.words.say(
                    "Too many of your messages are waiting. The limit is {limit}, so please let me catch up.",
                    limit=WAITING_PER_USER,
                )
            )
        text = prompt.text and UNSTORABLE.sub("\ufffd", prompt.text)
        inbox.add(
            connection,
            task_list.id,
            text,
            prompt.admission.value,
            prompt.message_id,
            now,
            after_stop=task_list.stopping,
        )
        task_list.display_name, task_list.groups = clean_name(prompt.name) or task_list.display_name, prompt.groups
        task_list.revision += 1  # only a list that changed wakes the runners

    def _claim(self, change: Change) -> Claim | Remark | None:
        task_list, connection = change.task_list, change.connection
        if _has_live_turn(change):
            return None
        cut_off = self._close_cut_off_turn(change)
        messages = inbox.messages(connection, task_list.id)
        if all(message.taken for message in messages):
            way_on = self.way_on(turns.can_continue(task_list, change.now))
            return Remark(task_list.scope, f"{self.interrupted()} {way_on}") if cut_off else None
        rights = self.permissions.for_user(task_list.scope, Admission(messages[-1].admission))
        cap = rights.daily_turns
        if cap is not None and not chats.spend_turn(connection, task_list.scope, cap, change.now):
            inbox.drop_all(connection, task_list.id)
            return Remark(task_list.scope, self._capped(cap), messages[-1].message_id)
        holder = task_list.turn_holder = secrets.token_hex(8)
        AgentSession(
            self.lists, Address(task_list.scope, root_id=task_list.id), Driver.HOSTED, None, holder
        ).begin_turn_in(change)
        inbox.take_all(connection, task_list.id)
        chats.set_running(connection, task_list.id, True)
        return Claim(task_list, holder, messages, rights, chats.history(connection, task_list.id))

    def _close_cut_off_turn(self, change: Change) -> bool:
        """Returns whether there was one that the person still takes to be running."""
        task_list, stopping = change.task_list, change.task_list.stopping
        if not chats.is_running(change.connection, task_list.id):
            return False
        if task_list.driver is not Driver.HOSTED:  # an outside agent has the list now
            chats.set_running(change.connection, task_list.id, False)
            return False
        self._close(change, Outcome.STOPPED if stopping else Outcome.INTERRUPTED)
        cards.mark_behind(change.connection, task_list, change.now)  # a lease runs out without any change to the list
        return not stopping

    def _close(self, change: Change, outcome: Outcome) -> None:
        task_list, connection = change.task_list, change.connection
        if outcome is Outcome.STOPPED:
            inbox.drop_before_stop(connection, task_list.id)
            self._pause_subagents(change)
        elif outcome is Outcome.REMOVED:
            inbox.drop_all(connection, task_list.id)
        elif outcome is not Outcome.INTERRUPTED:  # else what never reached the history goes with the next turn
            inbox.drop_taken(connection, task_list.id)
        chats.set_running(connection, task_list.id, False)
        moments.closing(task_list, change.now, interrupted=outcome is not Outcome.ANSWERED)

    def _pause_subagents(self, change: Change) -> None:
        task_lists, connection = self.lists.store, change.connection
        for list_id in conversations.subagents_with_tasks(connection, change.task_list.id):
            if opened := task_lists.open(connection, list_id, lock=True):
                turns.pause_running(opened.task_list, change.now)
                opened.task_list.lease_until = None
                task_lists.save(connection, opened, change.now)

    def _capped(self, cap: int) -> str:
        if not cap:
            return self.words.say("The agent is turned off for you. Your lists work all the same.")
        return self.words.plural(
            "You have reached your limit of {n} turn a day. It starts over at midnight UTC.",
            "You have reached your limit of {n} turns a day. It starts over at midnight UTC.",
            cap,
        )


def _has_live_turn(change: Change) -> bool:
    return change.task_list.driver is Driver.HOSTED and change.task_list.in_turn(change.now)
