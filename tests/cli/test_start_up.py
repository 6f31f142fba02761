"""Commands start quickly because of what they leave unimported. tests/benchmarks has the timings."""

import re

from tests.fakes.serving import taskcard

SERVING = {"aiohttp", "discord", "slack_sdk", "telegram", "pydantic_ai", "mcp", "starlette", "textual", "rich"}


async def imported_by(folder, *arguments):
    done = await taskcard(folder, *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.code == 0
    return done.out, set(re.findall(r"(?m)^import time:.*\| +(\w+)", done.err))


async def test_the_help_loads_little_but_typer(tmp_path):
    out, packages = await imported_by(tmp_path, "--help")
    assert {"serve", "doctor", "call", "backup"} <= set(re.findall(r"(?m)^  (\w+) ", out))
    assert "typer" in packages and not packages & {*SERVING, "asyncio", "pydantic", "sqlalchemy"}


async def test_a_call_loads_no_sdk_and_no_migration_tool(tmp_path, service):
    whose = ("--platform", "slack", "--user", "U1", "--conversation", "T1/C1")
    _, packages = await imported_by(tmp_path, "call", "TaskList", *whose)
    assert "sqlmodel" in packages and not packages & {*SERVING, "alembic", "babel", "psycopg"}
