"""A typed outbox, stored replies, and the clock's reading beside every stored wait."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "taskcard_outbox",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("nonce", sa.String(), nullable=True),
        sa.Column("urgent", sa.Boolean(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("budget", sa.String(), nullable=False),
        sa.Column("asked_at", sa.Float(), nullable=True),
        sa.Column("due_at", sa.Float(), nullable=False),
        sa.Column("not_before", sa.Float(), nullable=False),
        sa.Column("written_at", sa.Float(), nullable=False),
        sa.Column("holder", sa.String(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("heard", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("list_id", "kind", "key"),
    )
    op.create_index("taskcard_outbox_due", "taskcard_outbox", ["platform", "state", "budget", "urgent", "due_at"])
    op.create_index("taskcard_outbox_conversation", "taskcard_outbox", ["platform", "conversation", "state"])
    # A name was a kind, or "message:" and an id. A queue was one of three states, or a budget's key.
    op.execute(
        """
        INSERT INTO taskcard_outbox
        SELECT list_id,
            CASE WHEN substr(name, 1, 8) = 'message:' THEN 'card_message' ELSE name END,
            CASE WHEN substr(name, 1, 8) = 'message:' THEN substr(name, 9) ELSE '' END,
            platform, conversation, step, nonce, FALSE,
            CASE queue WHEN '' THEN 'ready' WHEN ' resting' THEN 'resting' WHEN ' parked' THEN 'parked'
                ELSE 'queued' END,
            CASE WHEN queue IN (' resting', ' parked') THEN '' ELSE queue END,
            asked_at, due_at, not_before, coalesce(asked_at, 0), holder, failures, heard
        FROM taskcard_errands
        """
    )
    op.drop_table("taskcard_errands")

    op.add_column("taskcard_cards", sa.Column("holder", sa.String(), nullable=True))
    # A holder has 20 characters, and a digest 24.
    op.execute("UPDATE taskcard_cards SET holder = shown, shown = NULL WHERE length(shown) = 20")
    op.add_column("taskcard_budgets", sa.Column("written_at", sa.Float(), nullable=False, server_default="0"))

    op.create_table(
        "taskcard_replies",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("reply_to", sa.String(), nullable=True),
        sa.Column("content", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("taskcard_replies_conversation", "taskcard_replies", ["platform", "conversation", "id"])
    op.create_index("taskcard_replies_user", "taskcard_replies", ["platform", "user_id"])
