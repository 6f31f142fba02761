"""Runs in either release: writers that each change a list of their own. Prints their changes and its CPU seconds."""

import asyncio
import os
import sys
import time
from itertools import cycle

import taskcard

WRITERS = 16


async def write(service, user, start, end):
    tasks, changes = service.tasks(taskcard.Scope("slack", user, "T1/C1")), 0
    await tasks.call("TaskCreate", {"tasks": [{"subject": f"Step {n}", "description": "How"} for n in range(20)]})
    assert time.time() < start, "the set-up took too long"
    await asyncio.sleep(start - time.time())
    statuses = cycle(("in_progress", "completed", "pending"))
    while time.time() < end:
        result = await tasks.call("TaskUpdate", {"taskId": "10", "status": next(statuses)})
        assert result.data["updatedFields"]
        changes += 1
    return changes


async def main(url, start, end):
    async with taskcard.connect(url) as service:
        writing = asyncio.gather(*(write(service, f"U{os.getpid()}-{n}", start, end) for n in range(WRITERS)))
        await asyncio.sleep(start - time.time())
        cpu = time.process_time()
        print(sum(await writing), time.process_time() - cpu)


asyncio.run(main(sys.argv[1], *map(float, sys.argv[2:])))
