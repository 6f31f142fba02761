"""Files and quotes that come with a message, how far a thread was read, and text that waits to be posted."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("taskcard_inbox", sa.Column("context", sa.String(), nullable=False, server_default=""))
    op.add_column("taskcard_histories", sa.Column("unsaid", sa.String(), nullable=False, server_default=""))
    op.add_column("taskcard_chats", sa.Column("read_until", sa.String()))
    op.add_column(
        "taskcard_chats", sa.Column("no_access_told", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "taskcard_files",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("list_id", sa.String(), sa.ForeignKey("taskcard_lists.id", ondelete="CASCADE"), nullable=False),
        sa.Column("message", sa.BigInteger(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("place", "size")),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("name", "kind", "media_type")),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),  # last, so that SQLite reads the others without it
    )
    for column in ("list_id", "created_at"):
        op.create_index(f"ix_taskcard_files_{column}", "taskcard_files", [column])
