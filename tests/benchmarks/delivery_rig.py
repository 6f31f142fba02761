"""What the delivery and scale benchmarks share: real adapters on the loopback fakes, and a few measures."""

import asyncio
import math
import os
import re
import sys
import time
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import taskcard
from taskcard.platform import attached
from taskcard_discord.connection import DiscordConnection
from taskcard_slack.connection import SlackConnection
from taskcard_telegram.connection import TelegramConnection
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel
from tests.fakes.serving import Serving
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram, RateLimits
from tests.server.places import PLATFORMS, World


def plan(count=5):
    return {"tasks": [{"subject": f"Step {number}", "description": "How to do it."} for number in range(1, count + 1)]}


@asynccontextmanager
async def strict_world():
    """All three fakes enforce their platforms' rate limits."""
    async with (
        FakeDiscord() as discord,
        FakeSlack(rate_limits=True) as slack,
        FakeTelegram(rate_limits=RateLimits()) as telegram,
        FakeModel() as model,
    ):
        discord.faults.enforce_limits()
        yield World(discord, slack, telegram, model)


@asynccontextmanager
async def scratch_service():
    """Yields the service and its folder, which is on disk."""
    with TemporaryDirectory(dir="/var/tmp") as folder:
        async with taskcard.connect(f"sqlite:///{folder}/tasks.db") as service:
            yield service, Path(folder)


@asynccontextmanager
async def delivering(service, world, platform):
    """Deliver from this process. Yields the transport."""
    discord, slack, telegram = world.discord, world.slack, world.telegram
    if platform == "discord":
        connection = DiscordConnection(discord.token, api_url=discord.api_url, gateway_url=discord.gateway_url)
    elif platform == "slack":
        connection = SlackConnection(slack.bot_token, app_token=slack.app_token, api_url=slack.api_url)
    else:
        connection = TelegramConnection(telegram.token, api_url=telegram.api_url)
    options = {"command": "tasks", "language": "en", "pin": True, "allow": None}
    try:
        async with attached(service, connection.transport, connection.panel_limits, **options) as intake:
            await connection.open(intake)
            yield connection.transport
    finally:
        await connection.close()


@asynccontextmanager
async def full_server(folder, world, python=sys.executable, env=None):
    """`taskcard serve` in a process of its own, with everything on: three platforms, a model and every endpoint."""
    env = world.env(*PLATFORMS, model=True) | {"TASKCARD_ENDPOINTS": None} | (env or {})
    async with Serving(folder, env, python=python) as server:
        await server.ready()
        yield server


async def call(http, token, tool, arguments):
    async with http.post(f"/mcp/call/{tool}", json=arguments, headers={"Authorization": f"Bearer {token}"}) as response:
        assert (await response.json())["data"]["success"]


async def paced(count, a_second):
    """Counts on a fixed schedule, so that one slow step does not thin out the load."""
    began = time.monotonic()
    for number in range(count):
        await asyncio.sleep(began + number / a_second - time.monotonic())
        yield number


def arrival(call):
    """When a fake got the call, on the monotonic clock."""
    return call.at if hasattr(call, "at") else call.time


def percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1]


def cpu_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(server):
    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
    return int(kibibytes) * 1024 / 1e6
