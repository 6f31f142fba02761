"""What each message offers on a platform that has no buttons."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.create_table(
        "taskcard_labels",
        *(sa.Column(name, sa.String(), primary_key=True) for name in ("platform", "message_id")),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("conversation", "list_id", "state")),
        sa.Column("is_screen", sa.Boolean(), nullable=False),
        sa.Column("posted_at", sa.Float(), nullable=False),
        sa.Column("behind_since", sa.Float()),
    )
    op.create_index("taskcard_labels_in_chat", "taskcard_labels", ["platform", "conversation", "posted_at"])
    op.create_index("taskcard_labels_behind", "taskcard_labels", ["platform", "behind_since"])
    op.create_index("taskcard_labels_of_list", "taskcard_labels", ["list_id"])
