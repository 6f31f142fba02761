"""Short-lived rows through which processes agree, and which outlive a restart."""

from sqlmodel import Field

from taskcard.store.tables.base import Row, table_of


class UiStateRow(Row, table=True):
    """A confirmation, a filter or an open form. Its button carries only the key."""

    __tablename__ = "taskcard_prompts"

    key: str = Field(primary_key=True)
    platform: str
    user_id: str
    conversation: str
    payload: str  # JSON
    expires_at: float = Field(index=True)


class SeenEventRow(Row, table=True):
    """A platform's event that was handled, so that its retry is not."""

    __tablename__ = "taskcard_events"

    key: str = Field(primary_key=True)
    expires_at: float = Field(index=True)


class LeaseRow(Row, table=True):
    """A job that one process holds at a time. Every release must be able to read this table, so it never changes."""

    __tablename__ = "taskcard_leases"

    name: str = Field(primary_key=True)
    holder: str
    expires_at: float


UI_STATES, SEEN_EVENTS, LEASES = table_of(UiStateRow), table_of(SeenEventRow), table_of(LeaseRow)
