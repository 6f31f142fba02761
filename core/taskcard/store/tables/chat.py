"""What the hosted agent keeps."""

from sqlalchemy import BigInteger, Index
from sqlmodel import Field

from taskcard.store.tables.base import Row, of_list, table_of


class InboxRow(Row, table=True):
    """A message to the agent, or a press of Continue, until it is part of the history."""

    __tablename__ = "taskcard_inbox"

    list_id: str = of_list(primary_key=True)
    number: int = Field(primary_key=True)
    text: str | None
    admission: str
    message_id: str | None
    sent_at: float
    taken: bool  # a turn has it, or had it and was cut off
    after_stop: bool  # it came while a turn was stopping, so that Stop does not drop it


class ChatRow(Row, table=True):
    """A list's conversation with the agent."""

    __tablename__ = "taskcard_chats"
    __table_args__ = (Index("taskcard_chats_running", "running"),)

    list_id: str = of_list(primary_key=True)
    running: bool  # a turn has begun and not ended, though its process may be dead
    delegations: int = Field(sa_type=BigInteger)


class HistoryRow(Row, table=True):
    __tablename__ = "taskcard_histories"

    list_id: str = of_list(primary_key=True)
    history: str


class AllowanceRow(Row, table=True):
    """The turns that a user with a cap took today. It hangs on no list, or deleting a conversation would reset it."""

    __tablename__ = "taskcard_allowances"

    platform: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)
    day: int = Field(primary_key=True)  # since the epoch, in UTC
    turns: int


INBOX, CHATS, HISTORIES = table_of(InboxRow), table_of(ChatRow), table_of(HistoryRow)
ALLOWANCES = table_of(AllowanceRow)
