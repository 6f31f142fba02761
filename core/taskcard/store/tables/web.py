"""What the chats that taskcard hosts itself keep: transcripts, and the web chat's accounts."""

from sqlalchemy import BigInteger, Integer
from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of


class TranscriptRow(Row, table=True):
    """One message as people read it. What the model remembers is kept apart, and may be shorter."""

    __tablename__ = "taskcard_transcripts"
    __table_args__ = ({"sqlite_autoincrement": True},)  # a reader knows a message by its id, so none is used twice

    id: int | None = Field(default=None, primary_key=True, sa_type=BigInteger().with_variant(Integer, "sqlite"))
    list_id: str = of_list(index=True)
    author: str
    text: str
    sent_at: float


class AccountRow(Row, table=True):
    __tablename__ = "taskcard_accounts"

    user_id: str = Field(primary_key=True)
    name: str
    created_at: float


class SecretRow(Row, table=True):
    """The token of a sign-in link, or the cookie of a browser that used one. Only its hash is kept."""

    __tablename__ = "taskcard_account_secrets"

    digest: str = Field(primary_key=True)
    user_id: str = Field(foreign_key="taskcard_accounts.user_id", ondelete="CASCADE", index=True)
    kind: str
    expires_at: float


TRANSCRIPTS, ACCOUNTS, SECRETS = table_of(TranscriptRow), table_of(AccountRow), table_of(SecretRow)
