"""Entries as other clients write them, and tools as other servers describe them."""

import re
import shlex
from pathlib import Path

import pytest
from pydantic import ValidationError

from taskcard.errors import SetupError
from taskcard.i18n import words_for
from taskcard_agent.config import AgentConfig, McpServer
from taskcard_agent.hosted import HostedAgent
from taskcard_agent.mcp_variables import filled
from taskcard_agent.tool_schemas import sendable_schema
from tests.agent.tools import FILE_TOOLS, PROGRAM, STDIO, TASK_TOOLS
from tests.fakes.model import call, say
from tests.fakes.model_wire import tools_problem

URL = "https://example.com/mcp"


@pytest.fixture
def model_name():
    return "openai-chat:scripted"


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (
            {"type": "streamableHttp", "url": URL, "autoApprove": ["a"], "timeout": 1800},
            {"type": "http", "url": URL, "timeout": 1_800_000},
        ),
        ({"type": "streamable-http", "url": URL, "description": "Mine"}, {"type": "http", "url": URL}),
        ({"transportType": "SSE", "serverUrl": URL}, {"type": "sse", "url": URL}),
        ({"httpUrl": URL, "timeout": 30_000, "trust": True}, {"url": URL, "timeout": 30}),
        ({"type": "remote", "url": URL, "enabled": False, "oauth": False}, {"url": URL, "disabled": True}),
        (
            {"type": "local", "command": ["npx", "-y"], "environment": {"A": True, "B": None}},
            {"type": "stdio", "command": "npx", "args": ["-y"], "env": {"A": "true"}},
        ),
        ({"url": URL, "disabledTools": ["a"], "tools": []}, {"url": URL, "excludeTools": ["a"], "includeTools": []}),
    ],
)
def test_other_clients_entries(theirs, ours):
    assert McpServer(**theirs) == McpServer(**ours)


@pytest.mark.parametrize("extra", [{"sandboxEnabled": True}, {"oauth": {}}, {"readOnly": True}, {"enabled": "no"}])
def test_a_key_that_may_restrict_is_never_passed_over(extra):
    with pytest.raises(ValidationError, match=next(iter(extra))):
        McpServer(url=URL, **extra)


def test_each_way_to_name_a_variable(monkeypatch, tmp_path):
    monkeypatch.setenv("MY_KEY", "k")
    (tmp_path / "key").write_text("k\n")
    ways = ["${MY_KEY}", "${env:MY_KEY}", "{env:MY_KEY}", "$MY_KEY", "%MY_KEY%", "${input:my-key}", "${NONE:-k}"]
    assert {filled(f"Bearer {way}", set()) for way in [*ways, f"{{file:{tmp_path}/key}}"]} == {"Bearer k"}
    home = str(Path.home())
    assert [filled(each, set()) for each in ("~/a", "--in=~", "${userHome}")] == [f"{home}/a", f"--in={home}", home]
    for literal in ("pa$SWORD", "$2b$12$AB", "a~/b", "caf%C3%A9", '{"a": 1}'):
        assert filled(literal, set()) == literal
    assert filled("echo $MY_KEY", set(), may_be_script=True) == "echo $MY_KEY"
    for wrong, hint in (("${input:no-key}", "NO_KEY"), ("$NO_KEY", "NO_KEY"), ("${command:pick}", "an editor")):
        with pytest.raises(SetupError, match=hint):
            filled(wrong, set())


@pytest.mark.slow
async def test_a_command_line_an_env_file_chosen_tools_and_a_time_limit(hosting, model, tmp_path, caplog):
    (tmp_path / "env").write_text("KEY=from-file")
    entry = {
        "command": shlex.join([STDIO["command"], PROGRAM]),
        "envFile": str(tmp_path / "env"),
        "includeTools": ["variable", "slow", "write"],
        "disabledTools": ["Write", "wrte"],
        "timeout": 2,
    }
    path = str(tmp_path / "note")
    slow, write = call("files_slow", {"path": f"{path}2"}), call("files_write", {"path": path, "text": "x"})
    model.add(call("files_variable", {"name": "KEY"}), slow, write, say("Done."))
    async with hosting(mcpServers={"files": entry}) as chat:
        assert await chat.ask("Work") == "Done."
    assert [name for name in model.requests[0].tools if "files" in name] == ["files_slow", "files_variable"]
    value, late, _ = model.requests[-1].tool_results
    assert value == "from-file" and "took too long" in late and not Path(path).exists()
    assert "has no tool wrte" in caplog.text


async def test_the_older_transport_is_found_without_a_type(model, model_name, files):
    model.add(say("OK"))
    entry = {"serverUrl": files["files"]["url"].replace("/mcp", "/sse"), "headers": files["files"]["headers"]}
    findings = await HostedAgent(model_name, AgentConfig(mcpServers={"files": entry}), words_for()).examine()
    assert all(finding.ok for finding in findings)
    assert sorted(model.requests[0].tools) == sorted([*TASK_TOOLS, *FILE_TOOLS, "AskUser", "Delegate"])


@pytest.mark.parametrize("model_name", ["openai-chat:scripted", "anthropic:claude-sonnet-4-6"])
@pytest.mark.slow
async def test_awkward_and_too_many_tools(hosting, model, model_name, files, caplog):
    servers = files | {"odd": STDIO | {"args": [str(Path(PROGRAM).with_name("odd_toolserver.py"))]}}
    model.add(call("odd_find", {"_filter": "new"}), say("Found."), say("OK"))
    async with hosting(mcpServers=servers) as chat:
        assert await chat.ask("Find") == "Found."
    offered = model.requests[0].tools
    assert len(offered) == 128 and {*TASK_TOOLS, *FILE_TOOLS, "AskUser"} <= set(offered)
    assert model.requests[1].tool_results == ['{"$filter": "new"}']
    [warning] = [line for line in caplog.messages if "left out" in line]
    assert len(re.findall(r"odd_\w+", warning)) == 137 + 5 + 7 - 128
    answers, *_, too_many = await HostedAgent(model_name, AgentConfig(mcpServers=servers), words_for()).examine()
    assert answers.ok and not too_many.ok and too_many.text == warning
    assert sorted(model.requests[-1].tools) == sorted(offered)


TEXT = {"type": "string"}
A, B = ({"properties": {"id": TEXT, name: TEXT}, "required": ["id", name]} for name in "ab")


@pytest.mark.parametrize(
    ("schema", "fields", "required"),
    [
        ({}, "", ""),
        ({"properties": None, "required": None}, "", ""),
        ({"oneOf": [A, B]}, "id a b", "id"),
        ({"allOf": [A, B]}, "id a b", "id a b"),
        ({"$ref": "#/$defs/A", "$defs": {"A": A | {"anyOf": [{"$ref": "#/$defs/A"}]}}}, "id a", "id a"),
        ({"properties": {"a[]": {"type": "array", "required": True}, "a__": True}, "not": A}, "0_a__ a__", ""),
        ({"properties": {"n": {"minimum": 0, "exclusiveMinimum": True}}}, "n", ""),
    ],
)
def test_a_schema_keeps_its_fields_in_a_form_that_providers_take(schema, fields, required):
    sent, _ = sendable_schema(schema)
    assert tools_problem([{"name": "tool", "input_schema": sent}]) is None
    assert (list(sent["properties"]), sent.get("required", [])) == (fields.split(), required.split())
