import json
import sqlite3
from contextlib import closing

import pytest

from taskcard import Scope
from taskcard.store import leases, schema
from tests.fakes.serving import taskcard

pytestmark = pytest.mark.slow

WHOSE = ("--platform", "slack", "--user", "U1", "--conversation", "T1/C1")
PLAN = json.dumps({"tasks": [{"subject": "Pack ☂", "description": "Bags"}]}, ensure_ascii=False)


async def test_a_call_prints_json_and_changes_the_list(tmp_path, service):
    done = await taskcard(tmp_path, "call", "TaskCreate", "-", *WHOSE, stdin=f"\ufeff{PLAN}\r\n")
    assert done.code == 0
    assert done.json == {"success": True, "tasks": [{"id": "1", "subject": "Pack ☂", "status": "in_progress"}]}
    assert "No server has ever used the database" in done.err
    [row] = (await service.tasks(Scope("slack", "U1", "T1/C1")).card()).rows
    assert "Pack ☂" in row.text


async def test_there_is_no_warning_once_a_server_has_used_the_database(tmp_path, lists):
    await lists.database.write(lambda connection: leases.take(connection, leases.SERVER, "any", 0, 30))
    done = await taskcard(tmp_path, "call", "TaskList", *WHOSE)
    assert (done.code, done.json, done.err) == (0, {"success": True, "tasks": []}, "")


@pytest.mark.parametrize(
    "arguments", [("TaskUpdate", '{"taskId": 9, "status": "done"}'), ("TaskCreate", PLAN[:30]), ("TaskMake",)]
)
async def test_a_refusal_is_json_too_and_exits_with_1(tmp_path, service, arguments):
    done = await taskcard(tmp_path, "call", *arguments, *WHOSE)
    assert done.code == 1 and done.json["success"] is False and done.json["error"]


@pytest.mark.parametrize(
    ("flags", "env", "expected"),
    [
        (WHOSE[:4], {}, "Name the list with --platform, --user and --conversation."),
        (WHOSE, {"TASKCARD_RETENTION_HOURS": "many"}, "TASKCARD_RETENTION_HOURS"),
        (WHOSE, {"TASKCARD_DATABASE_URL": "mysql://ann:hunter2@127.0.0.1/x"}, "mysql, which is not supported"),
        ((*WHOSE, "--database-url", "sqlite:///notes.txt"), {}, "notes.txt is not available: file is not a database"),
        ((), {"TASKCARD_TOKEN": "hunter2"}, "set both TASKCARD_URL and TASKCARD_TOKEN"),
    ],
)
async def test_a_call_that_cannot_be_made_gets_one_line_and_exits_with_2(tmp_path, flags, env, expected):
    (tmp_path / "notes.txt").write_text("These are somebody's notes.\n" * 10)
    done = await taskcard(tmp_path, "call", "TaskList", *flags, env=env)
    [line] = done.err.splitlines()
    assert (done.code, done.out) == (2, "") and expected in line and "hunter2" not in line


@pytest.mark.parametrize("command", [("call", "TaskList", *WHOSE), ("serve", "--port", "0"), ("doctor",)])
async def test_a_newer_releases_database_is_refused_untouched(tmp_path, command):
    with closing(sqlite3.connect(tmp_path / "tasks.db")) as newer:
        newer.executescript(f"CREATE TABLE {schema.VERSION_TABLE} AS SELECT '9999' AS version_num")
    before = (tmp_path / "tasks.db").read_bytes()
    done = await taskcard(tmp_path, *command)
    assert done.code and "written by a newer release" in done.out + done.err and "Traceback" not in done.err
    assert (tmp_path / "tasks.db").read_bytes() == before
    assert [path.name for path in tmp_path.glob("tasks.db*")] == ["tasks.db"]
