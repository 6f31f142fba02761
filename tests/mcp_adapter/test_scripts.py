"""`taskcard login`, `run`, `step` and `call` as processes, and the manual's deploy script as it is printed there."""

import asyncio
import json
import os
import re
import signal
import socket
import sys
from pathlib import Path

import psutil
import pytest

from taskcard.tasks.model import Status
from taskcard.tasks.runs import RunState
from tests.fakes.agent_server import agent_server, only_server
from tests.fakes.serving import taskcard as taskcard_command
from tests.fakes.serving import until
from tests.mcp_adapter.outside import ANN, TASKCARD, isolated, run
from tests.mcp_adapter.runs import buttons_of, card_of, runs_of, said

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs" / "runs.md"
# Stands for the project's own build. It fails at the step that $BROKEN names.
MAKE = """#!/bin/sh
echo "$1" >> made
echo "secret output"
[ "$1" != "$BROKEN" ] || exit 7
"""


@pytest.fixture
def job(tmp_path):
    """A CI job's folder, which is also its home."""
    (folder := tmp_path / "job").mkdir()
    [script] = re.findall(r"```bash\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(script.splitlines()) < 10
    for name, text in (("deploy.sh", script), ("make", MAKE)):
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture
def env(site, token, job):
    return {"TASKCARD_URL": site.url, "TASKCARD_TOKEN": token, "PATH": f"{job}{os.pathsep}{isolated(job)['PATH']}"}


@pytest.fixture
def closed_port():
    """Ours, and not listened on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def deploy(job, env, **more):
    return asyncio.create_task(run(job, TASKCARD, "run", "--title", "Deploy", "--", "./deploy.sh", **env | more))


def made(job):
    return (job / "made").read_text().split() if (job / "made").exists() else []


async def offered(site, label):
    async def data():
        return next((buttons_of(site, each).get(label) for each in await runs_of(site)), None)

    await until(data)
    return await data()


@pytest.mark.parametrize(
    ("label", "steps", "status", "line"),
    [
        ("Approve 3", ["build", "test", "deploy"], 0, "✅ Deploy: finished."),
        ("Skip 3", ["build", "test"], 0, "✅ Deploy: finished."),
        ("Stop", ["build", "test"], 143, "⏹️ Deploy: stopped."),
    ],
)
async def test_the_deploy_script_waits_for_a_persons_word(site, job, env, label, steps, status, line):
    running = deploy(job, env)
    await offered(site, "Approve 3")
    assert made(job) == ["build", "test"]
    await site.dispatcher.press(ANN, await offered(site, label))

    ran = await running
    assert (ran.status in (status, status and 1), made(job)) == (True, steps), ran.err
    assert await said(site) == [(line, False)]
    assert [card_of(site, each) for each in await runs_of(site)] == [None]
    assert await site.subjects() == []
    assert not list(job.rglob("*.db"))


async def test_a_failed_step_passes_its_code_on_and_shows_no_output(site, job, env):
    ran = await deploy(job, env, BROKEN="test")
    assert (ran.status, made(job), ran.out) == (7, ["build", "test"], "secret output\n" * 2)
    [failed] = await runs_of(site)
    assert [row.text.split(" · 0s")[0] for row in card_of(site, failed).rows][1:] == [
        "❌ #2 Test · exit code 7",
        "⬜ #3 Deploy",
        "❌ The run: failed with exit code 7.",
    ]
    assert await said(site) == [("❌ Deploy: failed with exit code 7. Failed: #2 Test.", True)]


async def test_an_approval_that_times_out_runs_nothing(site, job, env):
    step = ["taskcard", "step", "Ship", "--approve", "--timeout", "0", "--", "make", "ship"]
    ran = await run(job, TASKCARD, "run", "--", *step, **env)
    [ended] = await runs_of(site)
    assert (ran.status, made(job), ended.title) == (1, [], "taskcard · job")
    assert ended.tasks[1].failure == "not run: nobody decided in time"


async def test_without_the_server_the_script_runs_up_to_its_approval(job, env, closed_port):
    ran = await deploy(job, env, TASKCARD_URL=closed_port)
    assert (ran.status, made(job)) == (1, ["build", "test"])
    assert [line[:28] for line in ran.err.splitlines()] == [
        "taskcard: The server at http",
        "taskcard: Deploy is not run:",
    ]


async def test_a_command_gets_the_input_and_a_token_for_its_run_alone(site, job, env):
    script = (
        """cat; echo "$TASKCARD_TOKEN"; taskcard call TaskCreate '{"subject": "A", "description": "a"}' >&2; exit 3"""
    )
    ran = await run(job, TASKCARD, "run", "--", "sh", "-c", script, stdin=b"typed\n", **env)
    typed, secret = ran.out.split()
    [ended] = await runs_of(site)
    assert (ran.status, typed, ended.tasks[1].status, await site.subjects()) == (3, "typed", Status.PENDING, [])
    assert secret != env["TASKCARD_TOKEN"]
    assert await site.status(secret) == 401


@pytest.mark.parametrize("how", ["signal", "stop"])
async def test_a_plain_command_shows_as_running_until_it_is_ended(site, job, env, how):
    script = "sleep 600 & echo $! > child; wait" if how == "stop" else "echo $$ > child; exec sleep 600"
    process = await asyncio.create_subprocess_exec(
        TASKCARD, "run", "--", "sh", "-c", script, cwd=job, env=isolated(job) | env
    )
    stop = await offered(site, "Stop")
    await until(lambda: (job / "child").exists() and (job / "child").read_text().strip())
    child = psutil.Process(int((job / "child").read_text()))
    assert [row.text for row in card_of(site, (await runs_of(site))[0]).rows] == ["⚙️ Running, started"]
    await site.dispatcher.press(ANN, stop) if how == "stop" else process.send_signal(signal.SIGTERM)
    assert await process.wait() == 143
    assert not child.is_running() or child.status() == psutil.STATUS_ZOMBIE
    assert (await runs_of(site))[0].run.state is (RunState.STOPPED if how == "stop" else RunState.FAILED)


async def test_login_keeps_the_token_for_its_owner_and_its_server(site, token, job, closed_port):
    assert "taskcard login" in (await run(job, TASKCARD, "run", "--", "true")).err
    assert (await run(job, TASKCARD, "login", site.url, stdin=b"tc_wrong\n")).status == 2
    assert not list(job.rglob("login.json"))

    ran = await run(job, TASKCARD, "login", f" {site.url}/mcp/", stdin=f" {token}\r\n".encode())
    [kept] = job.rglob("login.json")
    assert (ran.status, kept.stat().st_mode & 0o777, token in ran.out + ran.err) == (0, 0o600, False)
    assert (await run(job, TASKCARD, "run", "--", "no-such-program")).status == 127
    assert (await run(job, TASKCARD, "run", "--", "true", TASKCARD_URL=closed_port)).status == 2
    assert (await run(job, TASKCARD, "run", "--", "true", TASKCARD_TOKEN="tc_wrong")).status == 2


async def test_a_step_outside_a_run_is_refused(job, env):
    ran = await run(job, TASKCARD, "step", "Build", "--", "make", "build", **env)
    assert (ran.status, made(job)) == (2, [])
    assert "taskcard run" in ran.err


async def test_run_and_step_import_no_server_code(job):
    program = "import sys, taskcard_cli.running.run, taskcard_cli.running.step; print(*sys.modules)"
    loaded = {name.partition(".")[0] for name in (await run(job, sys.executable, "-c", program)).out.split()}
    assert "taskcard_cli" in loaded
    assert not loaded & {"asyncio", "typer", "pydantic", "sqlalchemy", "psutil", "taskcard_server"}


async def test_a_refusal_and_a_bad_token_have_different_exit_codes(site, token, job):
    def call(secret):
        env = {"TASKCARD_URL": site.url, "TASKCARD_TOKEN": secret}
        return run(job, TASKCARD, "call", "TaskUpdate", "-", stdin=b'{"id": 9, "status": "done"}', **env)

    refused, shut_out = await call(token), await call("tc_wrong")
    assert (refused.status, json.loads(refused.out)["success"]) == (1, False)
    assert (shut_out.status, shut_out.out) == (2, "")
    assert "401" in shut_out.err
    assert "/tasks connect" in shut_out.err


@pytest.mark.parametrize("has_plan", [True, False])
async def test_a_step_that_people_may_have_held_does_not_run_while_the_server_is_away(tmp_path, has_plan):
    with agent_server() as server:
        env = only_server(server.url) | {"TMPDIR": tmp_path}
        if has_plan:
            await taskcard_command(tmp_path, "step", "--plan", "Build", "Deploy", env=env)
    done = await taskcard_command(tmp_path, "step", "Deploy", "--timeout", "0", "--", "touch", "deployed", env=env)
    assert (done.code, (tmp_path / "deployed").exists()) == ((1, False) if has_plan else (0, True))
