"""What stands in for buttons. `taskcard.store.labels.Offer` says what the columns mean."""

from sqlalchemy import Index
from sqlmodel import Field

from taskcard.store.tables.base import Row, table_of


class LabelsRow(Row, table=True):
    __tablename__ = "taskcard_labels"
    __table_args__ = (
        Index("taskcard_labels_in_chat", "platform", "conversation", "posted_at"),
        Index("taskcard_labels_behind", "platform", "behind_since"),
        Index("taskcard_labels_of_list", "list_id"),
    )

    platform: str = Field(primary_key=True)
    message_id: str = Field(primary_key=True)
    conversation: str
    list_id: str  # no foreign key: a message may be sent while its list is being removed
    state: str  # JSON
    is_screen: bool
    posted_at: float
    behind_since: float | None  # set while its reactions differ from its labels


LABELS = table_of(LabelsRow)
