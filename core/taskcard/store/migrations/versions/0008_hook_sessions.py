"""Each session and sub-agent of an outside agent, so that people's words reach all of them."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "taskcard_hook_sessions",
        sa.Column("list_id", sa.String(), sa.ForeignKey("taskcard_lists.id", ondelete="CASCADE"), primary_key=True),
        *(sa.Column(name, sa.String(), primary_key=True) for name in ("session_id", "subagent")),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("activity", "backlog", "prompts")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("halted", "carries")),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("mark", "told")),
        *(sa.Column(name, sa.Float()) for name in ("interrupted_at", "told_at", "woken_at")),
        sa.Column("seen_at", sa.Float(), nullable=False),
        sa.Column("listener", sa.String()),
    )
