"""The transactions by which processes agree on a list's turn: queue, claim and close."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass

from taskcard.access.permissions import Permissions, Rights
from taskcard.i18n import Words
from taskcard.service import replies, requests
from taskcard.service.agent_session import begin_turn
from taskcard.service.lists import Change, ListService
from taskcard.store import cards, chats, files, inbox
from taskcard.store.inbox import InboxMessage
from taskcard.tasks import people, turn_state
from taskcard.tasks.model import Driver, TaskList
from taskcard.text import UNSTORABLE
from taskcard.turns import writers
from taskcard.turns.ending import Ending, Outcome, close_turn, keep_unread, last_message_id
from taskcard.turns.messages import MessageToAgent, TurnRefused
from taskcard.views.components import TextMessage
from taskcard.views.status import stop_button

WAITING_PER_USER = 20
MESSAGE_CHARACTERS = 100_000
# No lease is this long, so the wall clock has stepped back since it was written.
TOO_FAR_SECONDS = 2 * turn_state.HOSTED_LEASE_SECONDS


@dataclass(frozen=True, slots=True)
class Claim:
    """A turn that has begun, and belongs to `holder`."""

    task_list: TaskList
    holder: str
    messages: list[InboxMessage]
    rights: Rights
    history: str
    permissions: Permissions
    suspended: str | None = None


@dataclass(frozen=True, slots=True)
class TurnQueue:
    lists: ListService
    words: Words
    permissions: Permissions

    def submit(self, change: Change, message: MessageToAgent) -> None:
        task_list, connection, now = change.task_list, change.connection, change.now
        if message.text and len(message.text) > MESSAGE_CHARACTERS:
            too_long = self.words.say("That is too long. The limit is {limit} characters.", limit=MESSAGE_CHARACTERS)
            raise TurnRefused(too_long)
        live = task_list.turn.runs_here(now)
        if message.text is None and (live or task_list.turn.is_pending):
            return
        writer = writers.scope_of(task_list, message.teammate)
        cap = self.permissions.for_user(writer, message.admission).daily_turns
        is_paid = (live or task_list.turn.waiting) and (
            message.teammate is None or (cap and message.teammate in task_list.heard_from)
        )
        if cap is not None and not is_paid and chats.turns_today(connection, writer, now) >= cap:
            raise TurnRefused(self._capped(cap))
        if inbox.waiting_of_user(connection, task_list.scope, message.teammate) >= WAITING_PER_USER:
            raise TurnRefused(
                self.words.say(
                    "Too many of your messages are waiting. The limit is {limit}, so please let me catch up.",
                    limit=WAITING_PER_USER,
                )
            )
        task_list.revision += 1  # it numbers the message, and only a list that changed wakes the runners
        text = message.text and UNSTORABLE.sub("\ufffd", message.text)
        about = (message.admission.value, message.message_id, message.context, message.teammate)
        inbox.add(connection, task_list.id, InboxMessage(task_list.revision, text, *about), now)
        people.hear(task_list, message.teammate)
        files.add(connection, task_list.id, task_list.revision, list(message.files), now)
        turn_state.queue(task_list, now)
        if message.more_follows:
            turn_state.wait_for_more(task_list, now)

    def forget(self, change: Change) -> None:
        task_list = change.task_list
        if task_list.turn.runs_here(change.now) or task_list.turn.is_pending:
            raise TurnRefused(self.words.say("The agent is working. Stop it first, or wait for its answer."))
        chats.drop_history(change.connection, task_list.id)
        inbox.drop_all(change.connection, task_list.id)
        files.drop(change.connection, task_list.id)
        turn_state.set_unread(task_list, False)

    async def due(self, platforms: Collection[str]) -> list[inbox.Due]:
        now = self.lists.now()
        return await self.lists.database.read(lambda c: inbox.due(c, platforms, now, now + TOO_FAR_SECONDS))

    async def announce_wait(self, list_id: str) -> None:
        """Where no card can say that the turn waits for a place, a message does."""

        def edit(change: Change) -> None:
            if turn_state.announce_queue(change.task_list, change.now) and not change.task_list.shows_card:
                text = self.words.say("I am busy with other conversations, and will start on this as soon as one ends.")
                waiting = inbox.messages(change.connection, list_id)
                stop = stop_button(change.task_list, self.words)
                replies.add_message(change, TextMessage(text, buttons=(stop,), reply_to=last_message_id(waiting)))

        await self.lists.change(list_id, edit)

    async def claim(self, list_id: str) -> Claim | None:
        """Begin the list's next turn, if one is due and no other process was quicker."""
        return await self.lists.change(list_id, self._claim)

    async def close(self, claim: Claim, ending: Ending) -> Outcome:
        """End the turn, and store what it has to say. Returns how it really ended. A repeat changes nothing."""

        def edit(change: Change) -> Outcome:
            if change.task_list.turn.holder != claim.holder:
                return ending.outcome  # whoever took the turn over has dealt with it
            return close_turn(change, ending, self.words)

        return await self.lists.change(claim.task_list.id, edit)

    def _claim(self, change: Change) -> Claim | None:
        task_list, connection, now = change.task_list, change.connection, change.now
        requests.close_expired(change)
        if task_list.turn.runs_here(now):
            if (task_list.turn.lease_until or 0) > now + TOO_FAR_SECONDS:
                turn_state.renew(task_list, now)
            return None
        if task_list.driver.is_hosted and task_list.turn.lease_until is not None:
            close_turn(change, Ending(Outcome.INTERRUPTED), self.words)
            cards.mark_behind(connection, task_list, now)  # a lease runs out without any change to the list
        if task_list.turn.queued_at is None:
            return None
        turn_state.unqueue(task_list)
        messages, holder = inbox.messages(connection, task_list.id), secrets.token_hex(8)
        own = [each.admission for each in messages if each.teammate is None]
        if (admission := own[-1] if own else task_list.turn.admission) is None:
            return None
        turn_state.remember_admission(task_list, admission)
        if task_list.turn.waiting and (suspended := chats.suspended(connection, task_list.id)):
            turn_state.resume(task_list, Driver.HOSTED, holder, now)
            return self._claimed(change, holder, [], suspended)
        payers = [(each.teammate, each.admission) for each in messages] or [(None, admission)]
        is_repeat = bool(messages and messages[-1].tries)
        if not is_repeat and (cap := writers.charge(self.permissions, change, payers)) is not None:
            keep_unread(change, messages)
            replies.add_message(change, TextMessage(self._capped(cap), reply_to=last_message_id(messages)))
            return None
        begin_turn(self.lists, change, Driver.HOSTED, holder=holder)
        writers.start_afresh(task_list, messages)
        turn_state.set_unread(task_list, False)
        inbox.count_try(connection, task_list.id, [message.number for message in messages])
        return self._claimed(change, holder, messages)

    def _claimed(
        self, change: Change, holder: str, messages: list[InboxMessage], suspended: str | None = None
    ) -> Claim:
        task_list, permissions = change.task_list, self.permissions
        history = chats.history(change.connection, task_list.id)
        return Claim(
            task_list, holder, messages, writers.turn_rights(permissions, task_list), history, permissions, suspended
        )

    def _capped(self, cap: int) -> str:
        if not cap:
            return self.words.say("The agent is turned off for you. Your lists work all the same.")
        return self.words.plural(
            "You have reached your limit of {n} turn a day. It starts over at midnight UTC.",
            "You have reached your limit of {n} turns a day. It starts over at midnight UTC.",
            cap,
        )
