"""100,000 lists of five tasks, each with a posted card, and 10,000 turns that wait for an approval: what they cost."""

import asyncio
import random
import sqlite3
import time
from contextlib import closing
from statistics import median

from taskcard import Scope
from tests.benchmarks import delivery_rig as rig
from tests.benchmarks.approval import AGENT
from tests.benchmarks.figure import Figure
from tests.core.lists import ok, update
from tests.fakes.model import call
from tests.fakes.serving import Serving, until
from tests.server.places import all_show

FEW, MANY, IDLE_SECONDS, ROUNDS = 100, 100_000, 60, 30
WAITING = 10_000
TIMERS = "outbox WHERE due_at > strftime('%s') + 3600"


def scope(number):
    return Scope("slack", f"U{number}", f"T0HOME/C{number}")


def copy_list(folder, place, numbers):
    """Copies every row of this place's list, under other keys."""
    with closing(sqlite3.connect(folder / "tasks.db")) as database, database:
        [original] = database.execute("SELECT id FROM taskcard_lists WHERE user_id = ?", [place.scope.user])
        [request] = database.execute("SELECT id FROM taskcard_requests WHERE list_id = ?", original).fetchone() or [""]
        database.execute("CREATE TEMP TABLE copies (n, new_id)")
        database.executemany(
            "INSERT INTO copies VALUES (?, ?)", ((n, f"{random.getrandbits(56):014x}") for n in numbers)
        )
        for table in ("lists", "tasks", "cards", "requests", "outbox", "histories", "chats"):
            list_id = "id" if table == "lists" else "list_id"
            keys = {list_id: "new_id", "user_id": "'U' || n", "conversation": "'T0HOME/C' || n"}
            with_request = {"lists": "requests", "requests": "id", "outbox": "key", "histories": "suspended"}
            if name := with_request.get(table):
                keys[name] = f"replace({name}, '{request}', new_id)"
            columns = [keys.get(name, name) for _, name, *_ in database.execute(f"PRAGMA table_info(taskcard_{table})")]
            rows = f"SELECT {', '.join(columns)} FROM taskcard_{table} CROSS JOIN copies WHERE {list_id} = ?"
            database.execute(f"INSERT INTO taskcard_{table} {rows}", original)


def count_of(folder, rows):
    with closing(sqlite3.connect(folder / "tasks.db")) as database:
        return database.execute(f"SELECT count(*) FROM taskcard_{rows}").fetchone()[0]


async def fill(service, folder, world, count):
    """One list is really made and delivered. The rest are copies."""
    async with rig.delivering(service, world, "slack"):
        place = world.place("slack")
        await ok(service.tasks(place.scope), "TaskCreate", rig.plan())
        await all_show([place], "Step 1")
        await until(lambda: not count_of(folder, "outbox"))
    copy_list(folder, place, range(1, count))
    assert count_of(folder, "lists") == count


async def add_waiting(folder, world):
    """One turn really asks, and is stored. Its card and its request each keep a timer in the outbox."""
    place = world.place("slack")
    world.model.add(call("TaskCreate", rig.plan()), call("ops_deploy", {"service": "shop"}))
    agent = AGENT | {"TASKCARD_ALLOW": f"slack:{place.scope.user}"}
    async with Serving(folder, world.env("slack", model=True) | agent, name="asking") as server:
        await server.ready()
        await place.ask("Deploy the shop.")
        await all_show([place], "approval to run")
        await until(lambda: count_of(folder, "outbox") == count_of(folder, TIMERS) == 2)
        await server.terminate()
    copy_list(folder, place, range(MANY, MANY + WAITING - 1))


def assert_all_wait(folder):
    posted = "requests WHERE decision IS NULL AND message_id IS NOT NULL"
    for rows in ("lists WHERE waiting", "histories WHERE suspended IS NOT NULL", posted):
        assert count_of(folder, rows) == WAITING
    assert count_of(folder, TIMERS) == 2 * WAITING


async def idle_share(folder, world):
    async with rig.full_server(folder, world) as server:
        await asyncio.sleep(5)
        before = rig.cpu_seconds(server)
        await asyncio.sleep(IDLE_SECONDS)
        return (rig.cpu_seconds(server) - before) / IDLE_SECONDS


async def time_changes(service, numbers, take):
    times = []
    for number in numbers:
        tasks, started = service.tasks(scope(number)), time.perf_counter()
        await update(tasks, 2, subject=f"Take {take}")
        times.append(1000 * (time.perf_counter() - started))
    return times


async def measure():
    async with (
        rig.strict_world() as world,
        rig.scratch_service() as (small, small_folder),
        rig.scratch_service() as (large, large_folder),
    ):
        await fill(small, small_folder, world, FEW)
        await fill(large, large_folder, world, MANY)
        await add_waiting(large_folder, world)
        share = await idle_share(large_folder, world)
        assert_all_wait(large_folder)

        # In rounds that take turns, so that a busy moment of the machine falls on all three alike.
        few, many, unused = [], [], []
        for take in range(ROUNDS):
            few += await time_changes(small, range(1, FEW), take)
            many += await time_changes(large, range(MANY // FEW, MANY, MANY // FEW), take)
            unused += await time_changes(large, range(take + 1, MANY, MANY // FEW), take)
    few, many, unused = map(median, (few, many, unused))
    what = f"{MANY:,} stored lists"
    return [
        Figure(
            f"{what} and {WAITING:,} waiting requests: an idle server",
            f"{share:.2%} of a core",
            "under 1%",
            share < 0.01,
        ),
        Figure(
            f"{what}: a change to one of {FEW} in use",
            f"{many:.3f} ms, {many / few:.2f} times that with {FEW} stored",
            "at most 1.2 times",
            many <= 1.2 * few,
        ),
        Figure(f"{what}: a change to one that is not cached", f"{unused:.3f} ms, {unused / few:.2f} times"),
    ]


def run() -> list[Figure]:
    return asyncio.run(measure())
