"""What lets an outside agent in to a list."""

from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of


class TokenRow(Row, table=True):
    __tablename__ = "taskcard_tokens"

    digest: str = Field(primary_key=True)  # SHA-256; the token itself is never stored
    list_id: str = of_list(index=True)
    created_at: float
    expires_at: float


class HookedRunRow(Row, table=True):
    """The outside agent's session whose hooks reported a list's latest turn."""

    __tablename__ = "taskcard_hooked_runs"

    list_id: str = of_list(primary_key=True)
    session_id: str
    halted: bool  # a person stopped it, and it has had no new prompt since


TOKENS, HOOKED_RUNS = table_of(TokenRow), table_of(HookedRunRow)
