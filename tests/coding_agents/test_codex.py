"""The real Codex, started as `taskcard run` starts it, and as the manual sets it up by hand."""

import asyncio
import json
import re
import shlex

import pytest

from taskcard.service.hook_sessions import SAME_MESSAGE_SECONDS
from taskcard.views.actions import Verb
from taskcard_mcp.codex import prepare
from tests.coding_agents.models import script, tool
from tests.coding_agents.programs import ROOT
from tests.fakes.model import say
from tests.fakes.serving import until
from tests.mcp_adapter.outside import plan_of

CREATE = tool("mcp__taskcard__TaskCreate", plan_of("One", "Two"))


def touch(name):
    return tool("exec_command", {"cmd": f"touch {name}", "sandbox_permissions": "require_escalated"})


def files(codex):
    return {path.name for path in codex.project.iterdir()} - {".git"}


def thinking(step):
    """The server takes calls that follow a notice at once for part of the same message."""

    async def later(_):
        await asyncio.sleep(SAME_MESSAGE_SECONDS + 0.1)
        return step

    return later


def meanwhile(act, step):
    async def answer(_):
        await act()
        return step

    return answer


@pytest.fixture
def clock():
    """The real one, by which the server tells Codex's messages apart."""
    return


@pytest.fixture
def command(codex, site, token, monkeypatch):
    codex.env |= {"TASKCARD_URL": site.url, "TASKCARD_TOKEN": token, "TASKCARD_HOOK_TIMEOUT": "9"}
    monkeypatch.setenv("CODEX_HOME", str(codex.home / ".codex"))
    monkeypatch.chdir(codex.project)
    return lambda *arguments: prepare(["codex", *arguments], site.url, approvals=True)


async def test_people_overtake_scripts_that_print_nothing(codex, site, command):
    config = (codex.home / ".codex/config.toml").read_text()
    theirs = {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "touch untrusted"}]}]}}
    (codex.home / ".codex/hooks.json").write_text(json.dumps(theirs))
    swallowing = script('try { await tools.exec_command({cmd: "touch stale"}) } catch {}')
    pausing = script("""
        await tools.exec_command({cmd: "touch started; until [ -e go ]; do sleep 0.1; done", yield_time_ms: 30000})
        await new Promise(done => setTimeout(done, 1500))
        await tools.exec_command({cmd: "touch staler"})""")
    codex.model.add(CREATE, meanwhile(lambda: site.press("Hold 2"), swallowing), thinking(pausing))
    codex.model.add(meanwhile(lambda: site.write("A last word"), say("Done")), say("Finished"))
    process = await codex.start(*command("exec", "-s", "danger-full-access", "Go"))
    await until(lambda: "started" in files(codex))
    await site.write("Use blue")
    (codex.project / "go").touch()
    assert (await process.ended()).out == "Finished\n"

    first, _, third, fourth, fifth = codex.model.requests
    assert "You keep a task list" in json.dumps(first.body)
    assert "update_plan(" not in json.dumps(first.body)
    assert "put it on hold" in third.text
    assert fourth.text.count("Use blue") == 1
    assert "A last word" in fifth.text
    assert files(codex) == {"started", "go"}
    assert not (await site.plan()).notices
    assert (codex.home / ".codex/config.toml").read_text() == config


async def test_stop_holds_until_the_session_is_resumed(codex, site, command):
    with (codex.home / ".codex/config.toml").open("a") as config:
        config.write('[mcp_servers.taskcard]\ncommand = "taskcard"\nargs = ["mcp"]\n')
    create = tool("mcp__taskcard_run__TaskCreate", plan_of("One", "Two"))
    codex.model.add(create, meanwhile(lambda: site.press("Stop"), touch("stopped")), touch("again"), say("Ended"))
    await codex.run(*command("exec", "Go"))
    assert "End your turn now" in codex.model.requests[2].text
    assert "Stop" not in await site.buttons()

    codex.model.add(touch("approved"), say("Finished"))
    process = await codex.start(*command("exec", "resume", "--last", "Go on"))
    await site.answer(await site.request(), Verb.APPROVE)
    assert (await process.ended()).out == "Finished\n"
    assert files(codex) == {"approved"}


async def test_the_chat_answers_prompts_and_the_terminal_can_take_one_over(codex, site, command):
    patch = "*** Begin Patch\n*** Add File: denied\n+A line\n*** End Patch"
    codex.model.add(CREATE, tool("apply_patch", patch), thinking(touch("here")))
    terminal = await codex.terminal(*command("-s", "read-only", "Go"))
    request = await site.request()
    assert "+A line" in request.text
    await site.answer(request, Verb.DENY)

    await codex.model.until(lambda: not codex.model.script)
    assert "touch here" in (await site.request()).text
    await terminal.shows("Waiting for approval in the chat")
    await terminal.keys("Escape")

    async def is_withdrawn():
        return not (await site.plan()).requests and "Stop" not in await site.buttons()

    await until(is_withdrawn)
    codex.model.add(touch("here"), say("Finished"))
    await terminal.enter("Once more")
    await terminal.shows("Would you like to run")
    await terminal.keys("y")
    await terminal.shows("Finished")
    assert files(codex) == {"here"}


async def test_run_needs_nothing_else_and_leaves_no_way_round_the_hooks(codex, site, command):
    through_a_terminal = script("""
        const shell = await tools.exec_command({cmd: "bash", tty: true, yield_time_ms: 300})
        await tools.write_stdin({session_id: shell.session_id, chars: "touch typed\\n", yield_time_ms: 1000})""")
    codex.model.add(CREATE, touch("unasked"), through_a_terminal, say("Finished"))
    ran = await codex.run("taskcard", "run", "--no-approvals", "--", "codex", "exec", "Go")
    assert (ran.status, ran.out) == (0, "Finished\n")
    assert '"isError":false' in codex.model.requests[1].text
    assert await site.subjects() == []  # the run has a list of its own
    assert not files(codex) & {"unasked", "typed"}


async def test_the_manual_set_up_updates_tasks_and_loses_no_message(codex, site, token):
    line = re.search(r"(?m)^codex mcp add .*", (ROOT / "docs/codex.md").read_text("utf-8"))[0]
    await codex.run(*shlex.split(line.replace("https://tasks.example.com", site.url)))
    second_printed = script("""
        await tools.mcp__taskcard__TaskUpdate({taskId: "1", status: "completed"})
        text(await tools.mcp__taskcard__TaskUpdate({taskId: "2", status: "completed"}))""")
    codex.model.add(CREATE, meanwhile(lambda: site.write("Use blue"), second_printed))
    codex.model.add(tool("mcp__taskcard__TaskList", {}), say("Finished"))
    await codex.run("codex", "exec", "-c", "mcp_servers.taskcard.required=true", "Go", TASKCARD_TOKEN=token)
    assert [task.status for task in (await site.plan()).tasks.values()] == ["completed"] * 2
    assert [request.text.count("Use blue") for request in codex.model.requests] == [0, 0, 1, 1]
