"""The command line of `taskcard run -- claude`. tests/coding_agents runs the real program with it."""

import json
from pathlib import Path

import pytest

from taskcard_mcp.claude_code import prepare
from tests.mcp_adapter.claude import payload
from tests.mcp_adapter.outside import TASKCARD, run

URL = "https://tasks.example.com/"


def hooks_of(command):
    return json.loads(Path(command[command.index("--plugin-dir") + 1], "hooks/hooks.json").read_text())["hooks"]


@pytest.mark.parametrize("own", [["Go"], ["--settings=own.json", "--", "-p"], ["--settings", "{}"]])
def test_the_users_arguments_follow_unchanged(own):
    command = prepare(["claude", *own], URL, approvals=True)
    assert command[command.index("--plugin-dir") + 2 :] == own
    assert sum(argument.startswith("--settings") for argument in command) == 1


def test_a_subcommand_is_left_alone():
    assert prepare(["claude", "mcp", "list"], URL, approvals=True) == ["claude", "mcp", "list"]


@pytest.mark.parametrize("approvals", [False, True])
def test_approvals_can_be_turned_off(approvals):
    assert ("--approvals" in json.dumps(hooks_of(prepare(["claude"], URL, approvals=approvals)))) == approvals


async def test_its_hooks_need_no_path_and_import_nothing_of_the_project(tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit(3)")
    [handler] = hooks_of(prepare(["claude"], URL, approvals=True))["SubagentStart"][-1]["hooks"]
    env = {"PATH": "/nowhere", "TASKCARD_RUN_HOOKS": "1"}
    ran = await run(tmp_path, "/bin/sh", "-c", handler["command"], stdin=payload("SubagentStart"), **env)
    assert "You keep a task list" in ran.out


async def test_a_settings_files_hooks_keep_quiet_beside_it(tmp_path):
    stdin = payload("PreToolUse", tool_name="mcp__taskcard__TaskList", agent_id="a1")
    assert (await run(tmp_path, TASKCARD, "hook", stdin=stdin, TASKCARD_RUN_HOOKS="1")).out == ""
