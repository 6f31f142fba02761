"""What the database promises whatever is stored in it: syncs, deadlines, erasure, and a cache for full lists."""

import asyncio
import random
import sqlite3
import time
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import text

import taskcard
from taskcard.api import lists_of
from taskcard.service import accounts
from taskcard.store import database, engine
from taskcard.store.cache import Cached, TaskCache
from taskcard.store.database import Database

ANN, BOB = (taskcard.Scope("slack", user, f"T1/D{user}") for user in ("U1", "U2"))


async def test_sqlite_syncs_each_commit(lists):
    assert await lists.database.read(lambda connection: connection.scalar(text("PRAGMA synchronous"))) == 2


def count_up(connection):
    return connection.scalar(text("UPDATE counter SET n = n + 1 RETURNING n"))


@pytest.fixture
async def counter(any_database_url, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 1)
    opened = Database(any_database_url)
    await opened.write(lambda connection: connection.execute(text("CREATE TABLE counter AS SELECT 0 AS n")))
    yield opened
    await opened.close()


@contextmanager
def locked(counter):
    with engine.make_engine(counter.url).connect() as other:
        if counter.is_sqlite:
            other.execute(text("BEGIN IMMEDIATE"))
        count_up(other)
        yield


@pytest.mark.slow
async def test_writes_behind_a_lock_share_one_wait(counter):
    with locked(counter):
        started = time.monotonic()
        results = await asyncio.gather(*(counter.write(count_up) for _ in range(48)), return_exceptions=True)
        waited = time.monotonic() - started
    assert all(isinstance(result, taskcard.StoreUnavailable) and "lock" in str(result) for result in results)
    assert 0.8 < waited < 4, "with a wait each, it takes 48 s on SQLite and 8 s on PostgreSQL"

    with locked(counter):
        patient = asyncio.ensure_future(counter.write(count_up))
        await asyncio.sleep(0.3)
    assert await patient == 1


@pytest.mark.slow
async def test_a_queue_that_is_longer_than_the_wait_is_not_refused(counter):
    def slowly(connection):
        number = count_up(connection)
        time.sleep(0.05)
        return number

    assert sorted(await asyncio.gather(*(counter.write(slowly) for _ in range(40)))) == list(range(1, 41))


def found_in(folder, word):
    return [file.name for file in folder.glob("tasks.db*") if word.encode() in file.read_bytes()]


@pytest.mark.parametrize("small", [True, False])
async def test_a_removed_account_leaves_no_text_beside_a_running_server(
    tmp_path, service, database_url, monkeypatch, small
):
    """Rows that grow and shrink are moved between pages, which leaves pieces that deleting them does not reach."""
    monkeypatch.setattr(database, "QUICK_REWRITE_BYTES", 2**30 if small else 0)
    chance, people = random.Random(2), {"hush": service.tasks(ANN), "kept": service.tasks(BOB)}
    for word, tasks in people.items():
        await tasks.call("TaskCreate", {"tasks": [{"subject": word, "description": word}] * 60})
    for _ in range(300):
        word = chance.choice(list(people))
        change = {"taskId": chance.randint(1, 60), "description": f"{word} " * chance.randint(1, 150)}
        assert not (await people[word].call("TaskUpdate", change)).is_error
    assert found_in(tmp_path, "hush")
    async with taskcard.connect(database_url) as command:
        await accounts.remove(lists_of(command), "slack", "U1")
        assert found_in(tmp_path, "hush") == [] != found_in(tmp_path, "kept")


@pytest.mark.parametrize("what", ["user", "conversation"])
async def test_the_apis_removals_leave_no_text(tmp_path, service, what):
    await service.tasks(ANN).call("TaskCreate", {"subject": "hush", "description": "hush " * 5_000})
    assert found_in(tmp_path, "hush")
    await getattr(service, f"remove_{what}")("slack", getattr(ANN, what))
    assert found_in(tmp_path, "hush") == []


async def test_erasing_outlasts_a_long_reader_and_holds_nobody_up(tmp_path, service, monkeypatch, caplog):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 0.3)
    await service.tasks(ANN).call("TaskCreate", {"subject": "hush", "description": "hush"})
    with closing(sqlite3.connect(tmp_path / "tasks.db")) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM taskcard_tasks").fetchall()
        await service.remove_user("slack", "U1")
        assert "not yet erased" in caplog.text
        assert not (await service.tasks(BOB).call("TaskCreate", {"subject": "a", "description": "b"})).is_error
    async with asyncio.timeout(60):
        while found_in(tmp_path, "hush"):
            await asyncio.sleep(0.1)


async def test_a_full_list_of_the_costliest_text_stays_cached_beside_others(service, lists):
    full, small = service.tasks(ANN), service.tasks(BOB)
    for _ in range(20):
        batch = [{"subject": "A", "description": "🐎" + "a" * 8_300}] * 100
        assert not (await full.call("TaskCreate", {"tasks": batch})).is_error
    await small.call("TaskCreate", {"subject": "a", "description": "b"})
    statements = []
    await lists.database.read(lambda c: c.connection.driver_connection.set_trace_callback(statements.append))
    for tasks in (full, small, full, small):
        assert not (await tasks.call("TaskUpdate", {"taskId": 1, "metadata": {"n": len(statements)}})).is_error
    assert statements and not [sql for sql in statements if sql.startswith("SELECT taskcard_tasks.")]


def test_a_list_that_outweighs_the_cache_is_kept_alone():
    cache = TaskCache(capacity=10_000)
    cache.put("small", Cached(1, {}, 10))
    cache.put("huge", Cached(1, {}, 20_000))
    assert cache.get("huge", 1) and not cache.get("small", 1)
