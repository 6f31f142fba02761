"""A list and its tasks, as values. Times are seconds since the epoch."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.records import Diff, Kind, Notice, Record
from taskcard.tasks.requests import Decision, OpenRequest
from taskcard.tasks.runs import Run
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


class Phase(StrEnum):
    IDLE = "idle"
    QUEUED = "queued"  # for a place among the hosted agent's turns
    RUNNING = "running"
    WAITING = "waiting"  # for a person's answer to a request, in no process
    STOPPING = "stopping"
    LAPSED = "lapsed"  # its lease ran out, and nobody has closed it yet


class TurnState(NamedTuple):
    """Where a list's turn stands. Only `turn_state` changes it."""

    driver: Driver = Driver.NOBODY
    holder: str | None = None  # the one run that renews the lease on a timer, and watches for Stop
    lease_until: float | None = None
    stopping: bool = False
    queued_at: float | None = None  # since when a message has waited for the hosted agent
    queue_announced: bool = False
    waiting: bool = False  # the hosted turn is stored, and goes on once its requests are closed
    admission: str | None = None  # of the user in the latest hosted turn, for one that starts without a message
    unread: bool = False  # the last turn left messages that its model never saw
    heard_at: float | None = None  # of an outside agent
    session_id: str | None = None  # the outside agent's session whose hooks reported the latest turn
    halted: bool = False  # as the first format stored it for that session; `hook_sessions` starts from it

    def phase(self, now: float) -> Phase:
        if self.lease_until is None:
            return Phase.QUEUED if self.queued_at is not None else Phase.WAITING if self.waiting else Phase.IDLE
        if self.lease_until <= now:
            return Phase.LAPSED
        return Phase.STOPPING if self.stopping else Phase.RUNNING

    @property
    def is_pending(self) -> bool:
        """Whether the hosted agent has a turn to begin or to go on with."""
        return self.queued_at is not None or self.waiting

    def is_live(self, now: float) -> bool:
        return self.lease_until is not None and self.lease_until > now

    def runs_here(self, now: float) -> bool:
        return self.driver.is_hosted and self.is_live(now)

    @property
    def is_watched(self) -> bool:
        """Whether a process watches the turn: the hosted agent's, or a program's that has asked for Stop."""
        return self.driver.is_hosted or self.holder is not None

    @property
    def hears_stop(self) -> bool:
        return self.is_watched or self.driver is Driver.HOOKED

    def can_stop(self, now: float) -> bool:
        return self.hears_stop if self.is_live(now) else self.is_pending


class Alert(StrEnum):
    """A line in the chat that mentions the list's user, or for ASSIGNED the person whose task is ready."""

    WAITING = "waiting"
    FINISHED = "finished"
    ASSIGNED = "assigned"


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
    sign_off: bool = False  # the agent has put it on hold, for a person to approve
    failure: str | None = None
    skipped: bool = False
    granted: tuple[str, ...] = ()  # what runs unasked until this run of the task ends; see `grant_of`
    assignee: str | None = None  # the user whom `owner` names, if the task is a person's
    taken: bool = False  # a person made it so, and the agent cannot take it back

    @property
    def is_held(self) -> bool:
        return self.held_by is not None or self.sign_off

    @property
    def is_assigned(self) -> bool:
        return self.assignee is not None and self.is_open

    @property
    def is_off_limits(self) -> bool:
        """Whether a person's word keeps the agent from touching it at all."""
        return self.is_held or (self.taken and self.is_open)

    @property
    def needs_person(self) -> bool:
        return self.is_held or self.failure is not None or self.is_assigned

    @property
    def texts(self) -> tuple[str | None, ...]:
        return self.subject, self.description, self.active_form, self.owner, self.metadata

    @property
    def text_bytes(self) -> int:
        return sum(map(utf8_bytes, filter(None, self.texts)))

    @property
    def is_open(self) -> bool:
        return self.status is not Status.COMPLETED


class Tombstone(NamedTuple):
    """A run of ids that one person deleted."""

    first: int
    last: int
    deleted_by: str


class Member(NamedTuple):
    """Someone who has written or pressed on a list, or who keeps out of it."""

    user: str
    name: str
    handle: str = ""
    admission: str | None = None
    groups: tuple[str, ...] = ()
    seen_at: float = 0.0  # in the list's conversation
    wrote: bool = False  # to its agent
    apart: bool = False  # they work on their own list, although this is the team's


_NO_TURN = TurnState()


