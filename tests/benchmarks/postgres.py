"""Changes a second on one PostgreSQL server, which runs on the same cores. Each writer has a list of 20 to itself."""

import asyncio
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle

import taskcard
from tests.benchmarks.figure import Figure
from tests.fakes.postgres import PostgresCluster

SECONDS = 10
WRITERS = 16  # in each process
SET_UP_SECONDS = 5


async def write(service, user, start):
    tasks, changes = service.tasks(taskcard.Scope("slack", user, "T1/C1")), 0
    await tasks.call("TaskCreate", {"tasks": [{"subject": f"Step {n}", "description": "How"} for n in range(20)]})
    assert time.time() < start, "the set-up took too long"
    await asyncio.sleep(start - time.time())
    statuses = cycle(("in_progress", "completed", "pending"))
    while time.time() < start + SECONDS:
        result = await tasks.call("TaskUpdate", {"taskId": "10", "status": next(statuses)})
        assert result.data["updatedFields"]
        changes += 1
    return changes


def process(url, start):
    async def main():
        async with taskcard.connect(url) as service:
            writing = asyncio.gather(*(write(service, f"U{os.getpid()}-{n}", start) for n in range(WRITERS)))
            await asyncio.sleep(start - time.time())
            cpu = time.process_time()
            return sum(await writing), time.process_time() - cpu

    return asyncio.run(main())


def run():
    figures = []
    with PostgresCluster(durable=True) as cluster:
        for count in (1, 3):
            url, start = cluster.new_database(), time.time() + SET_UP_SECONDS
            with ProcessPoolExecutor(count, multiprocessing.get_context("fork")) as processes:
                changes, cpu = map(sum, zip(*processes.map(process, [url] * count, [start] * count), strict=True))
            measured = f"{changes / SECONDS:,.0f} changes a second; {cpu / changes * 1000:.2f} ms of our CPU each"
            figures.append(Figure(f"PostgreSQL, {count} process{'es' * (count > 1)}", measured))
    return figures
