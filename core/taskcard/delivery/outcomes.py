"""What the answer to a call means for its card and its errand. Recording one answer twice does no harm."""

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Report
from taskcard.delivery.rate_limiter import pause_seconds, paused_key
from taskcard.delivery.timing import MOST_SENDS, pause_after
from taskcard.delivery.transport import Call
from taskcard.store import cards, conversations, outbox
from taskcard.store.cards import PostedCard
from taskcard.store.outbox import OutboxItem, Step

_NEXT_STEP: dict[str, Step] = {Step.UNPIN: Step.DELETE, Step.DELETE: Step.RETIRE}


def record(connection: Connection, report: Report, now: float) -> None:
    job, asked = report.job, report.job.item
    item = outbox.get(connection, asked.list_id, asked.name)
    if item and item.holder != job.holder:  # the lease ran out, or the conversation moved
        item = None
    if asked.name == outbox.CARD:
        _record_on_card(connection, report, now, is_late=item is None)
    if item:
        if _goes_on(connection, item, report, now):
            outbox.save(connection, item)
        else:
            outbox.finish(connection, item.list_id, item.name)
    if isinstance(report.error, errors.ChatMoved) and report.error.conversation != asked.conversation:
        move = (asked.platform, asked.conversation, report.error.conversation, now)
        conversations.move(connection, *move)
        cards.move(connection, *move)  # also when the move was known, for a card that was made in the midst of it


def _may_have_arrived(error: Exception | None) -> bool:
    return isinstance(error, errors.Unavailable) or not isinstance(error, errors.PlatformError)


def _record_on_card(connection: Connection, report: Report, now: float, *, is_late: bool) -> None:
    job, request, error = report.job, report.job.request, report.error
    card = cards.get(connection, job.item.list_id)
    if request.call is Call.POST:
        _record_post(connection, card, report, now, is_late=is_late)
    if card is None:
        return
    # If another call overlapped this one, or a repeat returned an earlier message, nobody knows what the card shows.
    is_known = error is None and card.shown == job.holder and not (is_late or request.is_repeat)
    card.shown = request.digest if is_known else None
    if is_late:
        outbox.ask(connection, card.list_id, outbox.CARD, Step.SHOW, now)
    elif error is None:
        card.rejected = None
    elif isinstance(error, errors.Rejected):
        card.rejected = request.digest
    elif isinstance(error, errors.MessageGone):
        card.forget_message()
    elif isinstance(error, errors.Uneditable):
        cards.let_go(connection, card, now)
    cards.save(connection, card)


def _record_post(connection: Connection, card: PostedCard | None, report: Report, now: float, *, is_late: bool) -> None:
    request, asked, error = report.job.request, report.job.item, report.error
    if card and card.nonce == request.nonce:
        if error is None:
            card.message_id, card.nonce = report.message_id, None
        elif not (is_late or _may_have_arrived(error)):
            # MessageGone says that the message with this nonce did arrive, and has been deleted since.
            card.nonce = card.nonce if request.is_repeat and not isinstance(error, errors.MessageGone) else None
    elif report.message_id and not (card and card.message_id == report.message_id):
        name, where = (
            outbox.MESSAGE + report.message_id,
            {"platform": asked.platform, "conversation": asked.conversation},
        )
        if outbox.get(connection, asked.list_id, name) is None:
            outbox.ask(connection, asked.list_id, name, Step.DELETE, now, **where)


def _goes_on(connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
    """End the errand's lease and say what it does next. False once it is done."""
    asked, error = report.job.item, report.error
    asked_again, item.holder, item.due_at, item.not_before = item.asked_at is not None, None, now, 0.0
    if item.name != outbox.CARD and (item.step, item.nonce) != (asked.step, asked.nonce):
        item.failures = 0
        return True
    if error is None:
        item.failures = 0
        return item.name == outbox.CARD or _next_step(connection, item, None, now)
    item.asked_at = asked.asked_at
    if _may_have_arrived(error):
        return _back_off(item, report, now)
    item.failures = asked.failures
    if isinstance(error, errors.RetryAfter):
        if paused_key(error, report.job.budgets) in [budget.key for budget in report.job.budgets]:
            item.due_at = asked.due_at  # it keeps its place in the queue of the paused budget
        else:
            item.due_at = item.not_before = report.ended_at + pause_seconds(error)
    elif isinstance(error, errors.ChatGone):
        item.queue = outbox.READY if item.heard else outbox.PARKED
    elif isinstance(error, errors.ChatMoved) and error.conversation != item.conversation:
        pass  # the move takes it along
    elif item.name != outbox.CARD:
        return _next_step(connection, item, error, now)
    elif not (asked_again or item.heard or _card_has_a_way_out(report)):
        item.queue = outbox.RESTING
    return True


def _card_has_a_way_out(report: Report) -> bool:
    """Whether the next look at the card will lead to something other than the same call."""
    request, error = report.job.request, report.error
    if request.call is Call.POST:
        return isinstance(error, errors.Rejected) or (request.is_repeat and isinstance(error, errors.MessageGone))
    return isinstance(error, errors.Rejected | errors.MessageGone | errors.Uneditable)


def _back_off(item: OutboxItem, report: Report, now: float) -> bool:
    new_message = report.job.request.call is Call.POST
    item.due_at = item.not_before = now + pause_after(item.failures, new_message=new_message)
    if item.failures < MOST_SENDS or (isinstance(report.error, errors.Unavailable) and not new_message):
        return True
    item.queue = outbox.RESTING
    return item.name not in (outbox.ALERT, outbox.PIN_REFUSAL)


def _next_step(connection: Connection, item: OutboxItem, refusal: Exception | None, now: float) -> bool:
    if item.step == Step.PIN and isinstance(refusal, errors.NotAllowed):
        card = cards.get(connection, item.list_id)
        if card and cards.first_pin_refusal(connection, card):
            outbox.ask(connection, item.list_id, outbox.PIN_REFUSAL, Step.SAY, now)
    is_gone = isinstance(refusal, errors.MessageGone) or (item.step == Step.DELETE and refusal is None)
    if is_gone or item.step not in _NEXT_STEP:
        return False
    item.step, item.asked_at, item.failures = _NEXT_STEP[item.step].value, now, 0
    return True
