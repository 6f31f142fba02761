"""A request's message: posted with a mention while it is open, and then edited to show what came of it."""

import hashlib
from functools import partial

from sqlalchemy import Connection

from taskcard.access.authorization import answerers
from taskcard.delivery import errors
from taskcard.delivery.calls import Report, Request
from taskcard.delivery.kinds.base import AfterReplies, Handler, Later, Need
from taskcard.delivery.transport import Call
from taskcard.store import conversations, outbox, replies, requests
from taskcard.store.outbox import OutboxItem, State, Step
from taskcard.store.requests import Message, Posted
from taskcard.tasks.requests import Decision
from taskcard.text import drawn
from taskcard.views.components import Mention
from taskcard.views.requests import request_message

MOST_MENTIONS = 5


class Requests(Handler):
    noun = "A request"

    def plan(self, connection: Connection, item: OutboxItem, now: float) -> Need:
        task_list, request = self._task_list(connection, item), requests.get(connection, item.key)
        if task_list is None or request is None:
            return None
        posted, list_time = requests.posted(connection, request.id), self._context.lists.now()
        mentions = [
            Mention(user, drawn(conversations.known_name(connection, item.platform, user) or user))
            for user in answerers(task_list, request)[:MOST_MENTIONS]
        ]
        message = request_message(task_list, request, self._words, list_time, mentions)
        decision = request.decision_at(list_time)
        digest = _digest(decision)
        if posted.conversation != item.conversation:  # never posted, or left behind by a move
            if decision and not item.failures:  # else a post may have arrived, and looks open
                return None
            if replies.first(connection, item.platform, item.conversation):
                return AfterReplies()
            # A platform that knows the nonce answers with the first post, which showed no decision.
            post = partial(self._transport.send_message, item.conversation, message, request.id)
            return Request(Call.POST, post, _digest(None))
        if posted.message_id and digest != posted.shown:
            edit = partial(self._transport.edit_message, item.conversation, posted.message_id, message)
            return Request(Call.EDIT, edit, digest)
        return None if decision else Later(now + request.expires_at - list_time, is_owed=False)

    def record(self, connection: Connection, report: Report, now: float, *, is_late: bool) -> None:
        item, call = report.job.item, report.job.request
        if requests.get(connection, item.key) is None:
            if call.call is Call.POST and report.message_id:  # its list was removed meanwhile
                posted_late = Message(item.list_id, item.key, item.platform, item.conversation, report.message_id)
                requests.take_down(connection, [posted_late], now)
            return
        posted = requests.posted(connection, item.key)
        if call.call is Call.POST and report.error is None and posted.conversation != item.conversation:
            requests.set_posted(connection, item.key, Posted(item.conversation, report.message_id, call.digest))
            outbox.ask(connection, item.id, Step.SHOW, now)  # it may have been decided meanwhile
        elif call.call is Call.EDIT and report.error is None and not is_late:
            requests.set_posted(connection, item.key, posted._replace(shown=call.digest))

    def is_superseded(self, item: OutboxItem, asked: OutboxItem) -> bool:
        return False

    def succeeded(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        return True

    def refused(
        self, connection: Connection, item: OutboxItem, report: Report, now: float, *, asked_again: bool
    ) -> bool:
        """The card still leads to an open request, and a closed one's buttons only say that it is closed."""
        may_pass = isinstance(report.error, errors.NotAllowed)
        if may_pass and not (asked_again or item.heard):
            item.put(State.RESTING)
        return may_pass


def _digest(decision: Decision | None) -> str:
    """Of the decision alone: an edit for a changed name would be a call wasted."""
    return hashlib.blake2b(repr(decision).encode(), digest_size=12).hexdigest()
