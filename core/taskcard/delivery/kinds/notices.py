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
from taskcard.tasks import graph, people
from taskcard.tasks.model import Alert, TaskList
from taskcard.text import drawn
from taskcard.views.card import task_actions
from taskcard.views.components import Button, Mention, TextMessage
from taskcard.views.overview import ready_text
from taskcard.views.status import waiting_text

_TASKS_WITH_BUTTONS = 2


class _Notices(Handler):
    def plan(self, connection: Connection, item: OutboxItem, now: float) -> Need:
        task_list = self._task_list(connection, item)
        message = self._message(task_list, item) if task_list else None
        if not (message and item.nonce):
            return None
        if replies.first(connection, item.platform, item.conversation):
            return AfterReplies()
        return Request(Call.POST, partial(self._transport.send_message, item.conversation, message, item.nonce))

    def unanswered(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        return item.failures < MOST_SENDS and super().unanswered(connection, item, report, now)

    @abstractmethod
    def _message(self, task_list: TaskList, item: OutboxItem) -> TextMessage | None: ...


class Alerts(_Notices):
    noun = "A mention"

    def _message(self, task_list: TaskList, item: OutboxItem) -> TextMessage | None:
        words, step, now = self._words, item.step, self._context.lists.now()
        buttons: tuple[Button, ...] = ()
        if task_list.closed or (task_list.run and not task_list.run.is_live):
            return None
        if step == Alert.ASSIGNED:
            return self._call_assignee(task_list, item.key)
        if step == Alert.WAITING:
            if (text := waiting_text(task_list, words, now, with_requests=False, to_user=True)) is None:
                return None
            # The card may be far up the chat by now, and the way on should be one tap from the mention.
            waiting = graph.waiting_for_user(task_list)[:_TASKS_WITH_BUTTONS]
            buttons = tuple(button for task in waiting for button in task_actions(task_list, task, words))
        elif step == Alert.FINISHED and task_list.tasks and not task_list.has_open_work:
            count = len(task_list.tasks)
            text = words.plural(
                "The agent has finished: {n} task done.", "The agent has finished: {n} tasks done.", count
            )
        else:
            return None
        return TextMessage(text, (Mention(task_list.scope.user, drawn(task_list.user_name)),), buttons=buttons)

    def _call_assignee(self, task_list: TaskList, user: str) -> TextMessage | None:
        if not (ready := people.ready_for(task_list, user)):
            return None
        buttons = tuple(task_actions(task_list, task, self._words)[0] for task in ready[:_TASKS_WITH_BUTTONS])
        mention = Mention(user, drawn(ready[0].owner or user))
        return TextMessage(ready_text(task_list, user, self._words), (mention,), buttons=buttons)


class PinRefusals(_Notices):
    noun = "A notice"

    def _message(self, task_list: TaskList, item: OutboxItem) -> TextMessage:
        return TextMessage(
            self._words.say(
                "I cannot pin the task card here, so it stays unpinned. It works all the same. "
                "To have it pinned, allow me to pin messages, or make room among the pins."
            )
        )
