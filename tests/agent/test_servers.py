"""The operator's MCP servers, as real processes."""

import socket
import sys

import pytest
from pydantic import ValidationError

from taskcard.i18n import words_for
from taskcard_agent import history, servers
from taskcard_agent.config import AgentConfig
from taskcard_agent.hosted import HostedAgent
from tests.agent.tools import FILE_TOOLS, KEY, STDIO, TASK_TOOLS, http_entry, http_server
from tests.fakes.model import call, fail, say
from tests.fakes.turns import plan_of, until

SECRET = "hunter2-hunter2"


@pytest.fixture
def model_name():
    return "openai-chat:scripted"


@pytest.fixture
def closed_port():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield closed.getsockname()[1]


@pytest.mark.parametrize("model_name", ["openai-chat:scripted", "anthropic:claude-sonnet-4-6"])
@pytest.mark.parametrize("transport", ["stdio", "http", "sse"])
async def test_the_agent_works_with_a_servers_tools(hosting, model, files, tmp_path, transport):
    path = str(tmp_path / "note")
    read = call("files_read", {"path": path})
    model.add(read, read, call("files_write", {"path": path, "text": "žluťoučký"}), read, say("Written."))
    http = files["files"]
    entries = {"stdio": STDIO, "http": http, "sse": http | {"type": "sse", "url": http["url"].replace("/mcp", "/sse")}}
    async with hosting(mcpServers={"files": entries[transport]}) as chat:
        assert await chat.ask("Write a note") == "Written."
    assert sorted(model.requests[0].tools) == sorted([*TASK_TOOLS, "AskUser", "Delegate", *FILE_TOOLS])
    missing, _, written, text = model.requests[-1].tool_results
    assert "no such file" in missing and (written, text) == ("written", "žluťoučký")


@pytest.mark.slow
async def test_a_program_gets_its_own_variables_and_none_of_ours(hosting, model, monkeypatch):
    monkeypatch.setenv("FILES_KEY", SECRET)
    entry = STDIO | {"env": {"KEY": "${FILES_KEY}", "MODE": "${FILES_MODE:-quiet}", "PORT": 3000}}
    names = ("KEY", "MODE", "PORT", "FILES_KEY", "OPENAI_API_KEY")
    model.add(*(call("files_variable", {"name": name}) for name in names), say("Seen."))
    async with hosting(mcpServers={"files": entry, "off": STDIO | {"disabled": True}}) as chat:
        await chat.ask("Look around")
    assert model.requests[-1].tool_results == [SECRET, "quiet", "3000", "not set", "not set"]
    assert "off_read" not in model.requests[0].tools


async def test_servers_that_are_down_are_reported_and_the_rest_goes_on(hosting, model, files, closed_port, caplog):
    dying = "import sys; sys.exit('bad key ' + sys.argv[1])"
    broken = {
        "absent": ({"command": "/no/such/program"}, "cannot be started"),
        "dying": ({"command": sys.executable, "args": ["-c", dying, SECRET]}, "ended with: bad key ***"),
        "unset": (STDIO | {"env": {"KEY": "${NO_SUCH_VARIABLE}"}}, "needs the variable NO_SUCH_VARIABLE"),
        "closed": ({"url": f"http://127.0.0.1:{closed_port}/mcp?key={SECRET}"}, "out of reach"),
        "legacy": ({"type": "sse", "url": f"http://127.0.0.1:{closed_port}/sse?key={SECRET}"}, "out of reach"),
        "locked": (files["files"] | {"headers": {"Authorization": f"Bearer {SECRET}"}}, "HTTP 401"),
    }
    model.add(call("TaskCreate", plan_of("Pack")) + call("files_variable", {"name": "X"}), say("Partly."))
    async with hosting(mcpServers=files | {name: entry for name, (entry, _) in broken.items()}) as chat:
        assert await chat.ask("Work") == "Partly."
    assert f"are down, so their tools are missing: {', '.join(broken)}." in model.requests[0].text
    assert model.requests[1].tool_results[1] == "not set"
    for name, (_, why) in broken.items():
        assert any(f"server {name} is down" in line and why in line for line in caplog.messages), caplog.text
    assert SECRET not in caplog.text + model.requests[1].text


async def test_a_server_that_never_answers_is_given_up(hosting, model, monkeypatch, caplog):
    monkeypatch.setattr(servers, "CONNECT_SECONDS", 0.2)
    model.add(say("Alone."))
    mute = {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]}
    async with hosting(mcpServers={"mute": mute}) as chat:
        assert await chat.ask("Work") == "Alone."
    assert "mute is down: it does not answer" in caplog.text


