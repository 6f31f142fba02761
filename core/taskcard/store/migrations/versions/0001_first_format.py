"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "taskcard_accounts",
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("user_id"),
    )
    op.create_table(
        "taskcard_aliases",
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("old_key", sa.String(), nullable=False),
        sa.Column("new_key", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("platform", "old_key"),
    )
    op.create_index("taskcard_aliases_new", "taskcard_aliases", ["new_key", "platform", "old_key"], unique=False)
    op.create_table(
        "taskcard_allowances",
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("turns", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("platform", "user_id", "day"),
    )
    op.create_table(
        "taskcard_budgets",
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("answered", sa.String(), nullable=False),
        sa.Column("unanswered", sa.String(), nullable=False),
        sa.Column("paced_until", sa.Float(), nullable=False),
        sa.Column("paused_until", sa.Float(), nullable=False),
        sa.Column("wanted_until", sa.Float(), nullable=False),
        sa.Column("opens_at", sa.Float(), nullable=True),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("platform", "key"),
    )
    op.create_index("taskcard_budgets_open", "taskcard_budgets", ["platform", "opens_at"], unique=False)
    op.create_table(
        "taskcard_cards",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("message_id", sa.String(), nullable=True),
        sa.Column("nonce", sa.String(), nullable=True),
        sa.Column("shown", sa.String(), nullable=True),
        sa.Column("rejected", sa.String(), nullable=True),
        sa.Column("sent_at", sa.Float(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("pin_refusal_told", sa.Boolean(), nullable=False),
        sa.Column("repost", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("list_id"),
    )
    op.create_index("taskcard_cards_conversation", "taskcard_cards", ["conversation", "platform"], unique=False)
    op.create_index("taskcard_cards_refused", "taskcard_cards", ["pin_refusal_told"], unique=False)
    op.create_table(
        "taskcard_errands",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("step", sa.String(), nullable=False),
        sa.Column("nonce", sa.String(), nullable=True),
        sa.Column("queue", sa.String(), nullable=False),
        sa.Column("asked_at", sa.Float(), nullable=True),
        sa.Column("due_at", sa.Float(), nullable=False),
        sa.Column("not_before", sa.Float(), nullable=False),
        sa.Column("holder", sa.String(), nullable=True),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("heard", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("list_id", "name"),
    )
    op.create_index(
        "taskcard_errands_conversation", "taskcard_errands", ["platform", "conversation", "queue"], unique=False
    )
    op.create_index("taskcard_errands_due", "taskcard_errands", ["platform", "queue", "due_at"], unique=False)
    op.create_table(
        "taskcard_events",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index(op.f("ix_taskcard_events_expires_at"), "taskcard_events", ["expires_at"], unique=False)
    op.create_table(
        "taskcard_leases",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("holder", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "taskcard_lists",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("subagent", sa.String(), nullable=False),
        sa.Column("root_id", sa.String(), nullable=True),
        sa.Column("tasks_stamp", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("display_name", sa.String(), nullable=True),
        sa.Column("shared", sa.Boolean(), nullable=False),
        sa.Column("next_id", sa.BigInteger(), nullable=False),
        sa.Column("active_at", sa.Float(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("finished_turn", sa.Integer(), nullable=True),
        sa.Column("turn_holder", sa.String(), nullable=True),
        sa.Column("lease_until", sa.Float(), nullable=True),
        sa.Column("stopping", sa.Boolean(), nullable=False),
        sa.Column("heard_at", sa.Float(), nullable=True),
        sa.Column("connected_until", sa.Float(), nullable=True),
        sa.Column("quiet_messages", sa.Integer(), nullable=False),
        sa.Column("message_changed_tasks", sa.Boolean(), nullable=False),
        sa.Column("waiting_announced", sa.Boolean(), nullable=False),
        sa.Column("driver", sa.String(), nullable=False),
        sa.Column("user_groups", sa.String(), nullable=False),
        sa.Column("notices", sa.String(), nullable=False),
        sa.Column("tombstones", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["root_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("conversation", "platform", "user_id", "subagent", name="taskcard_lists_address"),
    )
    op.create_index("taskcard_lists_root", "taskcard_lists", ["root_id"], unique=False)
    op.create_index("taskcard_lists_user", "taskcard_lists", ["user_id", "platform"], unique=False)
    op.create_table(
        "taskcard_prompts",
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("platform", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("conversation", sa.String(), nullable=False),
        sa.Column("payload", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index(op.f("ix_taskcard_prompts_expires_at"), "taskcard_prompts", ["expires_at"], unique=False)
    op.create_table(
        "taskcard_account_secrets",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("user_id", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["user_id"], ["taskcard_accounts.user_id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_index(op.f("ix_taskcard_account_secrets_user_id"), "taskcard_account_secrets", ["user_id"], unique=False)
    op.create_table(
        "taskcard_chats",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("running", sa.Boolean(), nullable=False),
        sa.Column("delegations", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["list_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("list_id"),
    )
    op.create_index("taskcard_chats_running", "taskcard_chats", ["running"], unique=False)
    op.create_table(
        "taskcard_histories",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("history", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["list_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("list_id"),
    )
    op.create_table(
        "taskcard_hooked_runs",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("session_id", sa.String(), nullable=False),
        sa.Column("halted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["list_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("list_id"),
    )
    op.create_table(
        "taskcard_inbox",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("text", sa.String(), nullable=True),
        sa.Column("admission", sa.String(), nullable=False),
        sa.Column("message_id", sa.String(), nullable=True),
        sa.Column("sent_at", sa.Float(), nullable=False),
        sa.Column("taken", sa.Boolean(), nullable=False),
        sa.Column("after_stop", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["list_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("list_id", "number"),
    )
    op.create_table(
        "taskcard_tasks",
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("id", sa.BigInteger(), nullable=False),
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("description", sa.String(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("active_form", sa.String(), nullable=True),
        sa.Column("owner", sa.String(), nullable=True),
        sa.Column("metadata_json", sa.String(), nullable=False),
        sa.Column("blocked_by", sa.String(), nullable=False),
        sa.Column("held_by", sa.String(), nullable=True),
        sa.Column("started_at", sa.Float(), nullable=True),
        sa.Column("completed_at", sa.Float(), nullable=True),
        sa.Column("duration", sa.Float(), nullable=True),
        sa.ForeignKeyConstraint(["list_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("list_id", "id"),
    )
    op.create_table(
        "taskcard_tokens",
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
        sa.Column("expires_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["list_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_index(op.f("ix_taskcard_tokens_list_id"), "taskcard_tokens", ["list_id"], unique=False)
    op.create_table(
        "taskcard_transcripts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("list_id", sa.String(), nullable=False),
        sa.Column("author", sa.String(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.Column("sent_at", sa.Float(), nullable=False),
        sa.ForeignKeyConstraint(["list_id"], ["taskcard_lists.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_taskcard_transcripts_list_id"), "taskcard_transcripts", ["list_id"], unique=False)
