"""The store, on both databases."""

import asyncio
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import func, select, text

import taskcard
from taskcard.api import lists_of
from taskcard.errors import ListGone, TurnBusy, TurnLost
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import open_lists
from taskcard.store import engine, feed, leases, schema, seen_events
from taskcard.store.cache import Cached, TaskCache
from taskcard.store.tables import METADATA
from taskcard.store.tables.lists import TASKS
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from tests.core.lists import ANN, SCOPE, create, ok, statuses, stored, task, update


@pytest.fixture
async def service(any_database_url, clock):
    async with taskcard.connect(any_database_url, clock=clock) as service:
        yield service


async def test_the_migrations_build_exactly_the_tables(lists):
    def differences(connection):
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        return compare_metadata(context, METADATA)

    assert await lists.database.read(differences) == []


async def test_a_restart_changes_nothing(tasks, any_database_url, clock):
    clock.advance(microseconds=123_456)
    await tasks.begin_turn()
    await create(tasks, task("Ä 🙂 %s", metadata={"k": [1.5]}, owner="B"), task("B", blockedBy=["$1"]), "C", "D")
    clock.advance(seconds=5)
    await update(tasks, 1, status="completed")
    await update(tasks, 2, ANN, held=True)
    await update(tasks, 3, ANN, status="deleted")
    await tasks.assistant_message()
    async with taskcard.connect(any_database_url, clock=clock) as restarted:
        assert await stored(restarted.tasks(SCOPE)) == await stored(tasks)


async def test_a_failed_transaction_leaves_no_trace_in_the_cache(tasks, lists):
    await create(tasks, "A")

    def fail_after_saving(connection):
        opened = lists.store.open(connection, Address(SCOPE), lock=True)
        opened.task_list.drop([1])
        lists.store.save(connection, opened, 0)
        raise RuntimeError

    with pytest.raises(RuntimeError):
        await lists.database.write(fail_after_saving)
    assert await statuses(tasks) == {1: "in_progress"}


@pytest.mark.parametrize("what", ["user", "conversation"])
async def test_removal_takes_everything_and_the_next_list_is_a_new_one(service, tasks, lists, what):
    bystander = service.tasks(taskcard.Scope("slack", "U2", "C2"))
    for handle in (tasks, tasks.subagent("helper"), bystander):
        await create(handle, "A")
    old = await stored(tasks)
    await getattr(service, f"remove_{what}")("Slack", getattr(SCOPE, what))
    assert await lists.database.read(lambda c: c.scalar(select(func.count()).select_from(TASKS))) == 1
    late = AgentSession(lists, Address(SCOPE, root_id=old.id), Driver.HOSTED)
    for _ in range(2):
        for session in (late, late.subagent("helper")):
            with pytest.raises(ListGone):
                await session.call("TaskCreate", task("Late"))
        await create(tasks, "B")
    assert (await stored(tasks)).id != old.id


async def test_a_moved_conversation_answers_to_both_keys(service, lists):
    old, new = (service.tasks(taskcard.Scope("telegram", "5", key)) for key in ("-1", "-1001"))
    await create(old, "A")
    await create(old.subagent("helper"), "H")
    await new.begin_turn()
    await lists.move_conversation("telegram", "-1", "-1001")
    await create(old, "B")
    assert list(await statuses(new)) == [1, 2]
    assert list(await statuses(new.subagent("helper"))) == [1]
    await service.remove_conversation("telegram", "-1")
    assert await stored(new) is None


async def test_one_holder_has_the_turn_until_its_lease_runs_out(lists, clock):
    one, two = (AgentSession(lists, Address(SCOPE), Driver.HOSTED, holder=name) for name in ("one", "two"))
    await one.begin_turn()
    clock.advance(seconds=20)
    await one.renew()
    clock.advance(seconds=20)
    with pytest.raises(TurnBusy):
        await two.begin_turn()
    clock.advance(seconds=10)
    await two.begin_turn()
    with pytest.raises(TurnLost):
        await one.call("TaskCreate", task("Late"))


async def test_another_processes_change_wakes_a_watcher(tasks, lists, any_database_url, monkeypatch):
    monkeypatch.setattr(feed, "POSTGRES_LOOK_SECONDS", 3600)
    async with taskcard.connect(any_database_url) as other:
        with lists.feed.watch(SCOPE) as watch:
            await asyncio.wait_for(watch.wait(), 30)  # it rings once as it starts to listen
            await create(other.tasks(SCOPE), "A")
            await asyncio.wait_for(watch.wait(), 30)
    assert await statuses(tasks) == {1: "in_progress"}


async def test_leases_and_events_count_once(lists):
    write = lists.database.write
    attempts = [("one", 0), ("two", 9), ("one", 9), ("two", 18), ("two", 19)]
    taken = [await write(lambda c, a=attempt: leases.take(c, "job", *a, 10)) for attempt in attempts]
    assert taken == [True, False, True, False, True]
    times = [0, 1, seen_events.REMEMBERED_SECONDS]
    assert [await write(lambda c, t=t: seen_events.first_time(c, "slack", "E1", t)) for t in times] == [
        True,
        False,
        True,
    ]


