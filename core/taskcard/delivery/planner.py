"""Which call an errand needs, decided from the latest state of its list and never from what was asked earlier."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from taskcard.delivery.calls import Request
from taskcard.delivery.rate_limiter import slot_seconds
from taskcard.delivery.timing import MOST_SENDS
from taskcard.delivery.transport import Call, Transport
from taskcard.errors import ListGone
from taskcard.i18n import Words
from taskcard.service.lists import ListService
from taskcard.store import cards, outbox
from taskcard.store.cards import PostedCard
from taskcard.store.outbox import OutboxItem, Step
from taskcard.tasks import graph
from taskcard.tasks.model import Alert, TaskList
from taskcard.text import drawn
from taskcard.views.card import CardView, card_view, id_list, retired_view, true_until
from taskcard.views.components import Mention


@dataclass(frozen=True, slots=True)
class Later:
    """Look again at this moment. With `is_behind` false nothing is owed, and a change is shown at once."""

    moment: float
    is_behind: bool


@dataclass(frozen=True, slots=True)
class Planner:
    lists: ListService
    transport: Transport
    words: Words
    pin: bool
    hosting: bool

    def next_for(self, connection: Connection, item: OutboxItem, now: float) -> Request | Later | None:
        """None once the errand is done."""
        if item.name == outbox.CARD:
            return self._for_card(connection, item, now)
        if item.name.startswith(outbox.MESSAGE):
            return self._for_message(connection, item)
        return self._for_line(connection, item)

    def _for_card(self, connection: Connection, item: OutboxItem, now: float) -> Request | Later | None:
        card, task_list = cards.get(connection, item.list_id), self._task_list(connection, item)
        if card is None:
            return None
        stored, list_time = replace(card), self.lists.now()
        view = (
            card_view(task_list, self.words, list_time, self.transport.room, hosting=self.hosting)
            if task_list
            else None
        )
        if view is None or card.repost:
            cards.let_go(connection, card, now)
            card.repost = False
        if view is None and card.nonce:
            # A post may have arrived unanswered. Where nonces count, a repeat tells us which message to take down.
            view = retired_view(task_list, self.words)
            if item.failures >= MOST_SENDS or card.rejected == _digest(view):
                view, card.nonce = None, None
        if self.pin and card.message_id and not card.pinned:
            cards.ask_about(connection, card.list_id, card.message_id, Step.PIN, now)
            card.pinned = True
        if task_list is None and view is None:
            cards.remove(connection, card.list_id)
        elif card != stored:
            cards.save(connection, card)
        if view is None:
            return None
        if (digest := _digest(view)) not in (card.shown, card.rejected):
            return self._showing(card, view, digest, now)
        until = task_list and true_until(task_list, list_time)
        if not until:
            return None
        return Later(until if until > now else now + (until - list_time), is_behind=False)

    def _showing(self, card: PostedCard, view: CardView, digest: str, now: float) -> Request | Later:
        transport, conversation = self.transport, card.conversation
        if card.message_id is None:
            nonce = card.nonce or outbox.new_nonce()
            post = partial(transport.post, conversation, view, nonce)
            return Request(Call.POST, post, digest, nonce, is_repeat=card.nonce is not None)
        # However much room the budget has, one card gets one edit a slot. That is what makes a burst coalesce.
        rested_at = card.sent_at + slot_seconds(transport.budgets(Call.EDIT, conversation))
        if card.sent_at <= now < rested_at:
            return Later(rested_at, is_behind=True)
        return Request(Call.EDIT, partial(transport.edit, conversation, card.message_id, view), digest)

    def _for_message(self, connection: Connection, item: OutboxItem) -> Request:
        transport, address = self.transport, (item.conversation, item.message_id)
        match item.step:
            case Step.PIN:
                return Request(Call.PIN, partial(transport.pin, *address))
            case Step.UNPIN:
                return Request(Call.UNPIN, partial(transport.unpin, *address))
            case Step.DELETE:
                return Request(Call.DELETE, partial(transport.delete, *address))
        view = retired_view(self._task_list(connection, item), self.words)
        return Request(Call.EDIT, partial(transport.edit, *address, view))

    def _for_line(self, connection: Connection, item: OutboxItem) -> Request | None:
        task_list = self._task_list(connection, item)
        text = task_list and self._line(task_list, item.step)
        if not (task_list and text and item.nonce):
            return None
        mention = Mention(task_list.scope.user, drawn(task_list.user_name)) if item.name == outbox.ALERT else None
        return Request(Call.POST, partial(self.transport.notify, item.conversation, text, mention, item.nonce))

    def _line(self, task_list: TaskList, step: str) -> str | None:
        """None if it is no longer true."""
        words = self.words
        if step == Alert.WAITING and graph.waits_for_people(task_list):
            held = id_list([task.id for task in task_list.tasks.values() if task.held_by is not None])
            return words.say("The agent is waiting for you. It can go on once you release {ids}.", ids=held)
        if step == Alert.FINISHED and task_list.tasks and not task_list.has_open_work:
            count = len(task_list.tasks)
            return words.plural(
                "The agent has finished: {n} task done.", "The agent has finished: {n} tasks done.", count
            )
        if step == Step.SAY:
            return words.say(
                "I cannot pin the task card here, so it stays unpinned. It works all the same. "
                "To have it pinned, allow me to pin messages, or make room among the pins."
            )
        return None

    def _task_list(self, connection: Connection, item: OutboxItem) -> TaskList | None:
        try:
            return self.lists.load(connection, item.list_id)
        except ListGone:
            return None


def _digest(view: CardView) -> str:
    return hashlib.blake2b(repr(view).encode(), digest_size=12).hexdigest()
