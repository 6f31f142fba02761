"""One TaskUpdate through the public API, beside the peer and bare sqlite3, in rounds that take turns.

The first half of a list is completed. Its next ten tasks are each started, completed and reopened. The list is on a
chat platform, so each change also marks its card as behind.
"""

import asyncio
import json
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack, closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import taskcard
from taskcard.store.log import RECORDS_KEPT
from taskcard.tasks import limits
from tests.benchmarks.figure import Figure

PEER = "pydantic-ai-harness==0.81.0"
ROUNDS = 30
SIZES = (20, 200)
FULL = limits.LIST_TASKS
WANTED = {"in memory": 3, "on disk": 2.5}
PLACES = {"in memory": "/dev/shm", "on disk": "/var/tmp"}


def statuses_of(size):
    return ["completed"] * (size // 2) + ["pending"] * (size // 2)


def updates_of(size):
    return [(size // 2 + n, status) for n in range(1, 11) for status in ("in_progress", "completed", "pending")]


async def ours(stack, file, size):
    service = await stack.enter_async_context(taskcard.connect(f"sqlite:///{file}"))
    tasks = service.tasks(taskcard.Scope("slack", "U1", "T1/C1"))
    how = "x" * (limits.LIST_TEXT_BYTES // size - 12) if size == FULL else "How"
    plan = [{"subject": f"Step {n}", "description": how} for n in range(size)]
    assert not (await tasks.call("TaskCreate", {"tasks": plan})).is_error
    assert size < FULL or size // 2 >= RECORDS_KEPT, "completing half of it fills its log"
    for task_id in range(1, size // 2 + 1):
        await tasks.call("TaskUpdate", {"taskId": task_id, "status": "completed"})

    async def one_round():
        times = []
        for task_id, status in updates_of(size):
            started = time.perf_counter()
            result = await tasks.call("TaskUpdate", {"taskId": str(task_id), "status": status})
            times.append(time.perf_counter() - started)
            assert result.data["statusChange"]["to"] == status
        return times

    return one_round


def peers(process, file, size):
    async def one_round():
        print(json.dumps([str(file), statuses_of(size), updates_of(size)]), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return one_round


def bare(stack, file, size):
    """The floor: two statements and a commit, with no thread, no rule and no check."""
    database = stack.enter_context(closing(sqlite3.connect(file)))
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE tasks (id INTEGER PRIMARY KEY, status);"
        "CREATE TABLE lists AS SELECT 0 AS revision"
    )
    with database:
        database.executemany("INSERT INTO tasks VALUES (?, ?)", enumerate(statuses_of(size), 1))

    async def one_round():
        times = []
        for task_id, status in updates_of(size):
            started = time.perf_counter()
            with database:
                database.execute("UPDATE tasks SET status = ? WHERE id = ?", (status, task_id))
                database.execute("UPDATE lists SET revision = revision + 1")
            times.append(time.perf_counter() - started)
        return times

    return one_round


async def medians(peer, parent):
    """In milliseconds, by contestant and size."""
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir=parent)))
        rounds = {("ours", size): await ours(stack, folder / f"ours{size}.db", size) for size in (*SIZES, FULL)}
        rounds |= {("peer", size): peers(peer, folder / f"peer{size}.db", size) for size in SIZES}
        rounds |= {("bare", size): bare(stack, folder / f"bare{size}.db", size) for size in SIZES}
        times = defaultdict(list)
        for number in range(ROUNDS + 1):
            for key, one_round in rounds.items():
                measured = await one_round()
                times[key] += measured if number else []  # the first round warms up
    return {key: median(values) * 1000 for key, values in times.items()}


def run():
    command = ["uv", "run", "-q", "--no-project", "--isolated", "-p", sys.executable, "--with", PEER, "python", "-I"]
    script, pipe = Path(__file__).with_name("_peer.py"), subprocess.PIPE
    with subprocess.Popen([*command, script], stdin=pipe, stdout=pipe, text=True) as peer:
        measured = {place: asyncio.run(medians(peer, parent)) for place, parent in PLACES.items()}
    figures = []
    for place, ms in measured.items():
        for size in SIZES:
            we, they, floor = (ms[name, size] for name in ("ours", "peer", "bare"))
            text = f"{we:.2f} ms; the peer {they / we:.1f} times that; {we / floor:.1f} times bare sqlite3"
            what, least = f"`TaskUpdate`, {size} tasks, {place}", WANTED[place]
            figures.append(Figure(what, text, f"the peer at least {least} times", they >= least * we))
        ratio = ms["ours", FULL] / ms["ours", 20]
        what = f"`TaskUpdate` at a list's limits against 20 short tasks, {place}"
        figures.append(Figure(what, f"{ratio:.2f} times", "at most 2", ratio <= 2))
    return figures
