"""Approvals and questions. `taskcard.tasks.requests.Request` says what the columns mean."""

from sqlalchemy import BigInteger
from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of


class RequestRow(Row, table=True):
    __tablename__ = "taskcard_requests"

    id: str = Field(primary_key=True)
    list_id: str = of_list(index=True)
    kind: str
    text: str
    tool: str | None
    options: str  # JSON, as is the next
    approvers: str
    may_grant: bool
    mark: int = Field(sa_type=BigInteger)
    task_id: int | None = Field(sa_type=BigInteger)
    task_subject: str
    created_at: float
    deadline: float
    expires_at: float
    decision: str | None  # JSON
    used: bool
    wakes_at: float | None = Field(index=True)  # while it is open: when a runner closes it, so that a turn can go on
    # Its message in the chat.
    conversation: str | None
    message_id: str | None
    shown: str | None


REQUESTS = table_of(RequestRow)
