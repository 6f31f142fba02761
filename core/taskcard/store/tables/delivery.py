"""Posted cards, replies that wait, the calls that are owed for them, and the budgets that those calls share."""

from sqlalchemy import BigInteger, Column, Index, Integer
from sqlmodel import Field

from taskcard.store.tables.base import Row, table_of


class CardRow(Row, table=True):
    """`taskcard.store.cards.PostedCard` says what the columns mean."""

    __tablename__ = "taskcard_cards"
    __table_args__ = (
        Index("taskcard_cards_conversation", "conversation", "platform"),
        Index("taskcard_cards_refused", "pin_refusal_told"),
        Index("taskcard_cards_pinned", "platform", "pinned", "sent_at"),
    )

    list_id: str = Field(primary_key=True)
    platform: str
    conversation: str
    message_id: str | None
    nonce: str | None
    shown: str | None
    rejected: str | None
    sent_at: float
    pinned: bool
    pin_refusal_told: bool
    repost: bool
    holder: str | None


class OutboxRow(Row, table=True):
    """`taskcard.store.outbox.OutboxItem` says what the columns mean."""

    __tablename__ = "taskcard_outbox"
    __table_args__ = (
        Index("taskcard_outbox_due", "platform", "state", "budget", "urgent", "due_at"),
        Index("taskcard_outbox_conversation", "platform", "conversation", "state"),
    )

    list_id: str = Field(primary_key=True)
    kind: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    platform: str
    conversation: str
    step: str
    nonce: str | None
    urgent: bool
    state: str
    budget: str
    asked_at: float | None
    due_at: float
    not_before: float
    written_at: float
    holder: str | None
    failures: int
    heard: bool


class ReplyRow(Row, table=True):
    """An answer or a message that is not yet wholly sent. It outlives its list."""

    __tablename__ = "taskcard_replies"
    __table_args__ = (
        Index("taskcard_replies_conversation", "platform", "conversation", "id"),
        Index("taskcard_replies_user", "platform", "user_id"),
        {"sqlite_autoincrement": True},  # an id is never used again
    )

    id: int = Field(sa_column=Column(BigInteger().with_variant(Integer(), "sqlite"), primary_key=True))
    platform: str
    conversation: str
    user_id: str
    list_id: str  # or ""
    reply_to: str | None
    content: str  # JSON


class BudgetRow(Row, table=True):
    """`taskcard.store.budgets.Usage` says what the columns mean."""

    __tablename__ = "taskcard_budgets"
    __table_args__ = (Index("taskcard_budgets_open", "platform", "opens_at"),)

    platform: str = Field(primary_key=True)
    key: str = Field(primary_key=True)
    answered: str  # JSON, as is the next
    unanswered: str
    paced_until: float
    paused_until: float
    wanted_until: float
    opens_at: float | None
    expires_at: float
    written_at: float


CARDS, OUTBOX, BUDGETS = table_of(CardRow), table_of(OutboxRow), table_of(BudgetRow)
REPLIES = table_of(ReplyRow)
