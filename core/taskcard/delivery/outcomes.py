"""What the answer to a call means for any outbox item. Recording one answer twice does no harm."""

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Report
from taskcard.delivery.kinds.base import Handler
from taskcard.delivery.rate_limiter import pause_seconds, paused_key
from taskcard.store import cards, conversations, outbox
from taskcard.store.outbox import OutboxItem, State


def record(connection: Connection, handler: Handler, report: Report, now: float) -> None:
    job, asked = report.job, report.job.item
    item = outbox.get(connection, asked.id)
    if item and item.holder != job.holder:  # the lease ran out, or the conversation moved
        item = None
    handler.record(connection, report, now, is_late=item is None)
    if item:
        if _goes_on(connection, handler, item, report, now):
            outbox.save(connection, item, now)
        else:
            handler.finish(connection, item)
    if isinstance(report.error, errors.ChatMoved) and report.error.conversation != asked.conversation:
        move = (asked.platform, asked.conversation, report.error.conversation, now)
        conversations.move(connection, *move)
        cards.move(connection, *move)  # also when the move was known, for a card that was made in the midst of it


def _goes_on(connection: Connection, handler: Handler, item: OutboxItem, report: Report, now: float) -> bool:
    """End the item's lease and say what it does next. False once it is done."""
    asked, error = report.job.item, report.error
    asked_again, item.holder, item.due_at, item.not_before = item.asked_at is not None, None, now, 0.0
    if handler.is_superseded(item, asked):
        item.failures = 0
        return True
    if error is None:
        item.failures = 0
        return handler.succeeded(connection, item, report, now)
    item.asked_at = asked.asked_at
    if report.is_unanswered:
        return handler.unanswered(connection, item, report, now)
    item.failures = asked.failures
    has_moved = isinstance(error, errors.ChatMoved) and error.conversation != asked.conversation
    if has_moved or item.conversation != asked.conversation:
        return True  # the move takes it along
    if isinstance(error, errors.RetryAfter):
        if paused_key(error, report.job.budgets) in [budget.key for budget in report.job.budgets]:
            item.due_at = min(asked.due_at, now)  # it keeps its place in the queue of the paused budget
        else:
            item.due_at = item.not_before = min(report.ended_at, now) + pause_seconds(error)
        return True
    if isinstance(error, errors.ChatGone):
        item.put(State.READY if item.heard else State.PARKED)
        return True
    return handler.refused(connection, item, report, now, asked_again=asked_again)
