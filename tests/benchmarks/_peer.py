"""Runs in the peer's own environment. Each line of input asks for one round, and is answered with its times."""

import asyncio
import json
import sys
import time

from pydantic_ai_harness.planning import PlanItem, SqlitePlanStore, TaskStatus


async def main():
    stores = {}
    for line in sys.stdin:
        file, statuses, updates = json.loads(line)
        if file not in stores:
            stores[file] = SqlitePlanStore(file)
            items = [PlanItem(id=str(n), content=f"Step {n}", status=status) for n, status in enumerate(statuses, 1)]
            await stores[file].set_items(items)
        times = []
        for task_id, status in updates:
            started = time.perf_counter()
            item = await stores[file].update_item(str(task_id), status=TaskStatus(status))
            times.append(time.perf_counter() - started)
            assert item.status == status
        print(json.dumps(times), flush=True)


asyncio.run(main())
