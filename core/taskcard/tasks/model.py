"""A list and its tasks, as values. Times are seconds since the epoch."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple

from taskcard.tasks.identity import Scope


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

    @property
    def is_open(self) -> bool:
        return self.status is not Status.COMPLETED


class Notice(NamedTuple):
    """Something that a person did or wrote, and that the agent has not seen."""

    kind: Literal["change", "message", "overflow"]
    text: str
    weight: int = 1  # how many changes it stands for
    handed: bool = False  # it rides on a model request that has no answer yet


class Tombstone(NamedTuple):
    """A run of ids that one person deleted."""

    first: int
    last: int
    deleted_by: str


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
    turn: int = 0
    finished_turn: int | None = None
    driver: Driver = Driver.NOBODY
    turn_holder: str | None = None
    lease_until: float | None = None
    stopping: bool = False
    heard_at: float | None = None
    connected_until: float | None = None
    quiet_messages: int = 0
    message_changed_tasks: bool = False
    waiting_announced: bool = False
    notices: tuple[Notice, ...] = ()
    tombstones: tuple[Tombstone, ...] = ()
    tasks: dict[int, Task] = field(default_factory=dict)  # in the order of their ids

    # What this transaction did, for the store to act on.
    touched: set[int] = field(default_factory=set)
    alert: Alert | None = None

    @property
    def user_name(self) -> str:
        return self.display_name or self.scope.user

    @property
    def has_open_work(self) -> bool:
        # Open work gathers at the end of a list.
        return any(task.status is not Status.COMPLETED for task in reversed(self.tasks.values()))

    def in_turn(self, now: float) -> bool:
        return self.lease_until is not None and self.lease_until > now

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
        if self.tasks.get(task.id) != task:
            self.tasks[task.id] = task
            self.touched.add(task.id)

    def drop(self, ids: Iterable[int]) -> None:
        """Remove tasks together with their edges."""
        gone = set(ids)
        if not gone:
            return
        for task_id in gone:
            del self.tasks[task_id]
        self.touched |= gone
        for task in [task for task in self.tasks.values() if not gone.isdisjoint(task.blocked_by)]:
            self.put(task._replace(blocked_by=tuple(b for b in task.blocked_by if b not in gone)))
