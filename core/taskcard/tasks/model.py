"""A list and its tasks, as values. Times are seconds since the epoch."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from taskcard.tasks.identity import Scope
from taskcard.tasks.records import Notice, Record
from taskcard.text import utf8_bytes


class Status(StrEnum):
    PENDING = "pending"
    IN_PROGRESS = "in_progress"
    COMPLETED = "completed"


class Driver(StrEnum):
    """What drives a list. The last three are outside agents."""

    NOBODY = "nobody"
    HOSTED = "hosted"
    EMBEDDED = "embedded"  # a program that reports its turns through the Python API
    HOOKED = "hooked"  # an MCP agent whose hooks report its turns and can stop it
    UNHOOKED = "unhooked"  # an MCP agent or a remote script, of which only the tool calls are seen

    @property
    def is_hosted(self) -> bool:
        return self is Driver.HOSTED

    @property
    def is_outside(self) -> bool:
        return self not in (Driver.NOBODY, Driver.HOSTED)

    @property
    def uses_token(self) -> bool:
        return self in (Driver.HOOKED, Driver.UNHOOKED)

    @property
    def reports_turns(self) -> bool:
        return self not in (Driver.NOBODY, Driver.UNHOOKED)

    @property
    def can_stop(self) -> bool:
        return self in (Driver.HOSTED, Driver.HOOKED)


class Phase(StrEnum):
    IDLE = "idle"
    QUEUED = "queued"  # for a place among the hosted agent's turns
    RUNNING = "running"
    STOPPING = "stopping"
    LAPSED = "lapsed"  # its lease ran out, and nobody has closed it yet


class TurnState(NamedTuple):
    """Where a list's turn stands. Only `turn_state` changes it."""

    driver: Driver = Driver.NOBODY
    holder: str | None = None  # the one hosted run that may act
    lease_until: float | None = None
    stopping: bool = False
    queued_at: float | None = None  # since when a message has waited for the hosted agent
    queue_announced: bool = False
    unread: bool = False  # the last turn left messages that its model never saw
    heard_at: float | None = None  # of an outside agent
    session_id: str | None = None  # the outside agent's session whose hooks reported the latest turn
    halted: bool = False  # a person stopped that session, and it has had no new prompt since

    def phase(self, now: float) -> Phase:
        if self.lease_until is None:
            return Phase.IDLE if self.queued_at is None else Phase.QUEUED
        if self.lease_until <= now:
            return Phase.LAPSED
        return Phase.STOPPING if self.stopping else Phase.RUNNING

    def is_live(self, now: float) -> bool:
        return self.lease_until is not None and self.lease_until > now

    def runs_here(self, now: float) -> bool:
        return self.driver.is_hosted and self.is_live(now)

    def can_stop(self, now: float) -> bool:
        return self.driver.can_stop if self.is_live(now) else self.queued_at is not None


class Alert(StrEnum):
    """A line in the chat that mentions the list's user."""

    WAITING = "waiting"
    FINISHED = "finished"


class Task(NamedTuple):
    id: int
    subject: str
    description: str
    status: Status = Status.PENDING
    active_form: str | None = None
    owner: str | None = None
    metadata: str = "{}"  # JSON text, so that no caller can change a stored value in place
    blocked_by: tuple[int, ...] = ()
    held_by: str | None = None
    started_at: float | None = None
    completed_at: float | None = None
    duration: float | None = None
    completed_by: str | None = None  # a person's name

    @property
    def text_bytes(self) -> int:
        return sum(
            map(utf8_bytes, filter(None, (self.subject, self.description, self.active_form, self.owner, self.metadata)))
        )

    @property
    def is_open(self) -> bool:
        return self.status is not Status.COMPLETED


class Tombstone(NamedTuple):
    """A run of ids that one person deleted."""

    first: int
    last: int
    deleted_by: str


_NO_TURN = TurnState()


@dataclass(slots=True)
class TaskList:
    """One list. Each transaction works on a copy of its own, which a refusal throws away."""

    id: str
    scope: Scope
    subagent: tuple[str, ...] = ()
    root_id: str | None = None
    revision: int = 0
    display_name: str | None = None
    groups: tuple[str, ...] = ()  # the user's last known servers, roles and channels, for the allow list
    shared: bool = False
    next_id: int = 1
    active_at: float = 0.0
    text_bytes: int = 0  # of all its tasks
    turn_number: int = 0
    finished_turn: int | None = None
    turn: TurnState = _NO_TURN
    connected_until: float | None = None
    quiet_messages: int = 0
    message_changed_tasks: bool = False
    waiting_announced: bool = False
    notices: tuple[Notice, ...] = ()
    tombstones: tuple[Tombstone, ...] = ()
    tasks: dict[int, Task] = field(default_factory=dict)  # in the order of their ids

    # What this transaction did, for the store to act on.
    touched: set[int] = field(default_factory=set)
    records: list[Record] = field(default_factory=list)
    alert: Alert | None = None

    @property
    def user_name(self) -> str:
        return self.display_name or self.scope.user

    @property
    def has_open_work(self) -> bool:
        # Open work gathers at the end of a list.
        return any(task.status is not Status.COMPLETED for task in reversed(self.tasks.values()))

    @property
    def driver(self) -> Driver:
        return self.turn.driver

    def in_turn(self, now: float) -> bool:
        return self.turn.is_live(now)

    def is_connected(self, now: float) -> bool:
        """Whether a token that has not expired opens this list."""
        return self.connected_until is not None and self.connected_until > now

    def with_status(self, status: Status) -> list[Task]:
        return [task for task in self.tasks.values() if task.status is status]

    def by_urgency(self) -> list[Task]:
        """Running work, then other open work, then what is done."""
        return [
            t for status in (Status.IN_PROGRESS, Status.PENDING, Status.COMPLETED) for t in self.with_status(status)
        ]

    def put(self, task: Task) -> None:
        if (old := self.tasks.get(task.id)) != task:
            self.text_bytes += task.text_bytes - (old.text_bytes if old else 0)
            self.tasks[task.id] = task
            self.touched.add(task.id)

    def drop(self, ids: Iterable[int]) -> None:
        """Remove tasks together with their edges."""
        gone = set(ids)
        if not gone:
            return
        for task_id in gone:
            self.text_bytes -= self.tasks.pop(task_id).text_bytes
        self.touched |= gone
        for task in [task for task in self.tasks.values() if not gone.isdisjoint(task.blocked_by)]:
            self.put(task._replace(blocked_by=tuple(b for b in task.blocked_by if b not in gone)))
