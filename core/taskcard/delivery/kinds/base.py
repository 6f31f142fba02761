"""What the worker asks of a kind of outbox item. Leases, budgets, 429s, parking and moves are the same for all."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Job, Report, Request
from taskcard.delivery.timing import MOST_SENDS, pause_after
from taskcard.delivery.transport import Call, Transport
from taskcard.errors import ListGone
from taskcard.i18n import Words
from taskcard.service.lists import ListService
from taskcard.store import outbox
from taskcard.store.outbox import OutboxItem, State
from taskcard.tasks.model import TaskList


@dataclass(frozen=True, slots=True)
class Context:
    lists: ListService
    transport: Transport
    words: Words
    pin: bool
    hosting: bool


@dataclass(frozen=True, slots=True)
class Later:
    """Look again at this moment. With `is_owed` false nothing is owed, and a change is shown at once."""

    moment: float
    is_owed: bool


@dataclass(frozen=True, slots=True)
class AfterReplies:
    """Look again once the conversation's earlier replies are out."""


# None once the item is done.
Need = Request | Later | AfterReplies | None


class Handler(ABC):
    """Each method runs in the worker's transaction, under the platform's lock. The worker saves the item.

    `succeeded`, `refused` and `unanswered` say whether the item goes on. Unless they change it, it is due at once.
    """

    noun: str  # for the log

    def __init__(self, context: Context) -> None:
        self._context, self._transport, self._words = context, context.transport, context.words

    @abstractmethod
    def plan(self, connection: Connection, item: OutboxItem, now: float) -> Need:
        """Decided from the latest state, and never from what was asked earlier."""

    def begin(self, connection: Connection, job: Job) -> None:  # noqa: B027
        """Store what a successor must know if this process dies during the call."""

    def record(self, connection: Connection, report: Report, now: float, *, is_late: bool) -> None:  # noqa: B027
        """Told of every outcome, first. A late one has lost its lease, or is told twice, and nothing else follows."""

    def is_superseded(self, item: OutboxItem, asked: OutboxItem) -> bool:
        """Whether something else was asked for during the call, so that its outcome says nothing about the item."""
        return (item.step, item.nonce) != (asked.step, asked.nonce)

    def succeeded(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        return False

    def refused(
        self, connection: Connection, item: OutboxItem, report: Report, now: float, *, asked_again: bool
    ) -> bool:
        return False

    def unanswered(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        """The call may have arrived. One that is safe to repeat is repeated for as long as the platform is away."""
        new_message = report.job.request.call is Call.POST
        item.due_at = item.not_before = now + pause_after(item.failures, new_message=new_message)
        if item.failures >= MOST_SENDS and (new_message or not isinstance(report.error, errors.Unavailable)):
            item.put(State.RESTING)
        return True

    def finish(self, connection: Connection, item: OutboxItem) -> None:
        outbox.finish(connection, item.id)

    def heard_from(self, connection: Connection, conversation: str, now: float) -> None:  # noqa: B027
        """An event came from there. Items that were resting or parked have been woken."""

    def sweep(self, connection: Connection, now: float) -> None:  # noqa: B027
        """Called about once a minute while the worker has work."""

    def _task_list(self, connection: Connection, item: OutboxItem) -> TaskList | None:
        try:
            return self._context.lists.load(connection, item.list_id)
        except ListGone:
            return None
