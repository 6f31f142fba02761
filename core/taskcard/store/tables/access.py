"""What lets an outside agent in to a list."""

from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of


class TokenRow(Row, table=True):
    __tablename__ = "taskcard_tokens"

    digest: str = Field(primary_key=True)  # SHA-256; the token itself is never stored
    list_id: str = of_list(index=True)
    created_at: float
    expires_at: float
    parent: str | None  # the digest of the token that started this run, without which it opens nothing


TOKENS = table_of(TokenRow)
