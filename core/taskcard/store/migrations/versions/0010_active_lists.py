"""An index of lists by when they were last active."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_index("taskcard_lists_active", "taskcard_lists", ["active_at"])
