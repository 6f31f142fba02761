"""Posted cards."""

from sqlalchemy import BigInteger, Index
from sqlmodel import Field

from taskcard.store.tables.base import Row, table_of


class CardRow(Row, table=True):
    """Where a list's card is and what it shows. It outlives its list until the card is down."""

    __tablename__ = "taskcard_cards"
    __table_args__ = (Index("taskcard_cards_due", "platform", "due_at"),)

    list_id: str = Field(primary_key=True)
    platform: str
    conversation: str
    changes: int = Field(sa_type=BigInteger)  # grows whenever the card may have to change
    due_at: float | None  # None while the card is true
    alert: str | None
    message_id: str | None


CARDS = table_of(CardRow)
