"""Team lists, tasks for people, titles, the log and undo."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for name in ("people", "heard_from", "called"):
        op.add_column("taskcard_lists", sa.Column(name, sa.String(), nullable=False, server_default="[]"))
    op.add_column("taskcard_lists", sa.Column("title", sa.String()))
    for name in ("team", "closed", "told_apart"):
        op.add_column("taskcard_lists", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("taskcard_lists", sa.Column("log_position", sa.BigInteger(), nullable=False, server_default="0"))
    op.create_index("taskcard_lists_team", "taskcard_lists", ["team", "conversation"])

    op.add_column("taskcard_tasks", sa.Column("assignee", sa.String()))
    op.add_column("taskcard_tasks", sa.Column("taken", sa.Boolean(), nullable=False, server_default=sa.false()))
    assigned = sa.text("assignee IS NOT NULL")
    op.create_index(
        "taskcard_tasks_assignee", "taskcard_tasks", ["assignee"], sqlite_where=assigned, postgresql_where=assigned
    )
    op.add_column("taskcard_inbox", sa.Column("teammate", sa.String()))
    op.create_index("taskcard_cards_pinned", "taskcard_cards", ["platform", "pinned", "sent_at"])

    op.create_table(
        "taskcard_log",
        _of_list(),
        sa.Column("position", sa.BigInteger(), primary_key=True),
        sa.Column("record", sa.String(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "taskcard_undo",
        _of_list(),
        sa.Column("user_id", sa.String(), primary_key=True),
        sa.Column("expires_at", sa.Float(), nullable=False, index=True),
        sa.Column("undo", sa.String(), nullable=False),
    )


def _of_list() -> sa.Column[str]:
    return sa.Column("list_id", sa.String(), sa.ForeignKey("taskcard_lists.id", ondelete="CASCADE"), primary_key=True)