@pytest.mark.slow
async def test_a_program_that_dies_in_a_call_is_started_again_and_the_call_is_not(hosting, model):
    model.add(call("files_crash"), call("files_variable", {"name": "X"}), say("Recovered."))
    async with hosting(mcpServers={"files": STDIO}) as chat:
        assert await chat.ask("Work") == "Recovered."
    lost, again = model.requests[-1].tool_results
    assert "may or may not have taken effect" in lost and again == "not set"


@pytest.mark.slow
async def test_an_http_server_that_goes_and_comes_back(hosting, model, monkeypatch):
    monkeypatch.setattr(servers, "LAST_RETRY_SECONDS", 0.2)
    look = call("files_variable", {"name": "X"})

    async def offered():
        model.add(say("Hello."))
        await chat.ask("Hello")
        return "files_read" in model.requests[-1].tools

    with socket.socket() as reserved:  # so that nobody else is given the port meanwhile
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        async with hosting(mcpServers={"files": http_entry(port)}) as chat:
            assert not await offered()
            with http_server(port):
                await until(offered)
                model.add(call("files_crash"), look, say("It is gone."))
                assert await chat.ask("Work") == "It is gone."
            assert all("tool server files" in result for result in model.requests[-1].tool_results)
            assert not await offered()
            with http_server(port):
                await until(offered)
                model.add(look, say("Back."))
                await chat.ask("Work")
    assert model.requests[-1].tool_results[-1] == "not set"


@pytest.mark.parametrize("wants_drafts", [False, True])
async def test_stop_cancels_a_running_tool_and_keeps_what_had_finished(hosting, model, files, tmp_path, wants_drafts):
    journal = tmp_path / "journal"
    finished = call("TaskCreate", plan_of("Pack")) + call("TaskGet")
    model.add(say("Hello."), finished + call("files_slow", {"path": str(journal)}))
    async with hosting(mcpServers=files, wants_drafts=wants_drafts) as chat:
        await chat.ask("I like trains")
        await chat.send("Work")
        await until(journal.exists)
        await chat.person().stop()
        assert await chat.ended(2) == ["answered", "stopped"]
        await until(lambda: "cancelled" in journal.read_text())
        model.add(say("Resumed."))
        await chat.send(None)
        await chat.ended(3)
    created, refused, cut = model.requests[-1].tool_results
    assert '"Pack"' in created and "Nothing changed" in refused and cut == history.CUT_OFF
    assert "I like trains" in model.requests[-1].text and journal.read_text() == "began;cancelled;"


async def test_the_check_up_asks_the_model_and_each_server(model, model_name, files, closed_port):
    model.add(say("OK"), fail(401))
    config = AgentConfig(mcpServers=files | {"closed": http_entry(closed_port)})
    answers, offers, down = await HostedAgent(model_name, config, words_for()).examine()
    assert (answers.ok, offers.ok, down.ok) == (True, True, False)
    assert ", ".join(FILE_TOOLS) in offers.text and "closed is down" in down.text
    [refused] = await HostedAgent(model_name, AgentConfig(), words_for()).examine()
    assert not refused.ok and "API key" in refused.text


async def test_any_servers_name_gives_tool_names_that_providers_take(hosting, model, files):
    model.add(lambda request: call(request.tools[-1], {"path": "/no/such/file"}), say("Done."))
    async with hosting(mcpServers={"My files.2": files["files"], "x" * 70: files["files"]}) as chat:
        await chat.ask("Work")
    names = model.requests[0].tools
    assert "My-files-2_read" in names and len(set(names)) == len(names) == 17 and max(map(len, names)) == 64


@pytest.mark.parametrize(
    ("entries", "hint"),
    [
        ({"a": {}}, "either a command or a url"),
        ({"a": {"command": "x", "url": KEY}}, "either a command or a url"),
        ({"a": {"type": "http", "command": "x"}}, "needs a url"),
        ({"a": {"command": "x", "variables": {"KEY": KEY}}}, "variables"),
        ({"my_files": STDIO, "My-Files": STDIO}, "differ only"),
    ],
)
def test_a_wrong_entry_is_named_without_its_secrets(entries, hint):
    with pytest.raises(ValidationError, match=hint) as error:
        AgentConfig(mcpServers=entries)
    assert KEY not in str(error.value)
