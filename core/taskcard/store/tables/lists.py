"""Lists and their tasks. `taskcard.tasks.model` says what the columns mean."""

from sqlalchemy import BigInteger, Index, UniqueConstraint, bindparam, or_, text
from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of

_ASSIGNED = text("assignee IS NOT NULL")


class ListRow(Row, table=True):
    __tablename__ = "taskcard_lists"
    # No index starts with the platform: SQLite takes that for a narrow search, and would walk all of its lists.
    __table_args__ = (
        UniqueConstraint("conversation", "platform", "user_id", "subagent", name="taskcard_lists_address"),
        Index("taskcard_lists_user", "user_id", "platform"),
        Index("taskcard_lists_root", "root_id"),
        Index("taskcard_lists_queued", "queued_at"),
        Index("taskcard_lists_leased", "driver", "lease_until"),
        Index("taskcard_lists_team", "team", "conversation"),
        Index("taskcard_lists_run_of", "run_of"),
        Index("taskcard_lists_run_until", "run_until"),
        Index("taskcard_lists_active", "active_at"),
    )

    id: str = Field(primary_key=True)
    platform: str
    user_id: str
    conversation: str
    # One to a line: a tab and the run's key, if any, and then the sub-agents' names. "" for the scope's own list.
    subagent: str
    root_id: str | None = of_list()
    # Drawn afresh whenever a task changes, so that a cached copy of the tasks can never be mistaken for current.
    tasks_stamp: int = Field(sa_type=BigInteger)
    revision: int = Field(sa_type=BigInteger)
    display_name: str | None
    shared: bool
    next_id: int = Field(sa_type=BigInteger)
    active_at: float
    text_bytes: int = Field(sa_type=BigInteger)
    turn_number: int
    finished_turn: int | None
    turn_holder: str | None
    lease_until: float | None
    stopping: bool
    queued_at: float | None
    queue_announced: bool
    waiting: bool
    admission: str | None
    unread: bool
    heard_at: float | None
    session_id: str | None
    halted: bool
    connected_until: float | None
    quiet_messages: int
    message_changed_tasks: bool
    is_direct: bool
    interventions: int = Field(sa_type=BigInteger)
    driver: str
    user_groups: str  # JSON, as are the rest
    notices: str
    tombstones: str
    announced: str
    awaited: str
    requests: str
    people: str
    heard_from: str
    called: str
    title: str | None
    team: bool
    closed: bool
    told_apart: bool
    log_position: int = Field(sa_type=BigInteger)
    run: str | None  # JSON
    run_of: str | None
    run_until: float | None


class TaskRow(Row, table=True):
    __tablename__ = "taskcard_tasks"
    __table_args__ = (Index("taskcard_tasks_assignee", "assignee", sqlite_where=_ASSIGNED, postgresql_where=_ASSIGNED),)

    list_id: str = of_list(primary_key=True)
    id: int = Field(primary_key=True, sa_type=BigInteger)
    subject: str
    description: str
    status: str
    active_form: str | None
    owner: str | None
    metadata_json: str
    blocked_by: str  # ids, separated by commas
    held_by: str | None
    started_at: float | None
    completed_at: float | None
    duration: float | None
    completed_by: str | None
    sign_off: bool
    failure: str | None
    skipped: bool
    granted: str  # JSON
    assignee: str | None
    taken: bool


class LogRow(Row, table=True):
    __tablename__ = "taskcard_log"
    __table_args__ = ({"sqlite_with_rowid": False},)

    list_id: str = of_list(primary_key=True)
    position: int = Field(primary_key=True, sa_type=BigInteger)
    record: str  # JSON


class UndoRow(Row, table=True):
    """The way back from a person's last change. It may hold private fields, so it goes when it expires."""

    __tablename__ = "taskcard_undo"

    list_id: str = of_list(primary_key=True)
    user_id: str = Field(primary_key=True)
    expires_at: float = Field(index=True)
    undo: str  # JSON


class AliasRow(Row, table=True):
    """The old key of a conversation that moved."""

    __tablename__ = "taskcard_aliases"
    __table_args__ = (Index("taskcard_aliases_new", "new_key", "platform", "old_key"),)

    platform: str = Field(primary_key=True)
    old_key: str = Field(primary_key=True)
    new_key: str


LISTS, TASKS, ALIASES = table_of(ListRow), table_of(TaskRow), table_of(AliasRow)
LOG, UNDO = table_of(LogRow), table_of(UndoRow)
# The opposite of `TaskList.in_turn`. A statement that uses it is given `now`.
NOT_IN_TURN = or_(LISTS.c.lease_until.is_(None), LISTS.c.lease_until <= bindparam("now"))
