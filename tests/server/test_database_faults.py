"""A server outlasts a database that is locked, full or away, and says so plainly."""

import asyncio
import resource
import sqlite3
from contextlib import closing, contextmanager

import pytest
from typer.testing import CliRunner

from taskcard.store import schema
from taskcard_cli.app import build_app
from tests.fakes.postgres import free_port
from tests.fakes.serving import Serving, taskcard
from tests.server.outside import OutsideAgent
from tests.server.places import PRIVATE, all_show, plan

pytestmark = pytest.mark.slow

WHOSE = ("--platform", "slack", "--user", "U1", "--conversation", "T1/C1")


@contextmanager
def locked(server):
    with closing(sqlite3.connect(server.folder / "tasks.db", timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield "database is locked"


@contextmanager
def full(server):
    """No file of the process may grow past the size of the write-ahead log."""
    if not hasattr(resource, "prlimit"):
        pytest.skip("only Linux can limit a running process")
    size = (server.folder / "tasks.db-wal").stat().st_size
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    yield "disk"
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("fault", [locked, full])
async def test_a_change_is_refused_during_a_fault_and_works_after_it(tmp_path, world, service, fault):
    place = world.place("telegram")
    agent = await OutsideAgent.of(service, place.scope)
    async with Serving(tmp_path, world.env("telegram") | {"TASKCARD_ENDPOINTS": "mcp"}) as server:
        await server.ready()
        await agent.call(server, "TaskCreate", plan("Pack", "Book"))
        [card] = await all_show([place], "0 of 2 done")

        with fault(server) as cause:
            refusal = await agent.call(server, "TaskCreate", plan("Lost"))
            assert refusal.status == 503 and "database" in refusal.json["error"]
            await server.until(lambda: server.has_states({"database": "unavailable"}))
            assert [(await server.get(path)).status for path in ("/healthz", "/readyz")] == [200, 503]
            assert cause in server.log

        await server.ready()
        await place.press(card, "Done 2")
        assert await all_show([place], "1 of 2 done") == [card]
    assert "Traceback" not in server.log and PRIVATE not in server.log


async def test_a_call_on_a_locked_database_gets_one_line(tmp_path, service):
    with closing(sqlite3.connect(tmp_path / "tasks.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        done = await taskcard(tmp_path, "call", "TaskCreate", '{"subject": "a", "description": "b"}', *WHOSE)
    assert (done.code, done.out) == (2, "") and done.err.splitlines()[-1].endswith("database is locked")


async def test_a_server_that_cannot_reach_postgresql_at_its_start_exits_with_one_line(tmp_path):
    url = f"postgresql://ann:hunter2@127.0.0.1:{free_port()}/tasks"
    done = await taskcard(tmp_path, "serve", "--port", 0, "--database-url", url)
    [line] = done.err.splitlines()
    assert done.code == 2 and "is not available" in line and "hunter2" not in line


async def test_a_later_releases_call_does_not_upgrade_under_a_running_server(tmp_path, database_url, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(schema, "REVISIONS", [*schema.REVISIONS, "9999"])
    async with Serving(tmp_path, {"TASKCARD_ENDPOINTS": "none"}):
        arguments = ["call", "TaskList", *WHOSE, "--database-url", database_url]
        done = await asyncio.to_thread(CliRunner().invoke, build_app(["call"]), arguments)
    assert done.exit_code == 2 and "an older `taskcard serve` is using it" in done.stderr
