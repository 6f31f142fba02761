"""100,000 stored lists of five tasks, each with a posted card: what they cost a server, and a change."""

import asyncio
import random
import sqlite3
import time
from contextlib import closing
from statistics import median

from taskcard import Scope
from tests.benchmarks import delivery_rig as rig
from tests.benchmarks.figure import Figure
from tests.core.lists import ok, update
from tests.server.places import all_show

FEW, MANY, IDLE_SECONDS, ROUNDS = 100, 100_000, 60, 30


def scope(number):
    return Scope("slack", f"U{number}", f"T0HOME/C{number}")


async def fill(service, folder, world, count):
    """One list is really made and delivered. The rest are copies of its rows, under other keys."""
    async with rig.delivering(service, world, "slack"):
        place = world.place("slack")
        await ok(service.tasks(place.scope), "TaskCreate", rig.plan())
        await all_show([place], "Step 1")
    with closing(sqlite3.connect(folder / "tasks.db")) as database, database:
        database.execute("CREATE TEMP TABLE copies (n, new_id)")
        ids = (f"{random.getrandbits(56):014x}" for _ in range(count - 1))
        database.executemany("INSERT INTO copies VALUES (?, ?)", enumerate(ids, 1))
        for table, list_id in (("taskcard_lists", "id"), ("taskcard_tasks", "list_id"), ("taskcard_cards", "list_id")):
            keys = {list_id: "new_id", "user_id": "'U' || n", "conversation": "'T0HOME/C' || n"}
            columns = [keys.get(name, name) for _, name, *_ in database.execute(f"PRAGMA table_info({table})")]
            database.execute(f"INSERT INTO {table} SELECT {', '.join(columns)} FROM copies CROSS JOIN {table}")
        assert database.execute("SELECT count(*) FROM taskcard_lists").fetchone() == (count,)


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
        share = await idle_share(large_folder, world)

        # In rounds that take turns, so that a busy moment of the machine falls on all three alike.
        few, many, unused = [], [], []
        for take in range(ROUNDS):
            few += await time_changes(small, range(1, FEW), take)
            many += await time_changes(large, range(MANY // FEW, MANY, MANY // FEW), take)
            unused += await time_changes(large, range(take + 1, MANY, MANY // FEW), take)
    few, many, unused = map(median, (few, many, unused))
    what = f"{MANY:,} stored lists"
    return [
        Figure(f"{what}: an idle server", f"{share:.2%} of a core", "under 1%", share < 0.01),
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
