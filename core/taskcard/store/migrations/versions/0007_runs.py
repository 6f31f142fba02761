"""Runs: lists that belong to one process, and their tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("taskcard_lists", sa.Column("run", sa.String()))
    op.add_column("taskcard_lists", sa.Column("run_of", sa.String()))
    op.add_column("taskcard_lists", sa.Column("run_until", sa.Float()))
    for column in ("run_of", "run_until"):
        op.create_index(f"taskcard_lists_{column}", "taskcard_lists", [column])
    op.add_column("taskcard_tokens", sa.Column("parent", sa.String()))
