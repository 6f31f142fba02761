"""`taskcard call` against a server, and the manual's deploy script as it is printed there."""

import asyncio
import json
import re
import shutil
from pathlib import Path

import pytest

from taskcard.tasks.model import Status
from tests.fakes.needs import missing
from tests.fakes.serving import until
from tests.mcp_adapter.outside import TASKCARD, plan_of, run

MANUAL = Path(__file__).parents[2] / "docs" / "own-agent.md"
# Stands for the project's own build: it waits for the file `go`, and fails at the step that $BROKEN names.
MAKE = """#!/bin/sh
until [ -e go ]; do sleep 0.05; done
echo "$1" >> made
[ "$1" != "$BROKEN" ]
"""


@pytest.fixture
def job(tmp_path):
    """A CI job's folder, which is also its home."""
    (folder := tmp_path / "job").mkdir()
    return folder


@pytest.fixture
def deploy(site, token, job):
    if not shutil.which("bash"):
        missing("bash is not installed")
    [script] = re.findall(r"```bash\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (job / "deploy.sh").write_text(script)
    (job / "make").write_text(MAKE)
    (job / "make").chmod(0o755)
    env = {"TASKCARD_URL": site.url, "TASKCARD_TOKEN": token, "POLL_SECONDS": "0"}
    return lambda **more: run(job, "bash", "-c", 'PATH="$PWD:$PATH" exec bash deploy.sh', **env, **more)


async def test_the_deploy_script_reports_its_steps_and_waits_at_a_hold(site, deploy, job):
    refusals = []
    site.lists.after_tool_call.append(lambda _, refused, __: refused and refusals.append(1))
    running = asyncio.create_task(deploy())
    await until(site.subjects)
    await site.type("hold 3")
    (job / "go").touch()

    await until(lambda: refusals or running.done())
    assert (job / "made").read_text().split() == ["build", "test"]
    assert (await site.card()).heading == "Tasks · Ann · 2 of 3 done"
    await site.press("Release 3")

    ran = await running
    assert ran.status == 0, ran.err
    assert "Task 3 is on hold." in ran.out
    assert "released the hold" in ran.err
    assert (job / "made").read_text().split() == ["build", "test", "deploy"]
    assert await site.card() is None
    assert not list(job.rglob("*.db"))


async def test_the_deploy_script_shows_the_step_that_failed(site, token, deploy, job):
    await site.call(token, "TaskCreate", plan_of("From an earlier run"))
    (job / "go").touch()
    assert (await deploy(BROKEN="build")).status == 1
    assert (job / "made").read_text().split() == ["build"]
    assert await site.subjects() == ["From an earlier run", "Build", "Test", "Deploy"]
    build = (await site.plan()).tasks[2]
    assert (build.status, build.failure) == (Status.PENDING, "make build exited with 1")


@pytest.mark.parametrize("verb", ["done", "skip"])
async def test_the_deploy_script_leaves_out_a_held_step_that_a_person_settles(site, deploy, job, verb):
    refusals = []
    site.lists.after_tool_call.append(lambda _, refused, __: refused and refusals.append(1))
    running = asyncio.create_task(deploy())
    await until(site.subjects)
    await site.type("hold 3")
    (job / "go").touch()
    await until(lambda: refusals or running.done())
    await site.type(f"{verb} 3")

    ran = await running
    assert (ran.status, (job / "made").read_text().split()) == (0, ["build", "test"]), ran.err
    assert "make deploy is not run" in ran.out


async def test_a_refusal_and_a_bad_token_have_different_exit_codes(site, token, job):
    def call(secret):
        env = {"TASKCARD_URL": site.url, "TASKCARD_TOKEN": secret}
        return run(job, TASKCARD, "call", "TaskUpdate", "-", stdin=b'{"id": 9, "status": "done"}', **env)

    refused, shut_out = await call(token), await call("tc_wrong")
    assert (refused.status, json.loads(refused.out)["success"]) == (1, False)
    assert (shut_out.status, shut_out.out) == (2, "")
    assert "401" in shut_out.err
    assert "/tasks connect" in shut_out.err
