"""Posted cards, the calls that are owed for them, and the budgets that those calls share."""

from sqlalchemy import Index
from sqlmodel import Field

from taskcard.store.tables.base import Row, table_of


class CardRow(Row, table=True):
    """`taskcard.store.cards.PostedCard` says what the columns mean."""

    __tablename__ = "taskcard_cards"
    __table_args__ = (
        Index("taskcard_cards_conversation", "conversation", "platform"),
        Index("taskcard_cards_refused", "pin_refusal_told"),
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


class OutboxRow(Row, table=True):
    """`taskcard.store.outbox.OutboxItem` says what the columns mean."""

    __tablename__ = "taskcard_errands"
    __table_args__ = (
        Index("taskcard_errands_due", "platform", "queue", "due_at"),
        Index("taskcard_errands_conversation", "platform", "conversation", "queue"),
    )

    list_id: str = Field(primary_key=True)
    name: str = Field(primary_key=True)
    platform: str
    conversation: str
    step: str
    nonce: str | None
    queue: str
    asked_at: float | None
    due_at: float
    not_before: float
    holder: str | None
    failures: int
    heard: bool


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


CARDS, OUTBOX, BUDGETS = table_of(CardRow), table_of(OutboxRow), table_of(BudgetRow)
