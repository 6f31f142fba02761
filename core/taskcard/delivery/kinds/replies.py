"""An answer or a message: sent part by part, after the earlier ones of its conversation."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Report, Request
from taskcard.delivery.kinds.base import AfterReplies, Handler, Need
from taskcard.delivery.timing import MOST_SENDS, reply_pause_after
from taskcard.delivery.transport import Call
from taskcard.store import outbox, replies
from taskcard.store.outbox import Kind, OutboxItem, State, Step
from taskcard.store.replies import Reply

log = logging.getLogger(__name__)

FILE_NAME = "answer.md"
GIVE_UP_DAYS = 3
# From here on the pauses are long enough that a sign of life from the conversation is worth a try.
MANY_FAILURES = 4
MOST_SWEPT = 100
_GIVE_UP_SECONDS = GIVE_UP_DAYS * 24 * 3600


class Replies(Handler):
    noun = "A reply"

    def plan(self, connection: Connection, item: OutboxItem, now: float) -> Need:
        first = replies.first(connection, item.platform, item.conversation)
        if first and first != item.id:
            # A new reply follows an event, word of which may have died with the process that heard it.
            if (ahead := outbox.get(connection, first)) and ahead.is_asleep:
                outbox.wake(connection, item.platform, item.conversation)
            return AfterReplies()
        reply = replies.get(connection, item)
        return Request(Call.POST, self._sending(item, reply)) if reply else None

    def _sending(self, item: OutboxItem, reply: Reply) -> Callable[[], Awaitable[str | None]]:
        transport, conversation, nonce = self._transport, item.conversation, item.nonce or ""
        if reply.message:
            return partial(transport.send_message, conversation, replace(reply.message, reply_to=reply.reply_to), nonce)
        if item.step == Step.ATTACH and reply.file:
            return partial(transport.send_file, conversation, FILE_NAME, reply.file, reply.reply_to, nonce)
        return partial(transport.send_answer, conversation, reply.parts[0], reply.reply_to, nonce)

    def succeeded(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        if outbox.any_parked(connection, item.platform, item.conversation):
            outbox.wake(connection, item.platform, item.conversation)
        reply = replies.get(connection, item)
        if reply is None or item.step == Step.ATTACH:
            return False
        return _go_on(connection, item, replace(reply, parts=reply.parts[1:], reply_to=None), now)

    def refused(
        self, connection: Connection, item: OutboxItem, report: Report, now: float, *, asked_again: bool
    ) -> bool:
        reply = replies.get(connection, item)
        if reply is None:
            return False
        if reply.reply_to:  # what was refused may be only the reference to the person's message
            replies.save(connection, item, replace(reply, reply_to=None))
            return True
        if isinstance(report.error, errors.NotAllowed) and item.step == Step.SAY and not reply.message:
            item.put(State.READY if item.heard else State.RESTING)
            return True
        return self._skip(connection, item, reply, now)

    def unanswered(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        if item.failures >= MOST_SENDS:
            # An upload that never ends, or a fault in the adapter, must not hold up the conversation for days.
            if item.step == Step.ATTACH or not isinstance(report.error, errors.Unavailable):
                reply = replies.get(connection, item)
                return reply is not None and self._skip(connection, item, reply, now)
            if (item.asked_at or now) < now - _GIVE_UP_SECONDS:
                _log_given_up(item)
                return False
        if not (item.heard and item.failures >= MANY_FAILURES):
            item.due_at = item.not_before = now + reply_pause_after(item.failures)
        return True

    def _skip(self, connection: Connection, item: OutboxItem, reply: Reply, now: float) -> bool:
        """Go on without what cannot be sent. The parts stand in for the file."""
        if item.step == Step.ATTACH:
            return _go_on(connection, item, replace(reply, file=None), now)
        log.error("One message of a reply on %s cannot be sent, and is left out.", item.platform)
        return _go_on(connection, item, replace(reply, parts=reply.parts[1:]), now)

    def finish(self, connection: Connection, item: OutboxItem) -> None:
        replies.finish(connection, item)

    def heard_from(self, connection: Connection, conversation: str, now: float) -> None:
        first = replies.first(connection, self._transport.platform, conversation)
        item = outbox.get(connection, first) if first else None
        if item and item.holder is None and item.failures >= MANY_FAILURES:
            item.due_at, item.not_before = min(item.due_at, now), 0.0
            outbox.save(connection, item, now)

    def sweep(self, connection: Connection, now: float) -> None:
        platform = self._transport.platform
        for item in outbox.asleep_since(connection, platform, Kind.REPLY, now - _GIVE_UP_SECONDS, MOST_SWEPT):
            _log_given_up(item)
            replies.finish(connection, item)


def _go_on(connection: Connection, item: OutboxItem, rest: Reply, now: float) -> bool:
    if not rest.parts:
        return False
    replies.save(connection, item, rest)
    item.step = Step.ATTACH if rest.file else Step.SAY
    item.nonce, item.asked_at, item.failures = outbox.new_nonce(), now, 0
    return True


def _log_given_up(item: OutboxItem) -> None:
    log.error("A reply on %s could not be sent for %d days, and is given up.", item.platform, GIVE_UP_DAYS)
