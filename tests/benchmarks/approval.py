"""From a press of Approve to the first line of the MCP tool, with real servers that take Telegram's webhooks."""

import asyncio
import json
import random
import sys
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks import delivery_rig as rig
from tests.benchmarks.figure import Figure
from tests.fakes.model import call
from tests.fakes.postgres import PostgresCluster
from tests.fakes.serving import Serving, until

PEOPLE = 6  # who take turns, since a chat gets about one message a second
READS = 20  # of 4 kB each, before the first request: about half of the history's budget
IN_ONE, ACROSS_TWO = 100, 30
TOOLS = {"command": sys.executable, "args": [str(Path(__file__).with_name("_timed_tools.py"))]}
AGENT = {"TASKCARD_AGENT": json.dumps({"mcpServers": {"ops": TOOLS}})}


class Script:
    """Plans, reads logs, and then asks to deploy again and again."""

    def __init__(self):
        self.starts = asyncio.Queue()

    def __call__(self, request):
        steps = sum(message["role"] == "assistant" for message in request.messages)
        if steps == 0:
            return call("TaskCreate", rig.plan(10)) + call("TaskUpdate", {"taskId": "1", "status": "in_progress"})
        if steps <= READS:
            return call("ops_logs", {"service": "shop"})
        if steps > READS + 1:
            self.starts.put_nowait(float(request.tool_results[-1].rpartition("began at ")[2]))
        return call("ops_deploy", {"service": "shop"})


async def hand_over(world, server):
    """Posts the update as Telegram would. The fake's own sender looks only now and then, which would count."""
    updates = world.telegram.updates
    headers = {"X-Telegram-Bot-Api-Secret-Token": updates.webhook_secret}
    page = await server.request("POST", "/telegram/webhook", json=updates.pending.pop(), headers=headers)
    assert page.status == 200


async def next_request(place, answered):
    await until(lambda: len(requests_in(place)) > answered, lambda: place)
    return requests_in(place)[answered]


def requests_in(place):
    return [message for message in place.messages if "ops_deploy" in message.text and "Tasks" not in message.text]


async def time_approvals(world, answered, server, count):
    """`server` takes the clicks. `answered` counts each place's."""
    times = []
    for place in islice(cycle(answered), count):
        request = await next_request(place, answered[place])
        # The last turn is stored again by then, and clicks fall anywhere between two looks at the database.
        await asyncio.sleep(random.uniform(0.1, 0.2))
        await place.person.press(request, "Approve 1", wait=False)
        clicked = time.monotonic()
        await hand_over(world, server)
        times.append(1000 * (await asyncio.wait_for(world.model.script.starts.get(), 30) - clicked))
        answered[place] += 1
    return times


def figure(what, times, limit):
    worst = rig.percentile(times, 0.99)
    measured = f"p99 {worst:.0f} ms, median {median(times):.0f} ms, of {len(times)}"
    return Figure(f"Approve to the tool's start, {what}", measured, f"p99 under {limit:,} ms", worst < limit)


async def measure(database, folder, url):
    async with rig.strict_world() as world:
        world.model.script = Script()
        answered = {world.place("telegram"): 0 for _ in range(PEOPLE)}
        shared = {
            "TASKCARD_DATABASE_URL": url,
            "TASKCARD_ALLOW": ",".join(f"telegram:{place.scope.user}" for place in answered),
            "TASKCARD_PUBLIC_URL": "https://tasks.example.com",
            "TELEGRAM_WEBHOOK_SECRET": "a-secret-of-ours",
        }
        async with Serving(folder, world.env("telegram", model=True) | shared | AGENT) as runner:
            await runner.ready()
            for place in answered:
                await place.ask("Find out why the shop is slow, and deploy the fix.")
                await hand_over(world, runner)
            for place in answered:
                await next_request(place, 0)
            in_one = await time_approvals(world, answered, runner, IN_ONE)
            # It has no model, so it never runs the turn itself.
            async with Serving(folder, world.env("telegram") | shared, name="other") as other:
                await other.ready()
                across_two = await time_approvals(world, answered, other, ACROSS_TWO)
    return [figure(f"one process, {database}", in_one, 100), figure(f"two processes, {database}", across_two, 1000)]


def run() -> list[Figure]:
    with TemporaryDirectory(dir="/var/tmp") as folder:
        figures = asyncio.run(measure("SQLite", Path(folder), f"sqlite:///{folder}/tasks.db"))
        with PostgresCluster(durable=True) as cluster:
            return figures + asyncio.run(measure("PostgreSQL", Path(folder), cluster.new_database()))