@dataclass(slots=True)
class TaskList:
    """One list. Each transaction works on a copy of its own, which a refusal throws away."""

    id: str
    scope: Scope
    subagent: tuple[str, ...] = ()
    root_id: str | None = None
    run_key: str = ""  # of its address
    run: Run | None = None
    run_of: str | None = None  # the list whose token started it
    run_until: float | None = None  # when a live run counts as lost, unless it reports
    revision: int = 0
    display_name: str | None = None
    groups: tuple[str, ...] = ()  # the user's last known servers, roles and channels, for the allow list
    title: str | None = None
    shared: bool = False
    team: bool = False
    closed: bool = False  # its card stays down until its user acts
    people: tuple[Member, ...] = ()
    heard_from: tuple[str, ...] = ()  # the teammates whose words the agent may be acting on
    told_apart: bool = False  # its user knows that another's agent here does not hear them
    called: tuple[tuple[int, str], ...] = ()  # open tasks, each with an assignee who knows that it is ready
    log_position: int = 0  # where the next record goes
    next_id: int = 1
    active_at: float = 0.0
    text_bytes: int = 0  # of all its tasks
    turn_number: int = 0
    finished_turn: int | None = None
    turn: TurnState = _NO_TURN
    connected_until: float | None = None
    quiet_messages: int = 0
    message_changed_tasks: bool = False
    announced: tuple[int, ...] = ()  # the tasks that wait for the user, and that they were called for
    awaited: tuple[int, ...] = ()  # those that the hosted agent ended its last turn waiting for
    interventions: int = 0  # how often a person has overtaken whatever the agent had decided
    requests: tuple[OpenRequest, ...] = ()
    is_direct: bool = False  # nobody but its user can read the conversation
    notices: tuple[Notice, ...] = ()
    tombstones: tuple[Tombstone, ...] = ()
    tasks: dict[int, Task] = field(default_factory=dict)  # in the order of their ids

    # What this transaction did, for the store to act on.
    touched: set[int] = field(default_factory=set)
    records: list[Record] = field(default_factory=list)
    decisions: dict[str, Decision] = field(default_factory=dict)  # by request
    alert: Alert | None = None
    to_call: tuple[str, ...] = ()  # assignees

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

    @property
    def shows_card(self) -> bool:
        return not self.closed and (self.has_open_work or self.run is not None)

    @property
    def address(self) -> Address:
        return Address(self.scope, self.subagent, self.root_id or self.id, self.run_key)

    def running(self) -> list[Task]:
        """What is in progress, and is not a person's."""
        return [task for task in self.with_status(Status.IN_PROGRESS) if task.assignee is None]

    def running_task(self) -> Task | None:
        """Of several, the one that was started last."""
        return max(self.running(), key=lambda task: (task.started_at or 0, task.id), default=None)

    def open_requests(self, now: float) -> list[OpenRequest]:
        return [request for request in self.requests if request.expires_at > now]

    def close_requests(self, closing: Iterable[OpenRequest], decision: Decision) -> None:
        self.decisions |= {request.id: decision for request in closing}
        self.requests = tuple(request for request in self.requests if request.id not in self.decisions)

    def by_urgency(self) -> list[Task]:
        """Running work, then what waits for a person, then other open work, then what is done."""
        pending = sorted(self.with_status(Status.PENDING), key=lambda task: not task.needs_person)
        return [*self.with_status(Status.IN_PROGRESS), *pending, *self.with_status(Status.COMPLETED)]

    def put(self, task: Task) -> None:
        if (old := self.tasks.get(task.id)) != task:
            if old is None or old.texts != task.texts:
                self.text_bytes += task.text_bytes - (old.text_bytes if old else 0)
            self.tasks[task.id] = task
            self.touched.add(task.id)

    def log_tasks(self, kind: Kind, tasks: Iterable[Task], now: float) -> None:
        """For what happens to tasks by itself."""
        if diffs := tuple(Diff(task.id, task.subject, {}, {}) for task in tasks):
            self.records.append(Record.by(None, kind, now, diffs))

    def age_out(self, tasks: Iterable[Task], now: float) -> None:
        gone = list(tasks)
        self.log_tasks(Kind.CLEARED, gone, now)
        self.drop(task.id for task in gone)

    def drop(self, ids: Iterable[int]) -> None:
        """Remove tasks together with their edges."""
        gone = set(ids)
        if not gone:
            return
        for task_id in gone:
            self.text_bytes -= self.tasks.pop(task_id).text_bytes
        self.touched |= gone
        self.title = self.title if self.tasks else self.run.title if self.run else None
        for task in [task for task in self.tasks.values() if not gone.isdisjoint(task.blocked_by)]:
            self.put(task._replace(blocked_by=tuple(b for b in task.blocked_by if b not in gone)))
