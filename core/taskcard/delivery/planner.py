"""Which call an errand needs, decided from the latest state of its list and never from what was asked earlier."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from taskcard.delivery.calls import Request
from taskcard.delivery.meter import slot_seconds
from taskcard.delivery.timing import MOST_SENDS
from taskcard.delivery.transport import Call, Mention, Transport
from taskcard.errors import ListGone
from taskcard.service import Lists
from taskcard.store import cards, errands
from taskcard.store.cards import Card
from taskcard.store.errands import Errand, Step
from taskcard.tasks import graph
from taskcard.tasks.model import Alert, Plan
from taskcard.tasks.text import drawn
from taskcard.views.card import CardView, card_view, id_list, retired_view, true_until
from taskcard.views.words import Words


@dataclass(frozen=True, slots=True)
class Later:
    """Look again at this moment. With `is_behind` false nothing is owed, and a change is shown at once."""

    moment: float
    is_behind: bool


@dataclass(frozen=True, slots=True)
class Planner:
    lists: Lists
    transport: Transport
    words: Words
    pin: bool
    hosting: bool

    def next_for(self, connection: Connection, errand: Errand, now: float) -> Request | Later | None:
        """None once the errand is done."""
        if errand.name == errands.CARD:
            return self._for_card(connection, errand, now)
        if errand.name.startswith(errands.MESSAGE):
            return self._for_message(connection, errand)
        return self._for_line(connection, errand)

    def _for_card(self, connection: Connection, errand: Errand, now: float) -> Request | Later | None:
        card, plan = cards.get(connection, errand.list_id), self._plan(connection, errand)
        if card is None:
            return None
        stored, list_time = replace(card), self.lists.now()
        view = card_view(plan, self.words, list_time, self.transport.room, hosting=self.hosting) if plan else None
        if view is None or card.repost:
            cards.let_go(connection, card, now)
            card.repost = False
        if view is None and card.nonce:
            # A post may have arrived unanswered. Where nonces count, a repeat tells us which message to take down.
            view = retired_view(plan, self.words)
            if errand.failures >= MOST_SENDS or card.rejected == _digest(view):
                view, card.nonce = None, None
        if self.pin and card.message_id and not card.pinned:
            cards.ask_about(connection, card.list_id, card.message_id, Step.PIN, now)
            card.pinned = True
        if plan is None and view is None:
            cards.remove(connection, card.list_id)
        elif card != stored:
            cards.save(connection, card)
        if view is None:
            return None
        if (digest := _digest(view)) not in (card.shown, card.rejected):
            return self._showing(card, view, digest, now)
        until = plan and true_until(plan, list_time)
        if not until:
            return None
        return Later(until if until > now else now + (until - list_time), is_behind=False)

    def _showing(self, card: Card, view: CardView, digest: str, now: float) -> Request | Later:
        transport, conversation = self.transport, card.conversation
        if card.message_id is None:
            nonce = card.nonce or errands.new_nonce()
            post = partial(transport.post, conversation, view, nonce)
            return Request(Call.POST, post, digest, nonce, is_repeat=card.nonce is not None)
        # However much room the budget has, one card gets one edit a slot. That is what makes a burst coalesce.
        rested_at = card.sent_at + slot_seconds(transport.budgets(Call.EDIT, conversation))
        if card.sent_at <= now < rested_at:
            return Later(rested_at, is_behind=True)
        return Request(Call.EDIT, partial(transport.edit, conversation, card.message_id, view), digest)

    def _for_message(self, connection: Connection, errand: Errand) -> Request:
        transport, address = self.transport, (errand.conversation, errand.message_id)
        match errand.step:
            case Step.PIN:
                return Request(Call.PIN, partial(transport.pin, *address))
            case Step.UNPIN:
                return Request(Call.UNPIN, partial(transport.unpin, *address))
            case Step.DELETE:
                return Request(Call.DELETE, partial(transport.delete, *address))
        view = retired_view(self._plan(connection, errand), self.words)
        return Request(Call.EDIT, partial(transport.edit, *address, view))

    def _for_line(self, connection: Connection, errand: Errand) -> Request | None:
        plan = self._plan(connection, errand)
        text = plan and self._line(plan, errand.step)
        if not (plan and text and errand.nonce):
            return None
        mention = Mention(plan.scope.user, drawn(plan.user_name)) if errand.name == errands.ALERT else None
        return Request(Call.POST, partial(self.transport.notify, errand.conversation, text, mention, errand.nonce))

    def _line(self, plan: Plan, step: str) -> str | None:
        """None if it is no longer true."""
        words = self.words
        if step == Alert.WAITING and graph.waits_for_people(plan):
            held = id_list([task.id for task in plan.tasks.values() if task.held_by is not None])
            return words.say("The agent is waiting for you. It can go on once you release {ids}.", ids=held)
        if step == Alert.FINISHED and plan.tasks and not plan.has_open_work:
            count = len(plan.tasks)
            return words.plural(
                "The agent has finished: {n} task done.", "The agent has finished: {n} tasks done.", count
            )
        if step == Step.SAY:
            return words.say(
                "I cannot pin the task card here, so it stays unpinned. It works all the same. "
                "To have it pinned, allow me to pin messages, or make room among the pins."
            )
        return None

    def _plan(self, connection: Connection, errand: Errand) -> Plan | None:
        try:
            return self.lists.load(connection, errand.list_id)
        except ListGone:
            return None


def _digest(view: CardView) -> str:
    return hashlib.blake2b(repr(view).encode(), digest_size=12).hexdigest()
