"""One real server with 2,000 Discord channels, each with an agent that calls over HTTP, while people press Done.

The fake enforces 50 calls a second, and that is the budget. It and the load run in this process, beside the server.
"""

import asyncio
import gc
import time
from statistics import median

import aiohttp

from taskcard import Scope
from taskcard.api import lists_of
from taskcard.service import tokens
from tests.benchmarks import delivery_rig as rig
from tests.benchmarks.figure import Figure
from tests.core.lists import get
from tests.fakes.serving import until

CONVERSATIONS, PEOPLE, SECONDS = 2000, 200, 60
CHANGES_A_SECOND, CLICKS_A_SECOND, BUDGET_A_SECOND = 400, 10, 50


class Conversation:
    def __init__(self, service, person, channel):
        self.person, self.channel = person, channel
        self.scope = Scope("discord", str(person.id), str(channel.id))
        self.tasks = service.tasks(self.scope)
        self.token, self.takes, self.click = None, [], None

    async def change(self, http, take):
        """The subject shows on the card, and the metadata proves that no change was lost to a later one."""
        change = {"taskId": "1", "subject": f"Take {take} it", "metadata": {take: True}}
        await rig.call(http, self.token, "TaskUpdate", change)
        self.takes.append(take)

    def is_true(self):
        text = self.channel.pinned[0].text
        return f"Take {self.takes[-1]} it" in text and f"{int(bool(self.click))} of 5 done" in text

    async def changes_stored(self):
        first, clicked = await get(self.tasks, 1), await get(self.tasks, 3)
        return len(first["metadata"]) + (clicked["status"] == "completed")


async def make_changes(http, conversations):
    async with asyncio.TaskGroup() as calls:
        async for number in rig.paced(SECONDS * CHANGES_A_SECOND, CHANGES_A_SECOND):
            calls.create_task(conversations[number % CONVERSATIONS].change(http, str(number)))


async def make_clicks(conversations):
    async for number in rig.paced(SECONDS * CLICKS_A_SECOND, CLICKS_A_SECOND):
        each = conversations[number * 7 % CONVERSATIONS]
        each.click = await each.person.click(each.channel.pinned[0], "Done 3", wait=False)


async def set_up(service, discord, http, conversations):
    for each in conversations:
        each.token, _ = await tokens.issue(lists_of(service), each.scope, seconds=None)
        await rig.call(http, each.token, "TaskCreate", rig.plan())
    # Each card is posted and pinned, and Discord's notice of the pin is deleted.
    await until(lambda: len(discord.calls_to("delete")) >= CONVERSATIONS, timeout=600)
    await asyncio.sleep(2)
    gc.freeze()  # a pause of the fake's would count as the server's


async def measure():
    async with rig.strict_world() as world, rig.scratch_service() as (service, folder):
        discord = world.discord
        people = [discord.add_user(f"ann{number}") for number in range(PEOPLE)]
        conversations = [
            Conversation(service, people[number % PEOPLE], discord.add_channel(f"room{number}"))
            for number in range(CONVERSATIONS)
        ]
        async with rig.full_server(folder, world) as server, aiohttp.ClientSession(server.url) as http:
            await discord.ready()
            await set_up(service, discord, http, conversations)
            began, cpu_before = time.monotonic(), rig.cpu_seconds(server)
            await asyncio.gather(make_changes(http, conversations), make_clicks(conversations))
            ended, cpu = time.monotonic(), rig.cpu_seconds(server) - cpu_before
            behind = [each for each in conversations if not each.is_true()]
            backlog = len(behind)
            while behind and time.monotonic() < ended + 600:
                await asyncio.sleep(0.1)
                behind = [each for each in behind if not each.is_true()]
            converged, memory = time.monotonic() - ended, rig.peak_megabytes(server)
            assert all(each.is_true() for each in conversations) and world.violations == []
        stored = sum([await each.changes_stored() for each in conversations])
        refused = sum(call.status == 429 for call in discord.calls)

    acks = [1000 * (each.click.answered_after or float("inf")) for each in conversations if each.click]
    made, took, ideal = SECONDS * (CHANGES_A_SECOND + CLICKS_A_SECOND), ended - began, backlog / BUDGET_A_SECOND
    what, p99 = f"{CONVERSATIONS:,} active conversations", rig.percentile(acks, 0.99)
    return [
        Figure(
            f"{what}, {CHANGES_A_SECOND} changes and {CLICKS_A_SECOND} clicks a second",
            f"{stored:,} of {made:,} stored in {took:.1f} s, on {cpu / took:.0%} of a core; {refused} answers of 429",
            f"every change, in {SECONDS} s",
            stored == made and took < SECONDS + 1 and not refused,
        ),
        Figure(
            f"{what}: click acknowledged",
            f"p99 {p99:.0f} ms, median {median(acks):.0f} ms",
            "p99 under 100 ms",
            p99 < 100,
        ),
        Figure(
            f"{what}: all cards true again",
            f"{backlog} cards in {converged:.1f} s, {converged / ideal:.2f} times backlog over budget",
            "at most 1.2 times",
            converged <= 1.2 * ideal,
        ),
        Figure(f"{what}: the server's peak memory", f"{memory:.0f} MB", "under 300 MB", memory < 300),
    ]


def run() -> list[Figure]:
    return asyncio.run(measure())
