"""A real server's CPU time for each change over HTTP, with all that it does for the cards, beside the release's.

Under a light load every change gets an edit of its own. Under a heavy one Discord's budget makes them share edits.
"""

import asyncio
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from tests.benchmarks import delivery_rig as rig
from tests.benchmarks._release import COMMIT, contestants
from tests.benchmarks.figure import Figure
from tests.fakes.serving import until

CONVERSATIONS, SECONDS = 200, 15
LOADS = (30, 200)  # changes a second


def tokens_for(python, env, folder, person, channels):
    command = [python, Path(__file__).with_name("_tokens.py"), f"sqlite:///{folder}/tasks.db"]
    lines = "".join(f"{person.id} {channel.id}\n" for channel in channels)
    return subprocess.check_output(command, input=lines, text=True, env=os.environ | env).split()


async def measure(python, env, folder):
    """By load: milliseconds and edits, for each change."""
    async with rig.strict_world() as world:
        discord, measured = world.discord, {}
        person, channels = discord.add_user("ann"), [discord.add_channel(f"room{n}") for n in range(CONVERSATIONS)]
        tokens = tokens_for(python, env, folder, person, channels)
        async with rig.full_server(folder, world, python, env) as server, aiohttp.ClientSession(server.url) as http:
            for token in tokens:
                await rig.call(http, token, "TaskCreate", rig.plan())
            await until(lambda: len(discord.calls_to("delete")) >= CONVERSATIONS)
            for load in LOADS:
                await asyncio.sleep(2)
                cpu, edits, latest = rig.cpu_seconds(server), len(discord.calls_to("edit")), {}
                async with asyncio.TaskGroup() as calls:
                    async for number in rig.paced(SECONDS * load, load):
                        place = number % CONVERSATIONS
                        latest[place] = f"Take {load} {number} it"
                        change = {"taskId": "1", "subject": latest[place]}
                        calls.create_task(rig.call(http, tokens[place], "TaskUpdate", change))
                await until(lambda shown=latest: all(text in channels[n].pinned[0].text for n, text in shown.items()))
                cpu, edits = rig.cpu_seconds(server) - cpu, len(discord.calls_to("edit")) - edits
                measured[load] = 1000 * cpu / (SECONDS * load), edits / (SECONDS * load)
        return measured


def run():
    measured = {}
    for name, (python, env) in contestants().items():
        with TemporaryDirectory(dir="/var/tmp") as folder:
            measured[name] = asyncio.run(measure(python, env, Path(folder)))
    figures = []
    for load in LOADS:
        (we, edits), (they, _) = measured["ours"][load], measured["release"][load]
        what = f"The server's CPU for a change over HTTP, at {load} a second with {edits:.2f} edits each"
        text = f"{we:.2f} ms; {COMMIT} {they:.2f} ms; {we / they:.2f} of that"
        figures.append(Figure(what, text, "at most 0.5", we <= they / 2))
    return figures
