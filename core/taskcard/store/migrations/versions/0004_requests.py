"""Approvals and questions, turns that wait for them, and tasks that need sign-off, failed or were skipped."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    for table, flags in (("taskcard_lists", ("is_direct", "waiting")), ("taskcard_tasks", ("sign_off", "skipped"))):
        for flag in flags:
            op.add_column(table, sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false()))
    for name in ("announced", "awaited", "requests"):
        op.add_column("taskcard_lists", sa.Column(name, sa.String(), nullable=False, server_default="[]"))
    op.add_column("taskcard_lists", sa.Column("interventions", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("taskcard_lists", sa.Column("admission", sa.String()))
    op.add_column("taskcard_tasks", sa.Column("failure", sa.String()))
    op.add_column("taskcard_tasks", sa.Column("granted", sa.String(), nullable=False, server_default="[]"))
    op.add_column("taskcard_histories", sa.Column("suspended", sa.String()))
    _keep_announcements()
    op.drop_column("taskcard_lists", "waiting_announced")
    op.create_table(
        "taskcard_requests",
        sa.Column("id", sa.String(), primary_key=True),
        sa.Column("list_id", sa.String(), sa.ForeignKey("taskcard_lists.id", ondelete="CASCADE"), nullable=False),
        *(
            sa.Column(name, sa.String(), nullable=False)
            for name in ("kind", "text", "options", "approvers", "task_subject")
        ),
        *(sa.Column(name, sa.String()) for name in ("tool", "decision", "conversation", "message_id", "shown")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("may_grant", "used")),
        *(sa.Column(name, sa.Float(), nullable=False) for name in ("created_at", "deadline", "expires_at")),
        sa.Column("mark", sa.BigInteger(), nullable=False),
        sa.Column("task_id", sa.BigInteger()),
        sa.Column("wakes_at", sa.Float()),
    )
    for column in ("list_id", "wakes_at"):
        op.create_index(f"ix_taskcard_requests_{column}", "taskcard_requests", [column])


def _keep_announcements() -> None:
    """Someone who was called for their held tasks is not called again."""
    connection, held = op.get_bind(), dict[str, list[int]]()
    for list_id, task_id in connection.execute(
        sa.text(
            "SELECT list_id, id FROM taskcard_tasks WHERE held_by IS NOT NULL "
            "AND list_id IN (SELECT id FROM taskcard_lists WHERE waiting_announced) ORDER BY id"
        )
    ):
        held.setdefault(list_id, []).append(task_id)
    for list_id, ids in held.items():
        announce = sa.text("UPDATE taskcard_lists SET announced = :ids WHERE id = :id")
        connection.execute(announce, {"id": list_id, "ids": json.dumps(ids)})
