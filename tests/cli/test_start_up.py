"""Commands start quickly because of what they leave unimported. tests/benchmarks has the timings."""

import re

import pytest

from taskcard_cli.running import call
from taskcard_server.settings import Settings, variable_of
from tests.fakes.agent_server import agent_server, only_server
from tests.fakes.serving import taskcard

SERVING = {"aiohttp", "discord", "slack_sdk", "telegram", "pydantic_ai", "mcp", "starlette", "textual", "rich"}


async def imported_by(folder, *arguments, env=None, stdin=""):
    done = await taskcard(folder, *arguments, env={"PYTHONPROFILEIMPORTTIME": "1"} | (env or {}), stdin=stdin)
    assert done.code == 0
    return done.out, set(re.findall(r"(?m)^import time:.*\| +(\w+)", done.err))


async def test_the_help_loads_little_but_typer(tmp_path):
    out, packages = await imported_by(tmp_path, "--help")
    assert {"serve", "doctor", "call", "backup"} <= set(re.findall(r"(?m)^  (\w+) ", out))
    assert "typer" in packages and not packages & {*SERVING, "asyncio", "pydantic", "sqlalchemy"}


async def test_a_call_loads_no_sdk_and_no_migration_tool(tmp_path, service):
    whose = ("--platform", "slack", "--user", "U1", "--conversation", "T1/C1")
    _, packages = await imported_by(tmp_path, "call", "TaskList", *whose)
    assert "sqlmodel" in packages and not packages & {*SERVING, "alembic", "babel", "markdown_it", "psycopg"}


@pytest.mark.parametrize("line", ["hook", "hook --approvals", "run -- true", "step Build -- true", "call TaskList"])
async def test_a_command_that_asks_a_server_loads_no_library(tmp_path, line):
    with agent_server() as server:
        env, event = only_server(server.url), '{"hook_event_name": "Stop"}'
        _, packages = await imported_by(tmp_path, *line.split(), env=env, stdin=event)
    assert server.requests and "urllib" in packages
    assert not packages & {*SERVING, "asyncio", "typer", "pydantic", "platformdirs", "psutil", "taskcard_server"}


def test_a_plain_call_knows_every_setting_by_its_prefix():
    assert [field for field in Settings.model_fields if not variable_of(field).startswith(call.SETTINGS_PREFIXES)] == []
