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
    context: str  # what came with it, framed for the model
    teammate: str | None  # who wrote it, unless the list's user did
    tries: int  # how many turns were handed it


class ChatRow(Row, table=True):
    """A list's conversation with the agent."""

    __tablename__ = "taskcard_chats"

    list_id: str = of_list(primary_key=True)
    delegations: int = Field(sa_type=BigInteger)
    read_until: str | None  # the id of the message up to which the agent has read the thread
    no_access_told: bool  # that the bot may not read the thread


class HistoryRow(Row, table=True):
    __tablename__ = "taskcard_histories"

    list_id: str = of_list(primary_key=True)
    history: str
    suspended: str | None  # what the agent needs to go on with a turn that waits for answers
    unsaid: str  # what the model wrote for people beside its tool calls, until that is in the outbox


class FileRow(Row, table=True):
    __tablename__ = "taskcard_files"

    id: str = Field(primary_key=True)
    list_id: str = of_list(index=True)
    message: int = Field(sa_type=BigInteger)
    place: int  # within its message
    name: str
    kind: str
    media_type: str
    size: int
    created_at: float = Field(index=True)
    data: bytes


class AllowanceRow(Row, table=True):
    """The turns that a user with a cap took today. It hangs on no list, or deleting a conversation would reset it."""

    __tablename__ = "taskcard_allowances"

    platform: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)
    day: int = Field(primary_key=True)  # since the epoch, in UTC
    turns: int


INBOX, CHATS, HISTORIES = table_of(InboxRow), table_of(ChatRow), table_of(HistoryRow)
ALLOWANCES, FILES = table_of(AllowanceRow), table_of(FileRow)
