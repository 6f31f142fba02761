"""The real Claude Code, with and without `taskcard run`."""

import asyncio
import json
import os
import signal

import pytest

from taskcard.tasks.requests import Result
from taskcard.views.actions import Verb
from taskcard_mcp import hook
from taskcard_mcp.claude_code import prepare
from tests.fakes.model import after, call, say
from tests.fakes.serving import until
from tests.mcp_adapter.outside import plan_of

CREATE = call("mcp__taskcard__TaskCreate", plan_of("One", "Two"))


def touch(name):
    return call("Bash", {"command": f"touch {name}"})


def told(request):
    return json.dumps(request.messages)


@pytest.fixture
def command(claude, site, token):
    claude.env |= {"TASKCARD_URL": site.url, "TASKCARD_TOKEN": token, "TASKCARD_HOOK_TIMEOUT": "9"}
    trusted = {"hasCompletedOnboarding": True, "projects": {str(claude.project): {"hasTrustDialogAccepted": True}}}
    (claude.home / ".claude.json").write_text(json.dumps(trusted))
    return lambda *arguments: prepare(["claude", *arguments, "--permission-mode", "default"], site.url, approvals=True)


async def stop_button(site, *, shown):
    async def is_so():
        return ("Stop" in await site.buttons()) == shown

    await until(is_so)


async def test_a_hold_overtakes_a_message_and_the_chat_approves_the_next(claude, site, command):
    async def hold(_):
        await site.press("Hold 2")
        return touch("stale") + touch("staler")

    claude.model.add(CREATE, hold, touch("approved"), say("Finished"))
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": "touch own-hook"}]}]}
    server = {"type": "http", "url": f"{site.url}/mcp", "headers": {"Authorization": "Bearer ${TASKCARD_TOKEN}"}}
    own = ["--settings", json.dumps({"hooks": hooks}), "--disallowedTools", "WebFetch"]
    own += ["--mcp-config", json.dumps({"mcpServers": {"own": server}})]
    process = await claude.start(*command("Go", "-p", *own))
    request = await site.request()
    assert (request.tool, request.text) == ("Bash", "command: touch approved")
    await site.answer(request, Verb.APPROVE)
    assert (await process.ended()).out == "Finished\n"

    first, _, third, _ = claude.model.requests
    assert {"mcp__taskcard__TaskCreate", "mcp__own__TaskCreate"} <= set(first.tools)
    assert not {"TaskCreate", "TodoWrite", "WebFetch"} & set(first.tools)
    assert "You keep a task list" in told(first)
    assert ["Not run" in result for result in third.tool_results[1:]] == [True, True]
    assert told(third).count("put it on hold") == 1
    assert {path.name for path in claude.project.iterdir()} == {".git", "approved", "own-hook"}
    assert not (claude.home / ".claude/settings.json").exists()


async def test_stop_holds_while_a_background_subagent_works(claude, site, command):
    stopped = asyncio.Event()
    delegate = call("Agent", {"description": "Look", "prompt": "Subagent's job", "run_in_background": True})
    parent = [CREATE, delegate, say("Waiting"), touch("parent"), say("Finished")]

    def step(request):
        is_subagent = any("Subagent's job" in text for text in request.user_texts)
        return after(stopped, touch("subagent")) if is_subagent else parent.pop(0)

    claude.model.script = step
    terminal = await claude.terminal(*command("Go", "--allowedTools", "Bash"))
    await terminal.shows("● Waiting")
    await asyncio.sleep(2)  # for its Stop hook
    await site.press("Stop")
    stopped.set()

    async def has_stopped():
        return not (await site.plan()).in_turn(site.lists.now())

    await until(has_stopped)
    assert len(parent) == 2
    assert {path.name for path in claude.project.iterdir()} == {".git"}

    parent.pop(0)
    await site.write("Sum it up")
    await terminal.shows("Finished")
    assert "Sum it up" in told(claude.model.requests[-1])


async def test_terminal_and_chat_share_the_prompts_and_a_message_wakes_it(claude, site, command, clock):
    slow = call("Bash", {"command": "touch first; until test -e go; do sleep 0.1; done"})
    claude.model.add(CREATE, slow, touch("second"), say("Idle now"))
    terminal = await claude.terminal(*command("Go"))
    request = await site.request()
    await terminal.shows("Do you want to proceed")
    await asyncio.sleep(1)  # a new dialog takes no keys
    await terminal.keys("Enter")
    await until((claude.project / "first").exists)
    assert await site.result(request) is Result.WITHDRAWN
    (claude.project / "go").touch()
    await site.answer(await site.request(), Verb.APPROVE)
    assert "Do you want to proceed" not in await terminal.shows("Idle now")
    await stop_button(site, shown=False)

    claude.model.add(touch("third"))
    await site.write("One more file")
    await site.request()
    assert "One more file" in told(claude.model.requests[-1])
    await site.press("Stop")
    assert "Do you want to proceed" not in await terminal.shows("Stopped from the task card", "Interrupted")
    assert {path.name for path in claude.project.iterdir()} == {".git", "first", "go", "second"}

    claude.model.add(after(asyncio.Event(), say("Never")))
    await terminal.enter("Think long")
    await claude.model.until(lambda: not claude.model.script)
    await stop_button(site, shown=True)
    assert "Operation stopped" not in await terminal.screen()  # as it would be after a second waking
    await terminal.keys("Escape")
    await stop_button(site, shown=False)


async def test_run_needs_nothing_else_and_without_approvals_asks_nobody(claude, site, command):
    claude.model.add(CREATE, touch("unasked"), say("Finished"))
    ran = await claude.run("taskcard", "run", "--no-approvals", "--", "claude", "Go", "-p", "--permission-mode=default")
    assert (ran.status, ran.out) == (0, "Finished\n")
    assert json.loads(claude.model.requests[-1].tool_results[0])["success"]
    assert await site.subjects() == []  # the run has a list of its own
    assert not (claude.project / "unasked").exists()
    assert not list(claude.temporary.glob("taskcard-claude-*"))


async def test_the_printed_settings_warn_deny_after_a_message_and_notice_a_kill(claude, site, command, token):
    await site.call(token, "TaskCreate", plan_of("One"))
    own_task = call("TaskCreate", {"subject": "Unseen", "description": "x"})
    claude.model.add(own_task, touch("stale"), after(asyncio.Event(), say("Never")))
    options = ["--allowedTools", "TaskCreate", "--permission-mode=default", "--settings", json.dumps(hook.settings())]
    terminal = await claude.terminal("claude", "Go", *options)
    assert "not shown on the task card" in await terminal.shows("Do you want to proceed")
    assert not (await site.plan()).requests
    await site.write("Not that file")
    await claude.model.until(lambda: not claude.model.script)
    assert "Not that file" in claude.model.requests[-1].tool_results[-1]

    await stop_button(site, shown=True)
    os.kill(int(await terminal.tmux("display-message", "-p", "#{pane_pid}")), signal.SIGKILL)
    await stop_button(site, shown=False)
