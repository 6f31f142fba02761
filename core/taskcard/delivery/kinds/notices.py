"""One line about a list, worded when it is sent and dropped if it is no longer true."""

from abc import abstractmethod
from functools import partial

from sqlalchemy import Connection

from taskcard.delivery.calls import Report, Request
from taskcard.delivery.kinds.base import AfterReplies, Handler, Need
from taskcard.delivery.timing import MOST_SENDS
from taskcard.delivery.transport import Call
from taskcard.store import replies
from taskcard.store.outbox import OutboxItem
from taskcard.tasks.model import Alert, TaskList
from taskcard.text import drawn
from taskcard.views.components import Mention, TextMessage
from taskcard.views.status import waiting_text


class _Notices(Handler):
    def plan(self, connection: Connection, item: OutboxItem, now: float) -> Need:
        task_list = self._task_list(connection, item)
        message = self._message(task_list, item.step) if task_list else None
        if not (message and item.nonce):
            return None
        if replies.first(connection, item.platform, item.conversation):
            return AfterReplies()
        return Request(Call.POST, partial(self._transport.send_message, item.conversation, message, item.nonce))

    def unanswered(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        return item.failures < MOST_SENDS and super().unanswered(connection, item, report, now)

    @abstractmethod
    def _message(self, task_list: TaskList, step: str) -> TextMessage | None: ...


class Alerts(_Notices):
    noun = "A mention"

    def _message(self, task_list: TaskList, step: str) -> TextMessage | None:
        words = self._words
        if step == Alert.WAITING:
            if (text := waiting_text(task_list, words, self._context.lists.now(), with_requests=False)) is None:
                return None
        elif step == Alert.FINISHED and task_list.tasks and not task_list.has_open_work:
            count = len(task_list.tasks)
            text = words.plural(
                "The agent has finished: {n} task done.", "The agent has finished: {n} tasks done.", count
            )
        else:
            return None
        return TextMessage(text, (Mention(task_list.scope.user, drawn(task_list.user_name)),))


class PinRefusals(_Notices):
    noun = "A notice"

    def _message(self, task_list: TaskList, step: str) -> TextMessage:
        return TextMessage(
            self._words.say(
                "I cannot pin the task card here, so it stays unpinned. It works all the same. "
                "To have it pinned, allow me to pin messages, or make room among the pins."
            )
        )
