"""A list's card: posted, kept equal to the list, and handed over to be taken down."""

import hashlib
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Job, Report, Request
from taskcard.delivery.kinds.base import Handler, Later, Need
from taskcard.delivery.rate_limiter import slot_seconds
from taskcard.delivery.timing import MOST_SENDS
from taskcard.delivery.transport import Call
from taskcard.store import cards, outbox
from taskcard.store.cards import PostedCard
from taskcard.store.outbox import ItemId, Kind, OutboxItem, State, Step
from taskcard.views.card import CardView, card_view, retired_view
from taskcard.views.status import true_until


class Cards(Handler):
    noun = "A card"

    def plan(self, connection: Connection, item: OutboxItem, now: float) -> Need:
        card, task_list = cards.get(connection, item.list_id), self._task_list(connection, item)
        if card is None:
            return None
        stored, list_time = replace(card), self._context.lists.now()
        view = (
            card_view(task_list, self._words, list_time, self._transport.room, hosting=self._context.hosting)
            if task_list
            else None
        )
        if view is None or card.repost:
            cards.let_go(connection, card, now)
            card.repost = False
        if view is None and card.nonce:
            # A post may have arrived unanswered. Where nonces count, a repeat tells us which message to take down.
            view = retired_view(task_list, self._words)
            if item.failures >= MOST_SENDS or card.rejected == _digest(view):
                view, card.nonce = None, None
        is_quiet = task_list is not None and card.is_quiet(task_list, now)
        if self._context.pin and card.message_id and not (card.pinned or is_quiet):
            cards.ask_about(connection, card.list_id, card.message_id, Step.PIN, now)
            card.pinned = True
        if task_list is None and view is None:
            cards.remove(connection, card.list_id)
        elif card != stored:
            cards.save(connection, card)
        if view is None:
            return None
        until = true_until(task_list, list_time) if task_list else None
        look_at = (until if until > now else now + (until - list_time)) if until else None
        if (digest := _digest(view)) not in (card.shown, card.rejected):
            return self._showing(card, view, digest, now, look_at)
        return Later(look_at, is_owed=False) if look_at else None

    def _showing(
        self, card: PostedCard, view: CardView, digest: str, now: float, look_at: float | None
    ) -> Request | Later:
        transport, conversation = self._transport, card.conversation
        if card.message_id is None:
            nonce = card.nonce or outbox.new_nonce()
            post = partial(transport.post, conversation, view, nonce)
            return Request(Call.POST, post, digest, nonce, is_repeat=card.nonce is not None)
        # However much room the budget has, one card gets one edit a slot. That is what makes a burst coalesce.
        rested_at = card.sent_at + slot_seconds(transport.budgets(Call.EDIT, conversation))
        if card.sent_at <= now < rested_at:
            return Later(rested_at, is_owed=True)
        edit = partial(transport.edit, conversation, card.message_id, view)
        return Request(Call.EDIT, edit, digest, is_last=card.pinned or not self._context.pin, look_at=look_at)

    def begin(self, connection: Connection, job: Job) -> None:
        if card := cards.get(connection, job.item.list_id):
            card.shown, card.holder, card.nonce, card.sent_at = None, job.holder, job.request.nonce, job.taken_at
            cards.save(connection, card)

    def record(self, connection: Connection, report: Report, now: float, *, is_late: bool) -> None:
        job, request, error = report.job, report.job.request, report.error
        card = cards.get(connection, job.item.list_id)
        if request.call is Call.POST:
            _record_post(connection, card, report, now, is_late=is_late)
        if card is None:
            return
        # If another call overlapped this one, or a repeat returned an earlier message, nobody knows what it shows.
        is_known = error is None and card.holder == job.holder and not (is_late or request.is_repeat)
        card.shown, card.holder = request.digest if is_known else None, None
        if is_late:
            outbox.ask(connection, job.item.id, Step.SHOW, now)
        elif error is None:
            card.rejected = None
        elif isinstance(error, errors.Rejected):
            card.rejected = request.digest
        elif isinstance(error, errors.MessageGone):
            card.forget_message()
        elif isinstance(error, errors.Uneditable):
            cards.let_go(connection, card, now)
        cards.save(connection, card)

    def sweep(self, connection: Connection, now: float) -> None:
        cards.unpin_quiet(connection, self._transport.platform, now)

    def is_superseded(self, item: OutboxItem, asked: OutboxItem) -> bool:
        return False

    def succeeded(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        """Most edits leave a card true, so it is not drawn again only to find that out."""
        request = report.job.request
        card = cards.get(connection, item.list_id) if request.is_last and item.asked_at is None else None
        if card is None or card.shown != request.digest:
            return True
        item.due_at = request.look_at or now
        return request.look_at is not None

    def refused(
        self, connection: Connection, item: OutboxItem, report: Report, now: float, *, asked_again: bool
    ) -> bool:
        if not (asked_again or item.heard or _has_a_way_out(report)):
            item.put(State.RESTING)
        return True


def _record_post(connection: Connection, card: PostedCard | None, report: Report, now: float, *, is_late: bool) -> None:
    request, asked, error = report.job.request, report.job.item, report.error
    if card and card.nonce == request.nonce:
        if error is None:
            card.message_id, card.nonce = report.message_id, None
        elif not (is_late or report.is_unanswered):
            # MessageGone says that the message with this nonce did arrive, and has been deleted since.
            card.nonce = card.nonce if request.is_repeat and not isinstance(error, errors.MessageGone) else None
    elif report.message_id and not (card and card.message_id == report.message_id):
        stray = ItemId(asked.list_id, Kind.CARD_MESSAGE, report.message_id)
        if outbox.get(connection, stray) is None:
            outbox.ask(connection, stray, Step.DELETE, now, platform=asked.platform, conversation=asked.conversation)


def _has_a_way_out(report: Report) -> bool:
    """Whether the next look at the card will lead to something other than the same call."""
    request, error = report.job.request, report.error
    if request.call is Call.POST:
        return isinstance(error, errors.Rejected) or (request.is_repeat and isinstance(error, errors.MessageGone))
    return isinstance(error, errors.Rejected | errors.MessageGone | errors.Uneditable)


def _digest(view: CardView) -> str:
    return hashlib.blake2b(repr(view).encode(), digest_size=12).hexdigest()
