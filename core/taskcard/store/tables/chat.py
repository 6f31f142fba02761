"""What the hosted agent keeps."""

from sqlalchemy import BigInteger
from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of


class InboxRow(Row, table=True):
    """A message to the agent, or a press of Continue, until the model has answered it."""

    __tablename__ = "taskcard_inbox"

    list_id: str = of_list(primary_key=True)
    number: int = Field(primary_key=True)
    text: str | None
    admission: str
    message_id: str | None
    sent_at: float
    tries: int  # how many turns were handed it


class ChatRow(Row, table=True):
    """A list's conversation with the agent."""

    __tablename__ = "taskcard_chats"

    list_id: str = of_list(primary_key=True)
    delegations: int = Field(sa_type=BigInteger)


class HistoryRow(Row, table=True):
    __tablename__ = "taskcard_histories"

    list_id: str = of_list(primary_key=True)
    history: str
    suspended: str | None  # what the agent needs to go on with a turn that waits for answers


class AllowanceRow(Row, table=True):
    """The turns that a user with a cap took today. It hangs on no list, or deleting a conversation would reset it."""

    __tablename__ = "taskcard_allowances"

    platform: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)
    day: int = Field(primary_key=True)  # since the epoch, in UTC
    turns: int


INBOX, CHATS, HISTORIES = table_of(InboxRow), table_of(ChatRow), table_of(HistoryRow)
ALLOWANCES = table_of(AllowanceRow)
