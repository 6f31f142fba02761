"""Codex's side without Codex. tests/coding_agents has the real one."""

import json
import sys
import tomllib

import pytest

from taskcard.tasks.identity import Scope
from taskcard_mcp.codex import prepare
from tests.mcp_adapter.outside import plan_of, run

PROMPT = {
    "hook_event_name": "PermissionRequest",
    "session_id": "s",
    "tool_name": "Bash",
    "tool_input": {"command": "ls"},
}


@pytest.fixture(autouse=True)
def _no_configuration(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def settings_of(command):
    return tomllib.loads("\n".join(command[at + 1] for at, word in enumerate(command) if word == "-c"))


async def note_of(site, token, script):
    meta = {"x-codex-turn-metadata": {}, "threadId": "thread", "itemId": script}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "TaskList", "_meta": meta}}
    response = await site.post("/mcp", token, json.dumps(request))
    return "".join(part["text"] for part in response.json()["result"]["content"][1:])


@pytest.mark.parametrize("approvals", [True, False])
def test_the_command_keeps_its_arguments_and_asks_the_chat_only_with_approvals(approvals):
    command = prepare(["codex", "--no-daemon", "--", "a prompt"], "https://tasks.example.com/mcp/", approvals=approvals)
    settings = settings_of(command)
    assert command[-3:] == ["--no-daemon", "--", "a prompt"] and command.count("--no-daemon") == 1
    assert settings["mcp_servers"]["taskcard"]["url"] == "https://tasks.example.com/mcp"
    assert ("PermissionRequest" in settings["hooks"]) is approvals


def test_a_command_that_starts_no_session_is_left_alone():
    assert prepare(["codex", "login"], "https://tasks.example.com", approvals=True) == ["codex", "login"]


@pytest.mark.parametrize("stdin", [json.dumps(PROMPT).encode(), b"", b"[]", b"\xff"])
async def test_a_fault_decides_nothing(site, tmp_path, stdin):
    hook = (sys.executable, "-m", "taskcard_mcp.codex_hook")
    ran = await run(tmp_path, *hook, stdin=stdin, TASKCARD_URL=site.url, TASKCARD_TOKEN="tc_revoked")
    assert (ran.status, ran.out) == (0, "")
    assert ran.err.startswith("taskcard hook: ")


async def test_a_notice_is_repeated_until_every_result_of_a_script_had_it(site, token):
    await site.call(token, "TaskCreate", plan_of("One"))
    await note_of(site, token, "a")
    await site.write("Use blue")
    assert ["Use blue" in await note_of(site, token, script) for script in "aabbc"] == [True] * 4 + [False]


async def test_another_token_gets_no_notice_by_naming_the_thread(site, token):
    await site.call(token, "TaskCreate", plan_of("One"))
    await site.write("Use blue")
    assert "Use blue" in await note_of(site, token, "a")
    bobs = await site.token(Scope("telegram", "6", "-100"))
    assert await note_of(site, bobs, "a") == ""
