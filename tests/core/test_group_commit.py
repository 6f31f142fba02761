"""On SQLite, calls that wait share a transaction. None is answered before its commit, and none spoils another."""

import asyncio
import sqlite3
import threading
from contextlib import asynccontextmanager, closing

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

import taskcard
from taskcard.store import transactions, waiting
from taskcard.store.database import Database
from tests.core.lists import create, statuses
from tests.core.teams import Group


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(transactions, "GROUP_SECONDS", 60)


@pytest.fixture
async def database(database_url):
    opened = Database(database_url)
    await opened.outside_transaction(lambda connection: connection.scalar(text("PRAGMA journal_mode = WAL")))
    await opened.write(lambda connection: connection.execute(text("CREATE TABLE notes (note UNIQUE)")))
    yield opened
    await opened.close()


@asynccontextmanager
async def together(database, *calls):
    """They all wait before the first begins. Yields their futures, and the statements that begin a transaction."""
    is_held, go, begun = threading.Event(), threading.Event(), []

    def hold_the_thread(connection):
        connection.connection.driver_connection.set_trace_callback(lambda s: "BEGIN" in s and begun.append(s))
        is_held.set()
        go.wait()

    holding = asyncio.ensure_future(database.outside_transaction(hold_the_thread))
    await asyncio.to_thread(is_held.wait)
    futures = [asyncio.ensure_future(call) for call in calls]
    await asyncio.sleep(0)
    go.set()
    yield futures, begun
    await asyncio.wait([holding, *futures])


def adding(*notes, then=lambda: None):
    def work(connection):
        for note in notes:
            connection.execute(text("INSERT INTO notes VALUES (:note)"), {"note": note})
        return then()

    return work


def committed(database):
    with closing(sqlite3.connect(database.place)) as other:
        return [note for (note,) in other.execute("SELECT note FROM notes ORDER BY rowid")]


async def test_forty_writers_share_one_commit_and_a_refusal_spoils_none(service, lists):
    writers = [service.tasks(taskcard.Scope("slack", f"U{number}", "T1/C1")) for number in range(40)]
    for tasks in writers:
        await create(tasks, "One", "Two")
    # Every fifth makes a cycle, which is refused only after its list has been changed in memory.
    change = {"taskId": 2, "status": "completed"}
    calls = [
        tasks.call("TaskUpdate", change | ({"addBlockedBy": [1], "addBlocks": [1]} if number % 5 == 4 else {}))
        for number, tasks in enumerate(writers)
    ]
    async with together(lists.database, *calls) as (futures, begun):
        pass
    assert len(begun) == 1
    for number, (tasks, future) in enumerate(zip(writers, futures, strict=True)):
        is_refused = number % 5 == 4
        assert future.result().is_error == is_refused
        assert (await statuses(tasks))[2] == ("pending" if is_refused else "completed")


@pytest.mark.parametrize("place", range(3))
async def test_a_call_that_fails_half_way_leaves_nothing(database, place):
    works = [adding("a"), adding("b")]
    works.insert(place, adding("half", "half"))
    async with together(database, *map(database.write, works)) as (futures, _):
        pass
    assert [type(future.exception()) for future in futures].index(IntegrityError) == place
    assert committed(database) == ["a", "b"]


async def test_nobody_is_answered_before_the_commit(database):
    reached, go, rung = threading.Event(), threading.Event(), []
    calls = (
        database.write(adding("a"), then=lambda: rung.append("a")),
        database.read(lambda connection: connection.scalar(text("SELECT count(*) FROM notes"))),
        database.write(adding("a")),
        database.write(adding("b", then=lambda: (reached.set(), go.wait()))),
    )
    async with together(database, *calls) as (futures, _):
        await asyncio.to_thread(reached.wait)
        await asyncio.sleep(0)
        before = [future.done() for future in futures], rung.copy(), committed(database)
        go.set()
    assert before == ([False] * 4, [], [])
    assert (futures[1].result(), type(futures[2].exception())) == (1, IntegrityError)
    assert (rung, committed(database)) == (["a"], ["a", "b"])


async def test_a_change_too_big_for_the_disk_fails_alone(database):
    await database.outside_transaction(lambda connection: connection.scalar(text("PRAGMA max_page_count = 20")))
    rung = []
    works = {"a": adding("a"), "b": adding("b"), "big": adding("x" * 10**6), "c": adding("c")}
    calls = [database.write(work, then=lambda name=name: rung.append(name)) for name, work in works.items()]
    async with together(database, *calls) as (futures, _):
        pass
    assert isinstance(futures[2].exception(), taskcard.StoreUnavailable)
    assert committed(database) == rung == ["a", "b", "c"]


async def test_a_transaction_takes_in_others_only_for_a_moment(database, monkeypatch):
    monkeypatch.setattr(transactions, "GROUP_SECONDS", 0)
    async with together(database, *(database.write(adding(note)) for note in "abc")) as (_, begun):
        pass
    assert len(begun) == 3


async def for_a_person(database, work):
    with waiting.for_a_person():
        return await database.write(work)


async def test_people_go_first_and_share_a_commit_that_waits_for_nobody_else(database, monkeypatch):
    monkeypatch.setattr(waiting, "HEAD_START_SECONDS", 60)
    calls = (
        database.write(adding("agent 1")),
        for_a_person(database, adding("Ann")),
        database.write(adding("agent 2", then=lambda: committed(database))),
        for_a_person(database, adding("Bob")),
    )
    async with together(database, *calls) as (futures, begun):
        pass
    assert committed(database) == ["Ann", "Bob", "agent 1", "agent 2"]
    assert (len(begun), futures[2].result()) == (2, ["Ann", "Bob"])


async def test_nobody_passes_a_call_that_has_waited_long(database, monkeypatch):
    monkeypatch.setattr(waiting, "HEAD_START_SECONDS", 0)
    async with together(database, database.write(adding("lease")), for_a_person(database, adding("Ann"))):
        pass
    assert committed(database) == ["lease", "Ann"]


async def test_a_hold_passes_the_changes_that_wait(lists, monkeypatch):
    monkeypatch.setattr(waiting, "HEAD_START_SECONDS", 60)
    monkeypatch.setattr(transactions, "GROUP_SECONDS", 0)
    group, may_go_on = Group(lists), threading.Semaphore(0)
    await create(group.tasks, "Build", "Deploy")
    backlog = [asyncio.ensure_future(lists.database.write(lambda _: may_go_on.acquire())) for _ in range(40)]
    start = asyncio.ensure_future(group.tasks.call("TaskUpdate", {"taskId": 2, "status": "in_progress"}))
    hold = asyncio.ensure_future(group.command("Ann", "hold 2"))
    for each in backlog:
        await asyncio.sleep(0)
        may_go_on.release()
        await each
    await hold
    assert 'held by "Ann"' in (await start).data["error"]