@pytest.mark.slow
async def test_several_processes_can_create_the_database_at_once(any_database_url):
    program = (
        "import asyncio, sys, taskcard\n"
        "async def main():\n"
        "    async with taskcard.connect(sys.argv[1]) as service:\n"
        "        tasks = service.tasks(taskcard.Scope('slack', 'U1', 'T1/C1/1.1'))\n"
        "        await tasks.call('TaskCreate', {'subject': 'A', 'description': 'a'})\n"
        "asyncio.run(main())"
    )
    processes = [
        await asyncio.create_subprocess_exec(sys.executable, "-c", program, any_database_url) for _ in range(3)
    ]
    assert [await process.wait() for process in processes] == [0, 0, 0]
    async with taskcard.connect(any_database_url) as service:
        assert list(await statuses(service.tasks(SCOPE))) == [1, 2, 3]


async def test_a_newer_database_is_refused_untouched(database_url):
    path = Path(database_url.removeprefix("sqlite:///"))
    with closing(sqlite3.connect(path)) as newer, newer:
        newer.execute(f"CREATE TABLE {schema.VERSION_TABLE} AS SELECT '9999' AS version_num")
    before = path.read_bytes()
    with pytest.raises(taskcard.SetupError, match="newer release"):
        async with taskcard.connect(database_url):
            pass
    assert path.read_bytes() == before


async def test_a_script_never_upgrades_a_database_that_a_server_uses(lists, any_database_url, clock, monkeypatch):
    await lists.database.write(lambda c: leases.take(c, leases.SERVER, "server", clock.seconds(), 30))
    monkeypatch.setattr(schema, "REVISIONS", [*schema.REVISIONS, "9999"])
    with pytest.raises(taskcard.SetupError, match="is using it"):
        async with open_lists(any_database_url, now=clock.seconds, upgrade_in_use=False):
            pass


async def test_a_locked_database_gives_a_clear_error_and_recovers(database_url, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 0.05)
    async with taskcard.connect(database_url) as service:
        with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"))) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(taskcard.StoreUnavailable, match="locked"):
                await create(service.tasks(SCOPE), "A")
        assert (await create(service.tasks(SCOPE), "A"))[0]["id"] == "1"


async def test_a_full_database_gives_a_clear_error_and_recovers(database_url):
    async with taskcard.connect(database_url) as service:
        tasks, run = service.tasks(SCOPE), lists_of(service).database.outside_transaction
        await create(tasks, "A")
        await run(lambda c: c.scalar(text("PRAGMA max_page_count = 1")))
        with pytest.raises(taskcard.StoreUnavailable, match="full") as caught:
            await update(tasks, 1, description="secret" * 10_000)
        assert "secret" not in str(caught.value)
        assert (await ok(tasks, "TaskGet", {"id": 1}))["task"]["description"] == "private A"
        await run(lambda c: c.scalar(text("PRAGMA max_page_count = 100000")))
        await update(tasks, 1, description="secret" * 10_000)


@pytest.mark.slow
async def test_postgresql_can_go_away_and_come_back(postgres):
    async with taskcard.connect(postgres.new_database()) as service:
        tasks = service.tasks(SCOPE)
        await create(tasks, "A")
        await asyncio.to_thread(postgres.restart)
        await create(tasks, "B")
        await asyncio.to_thread(postgres.stop)
        try:
            with pytest.raises(taskcard.StoreUnavailable, match="not available"):
                await create(tasks, "Lost")
        finally:
            await asyncio.to_thread(postgres.start)
        assert (await create(tasks, "C"))[0]["id"] == "3"


@pytest.mark.parametrize(
    "url", ["tasks.db", "mysql://ann:hunter2@127.0.0.1/x", "postgresql://ann:hunter2@127.0.0.1:x/y"]
)
async def test_a_bad_url_is_explained_without_its_password(url):
    with pytest.raises(taskcard.SetupError, match="sqlite:///") as caught:
        async with taskcard.connect(url):
            pass
    assert "hunter2" not in str(caught.value)


async def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes " * 100)
    with pytest.raises(taskcard.TaskcardError, match="not a database"):
        async with taskcard.connect(f"sqlite:///{path}"):
            pass
    assert path.read_text() == "my notes " * 100


def test_the_cache_is_bounded_in_bytes():
    cache = TaskCache(capacity=10_000)
    for name in "abc":
        cache.put(name, Cached(1, {}, 4_000))
    assert [bool(cache.get(name, 1)) for name in "abc"] == [False, True, True]
    assert cache.get("c", 2) is None


async def test_on_postgresql_no_change_notifies_and_a_lost_notification_only_delays(postgres, monkeypatch):
    monkeypatch.setattr(feed, "POSTGRES_LOOK_SECONDS", 0.2)
    url = postgres.new_database()
    async with taskcard.connect(url) as watching, taskcard.connect(url) as dying:
        lists = lists_of(watching)
        monkeypatch.setattr(lists_of(dying).feed, "announce", lambda topics: None)  # as if killed after its commit
        async with await psycopg.AsyncConnection.connect(autocommit=True, **lists.database.driver_options) as spy:
            await spy.execute("LISTEN taskcard")
            with lists.watch(SCOPE) as watch:
                await asyncio.wait_for(watch.wait(), 30)
                await create(dying.tasks(SCOPE), "A")
                await asyncio.wait_for(watch.wait(), 30)
            await spy.execute('NOTIFY taskcard, \'["marker", "none"]\'')
            assert ["marker" in each.payload async for each in spy.notifies(stop_after=1)] == [True]
