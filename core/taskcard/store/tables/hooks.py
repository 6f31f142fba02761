"""The sessions of outside agents. `taskcard.store.hook_sessions.Session` says what the columns mean."""

from sqlalchemy import BigInteger
from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of


class HookSessionRow(Row, table=True):
    __tablename__ = "taskcard_hook_sessions"

    list_id: str = of_list(primary_key=True)
    session_id: str = Field(primary_key=True)
    subagent: str = Field(primary_key=True)
    activity: str
    seen_at: float
    halted: bool
    interrupted_at: float | None
    mark: int = Field(sa_type=BigInteger)
    told: int = Field(sa_type=BigInteger)
    told_at: float | None
    carries: bool
    backlog: str  # JSON, as is the next
    prompts: str
    listener: str | None
    woken_at: float | None


HOOK_SESSIONS = table_of(HookSessionRow)
