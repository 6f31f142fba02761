"""A list's turn state in one row, notices as typed records, the size of its text, and who completed a task."""

import html
import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_SENTENCE = re.compile(r'- "((?:[^"\\]|\\.)*)" (.*)', re.DOTALL)


def upgrade() -> None:
    # Columns are changed in place: on SQLite, copying a table would cascade to the rows that refer to it.
    op.alter_column("taskcard_lists", "turn", new_column_name="turn_number")
    op.add_column("taskcard_lists", sa.Column("text_bytes", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("taskcard_lists", sa.Column("queued_at", sa.Float()))
    op.add_column("taskcard_lists", sa.Column("session_id", sa.String()))
    for flag in ("queue_announced", "unread", "halted"):
        op.add_column("taskcard_lists", sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("taskcard_tasks", sa.Column("completed_by", sa.String()))
    op.add_column("taskcard_inbox", sa.Column("tries", sa.Integer(), nullable=False, server_default="0"))

    _count_text()
    _gather_turn_state()
    _type_notices()

    op.drop_table("taskcard_hooked_runs")
    op.drop_index("taskcard_chats_running", "taskcard_chats")
    op.drop_column("taskcard_chats", "running")
    op.drop_column("taskcard_inbox", "taken")
    op.drop_column("taskcard_inbox", "after_stop")
    op.create_index("taskcard_lists_queued", "taskcard_lists", ["queued_at"])
    op.create_index("taskcard_lists_leased", "taskcard_lists", ["driver", "lease_until"])


def _count_text() -> None:
    size = "length(CAST({} AS BLOB))" if op.get_bind().dialect.name == "sqlite" else "octet_length({})"
    columns = ("subject", "description", "active_form", "owner", "metadata_json")
    total = " + ".join(f"COALESCE({size.format(column)}, 0)" for column in columns)
    op.execute(
        f"UPDATE taskcard_lists SET text_bytes = "
        f"(SELECT COALESCE(SUM({total}), 0) FROM taskcard_tasks WHERE list_id = taskcard_lists.id)"
    )


def _gather_turn_state() -> None:
    of_run = "FROM taskcard_hooked_runs AS run WHERE run.list_id = taskcard_lists.id"
    of_inbox = "FROM taskcard_inbox WHERE list_id = taskcard_lists.id"
    op.execute(
        f"UPDATE taskcard_lists SET session_id = (SELECT run.session_id {of_run}), "
        f"halted = (SELECT run.halted {of_run}) WHERE id IN (SELECT list_id FROM taskcard_hooked_runs)"
    )
    op.execute("UPDATE taskcard_inbox SET tries = 1 WHERE taken")
    op.execute(
        "UPDATE taskcard_lists SET queued_at = "
        f"(SELECT MIN(sent_at) {of_inbox} AND NOT taken AND (after_stop OR NOT taskcard_lists.stopping)), "
        f"unread = EXISTS (SELECT 1 {of_inbox} AND taken AND text IS NOT NULL) "
        "WHERE id IN (SELECT list_id FROM taskcard_inbox)"
    )


def _type_notices() -> None:
    connection = op.get_bind()
    found = connection.execute(
        sa.text("SELECT id, active_at, user_id, notices FROM taskcard_lists WHERE notices != '[]'")
    )
    for list_id, at, user, notices in found.all():
        typed = [[_record(kind, text, at, user), weight, handed] for kind, text, weight, handed in json.loads(notices)]
        connection.execute(
            sa.text("UPDATE taskcard_lists SET notices = :notices WHERE id = :id"),
            {"id": list_id, "notices": json.dumps(typed, ensure_ascii=False)},
        )


def _record(kind: str, line: str, at: float, user: str) -> list[Any] | None:
    match = _SENTENCE.fullmatch(line)
    if match is None:  # it only counts changes that were left out
        return None
    name, deed = _unquoted(match[1]), match[2]
    if kind == "message":
        return ["wrote", at, user, name, [], 0, _unquoted(deed.removeprefix('wrote to you: "')[:-1])]
    return ["sentence", at, user, name, [], 0, deed]


def _unquoted(text: str) -> str:
    return str(json.loads(f'"{html.unescape(text)}"'))
