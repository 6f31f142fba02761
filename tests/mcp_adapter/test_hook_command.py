"""`taskcard hook` on the agent's machine: what it loads, what it sends, and how it fails."""

import asyncio
import json
import os
import socket
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from tests.mcp_adapter.claude import FIELDS, SECRET, payload
from tests.mcp_adapter.outside import TASKCARD, run

pytestmark = pytest.mark.slow

SUBAGENT = {"agent_id": "a1", "agent_type": "Explore"}


@asynccontextmanager
async def listener(respond=lambda: web.json_response({"text": None, "halt": False})):
    """Yields its address and the requests that came. With no `respond`, it answers none."""
    requests = []

    async def handle(request):
        requests.append((request.path_qs, dict(request.headers), await request.text()))
        return respond() if respond else await asyncio.Future()

    runner = web.ServerRunner(web.Server(handle, handler_cancellation=True), shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}", requests
    finally:
        await runner.cleanup()


@pytest.fixture
def hook(tmp_path):
    async def hook(url, stdin, **env):
        env = {"TASKCARD_URL": url, "TASKCARD_TOKEN": "tc_1", "TASKCARD_HOOK_TIMEOUT": "120", **env}
        ran = await run(tmp_path, TASKCARD, "hook", stdin=stdin, **env)
        assert ran.status == 0
        assert "Traceback" not in ran.err
        assert "tc_1" not in ran.err
        return ran

    return hook


async def test_it_sends_only_the_event_and_the_ids(hook):
    async with listener() as (url, requests):
        for event in FIELDS:
            await hook(url, payload(event, **SUBAGENT))
    assert SECRET not in repr(requests)
    facts = {"UserPromptSubmit": {"automatic": False}, "PreToolUse": {"acts": True}}
    said = {event: {"event": event, **facts.get(event, {})} for event in FIELDS if event != "PostToolUse"}
    said["PermissionRequest"] = {"tool": None, "input": None}
    assert [json.loads(body) for _, _, body in requests] == [
        {"session_id": "s1", "subagent": "Explore a1", **each} for each in said.values()
    ]


async def test_it_loads_nothing_heavy(hook):
    async with listener() as (url, requests):
        ran = await hook(url, payload("Stop"), PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in ran.err.splitlines()}
    assert requests
    assert "taskcard_mcp" in loaded
    assert not loaded & {"typer", "pydantic", "sqlalchemy", "mcp", "asyncio", "starlette"}


async def test_a_closed_port_lets_the_agent_carry_on(hook):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ran = await hook(f"http://127.0.0.1:{closed.getsockname()[1]}", payload("Stop"))
    assert ran.out == ""
    assert "did not answer" in ran.err


async def test_a_silent_server_is_left_alone_for_a_while(hook, tmp_path):
    async with listener(None) as (url, _):

        async def waits(event):
            ran = await hook(url, payload(event), TASKCARD_HOOK_TIMEOUT="0.1")
            assert ran.out == ""
            return "did not answer within 0.1 seconds" in ran.err

        assert [await waits(event) for event in ("PreToolUse", "PostToolBatch", "Stop")] == [True, False, True]
        [note] = tmp_path.glob("taskcard-hook-*")
        os.utime(note, (0, 0))
        assert await waits("PreToolUse")


@pytest.mark.parametrize(
    "respond",
    [
        lambda: web.Response(status=502, text="<html>Bad gateway</html>"),
        lambda: web.Response(text="<html>Sign in to this network</html>"),
        lambda: web.Response(text="[" * 100_000),
        lambda: web.json_response({"error": "The token is wrong."}, status=401),
        lambda: web.Response(status=302, headers={"Location": "/elsewhere"}),
    ],
)
async def test_a_strange_answer_lets_the_agent_carry_on(hook, respond):
    async with listener(respond) as (url, requests):
        ran = await hook(url, payload("PreToolUse"))
    assert (ran.out, ran.err.count("\n"), len(requests)) == ("", 1, 1)


async def test_a_server_cannot_grant_a_permission(hook):
    answer = {"halt": False, "text": "x", "hookSpecificOutput": {"permissionDecision": "allow", "updatedInput": {}}}
    async with listener(lambda: web.json_response(answer)) as (url, _):
        assert (await hook(url, payload("PreToolUse", **SUBAGENT))).out == ""


@pytest.mark.parametrize("stdin", [b"", b"\xff", b"[]", b'{"hook_event_name": []}'])
async def test_strange_input_blocks_nothing(hook, stdin):
    async with listener() as (url, requests):
        ran = await hook(url, stdin)
    assert (ran.out, requests) == ("", [])
    assert "hook event" in ran.err


async def test_a_project_cannot_send_it_elsewhere(hook, tmp_path):
    async with listener() as (url, requests):
        (tmp_path / ".env").write_text(f"TASKCARD_URL={url}\n")
        assert "TASKCARD_URL" in (await hook("", payload("Stop"))).err
        assert (await hook("", payload("Stop"), TASKCARD_TOKEN="")).err == ""
    assert requests == []


@pytest.mark.parametrize(
    ("tool", "marked"),
    [
        ("mcp__taskcard__TaskUpdate", True),
        ("mcp__plugin_team_TaskCard__TaskUpdate", True),
        ("mcp__tracker__TaskUpdate", False),
        ("TaskUpdate", False),
    ],
)
async def test_a_subagents_call_is_marked_even_with_no_server(hook, tool, marked):
    ran = await hook("", payload("PreToolUse", tool_name=tool, tool_input={"taskId": "1"}, **SUBAGENT))
    marking = {"hookEventName": "PreToolUse", "updatedInput": {"taskId": "1", "_subagent": "Explore a1"}}
    assert json.loads(ran.out or "null") == ({"hookSpecificOutput": marking} if marked else None)


async def test_it_prints_its_settings(tmp_path):
    hooks = json.loads((await run(tmp_path, TASKCARD, "hook", "--print-settings")).out)["hooks"]
    handler = {"type": "command", "command": "taskcard hook", "timeout": 10}
    assert set(hooks) == set(FIELDS) - {"PostToolUse"}
    assert hooks["PreToolUse"] == [{"hooks": [handler]}]
    assert hooks["SessionStart"][0] == {"matcher": "compact", "hooks": [handler]}
    assert "--approvals" not in json.dumps(hooks)
    hooks = json.loads((await run(tmp_path, TASKCARD, "hook", "--print-settings", "--approvals")).out)["hooks"]
    assert hooks["PermissionRequest"][0]["hooks"][0]["command"] == "taskcard hook --approvals"
