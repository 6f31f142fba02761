"""Several real processes that share PostgreSQL and nothing else."""

import asyncio
import re
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from taskcard_server.retrying import in_background
from tests.fakes.model import after, call, say
from tests.fakes.serving import Serving, until
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import RateLimits
from tests.server.outside import OutsideAgent
from tests.server.places import PLATFORMS, all_show, plan

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
SLACK_OVER_HTTP = {"SLACK_APP_TOKEN": None, "SLACK_SIGNING_SECRET": FakeSlack.signing_secret}


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


@asynccontextmanager
async def servers_on(folder, database_url, env, count):
    env = env | {"TASKCARD_DATABASE_URL": database_url, "TASKCARD_ENDPOINTS": "mcp,metrics"}
    servers = [Serving(folder, env, name=f"server-{number}") for number in range(count)]
    async with AsyncExitStack() as stack:
        async with asyncio.TaskGroup() as starting:
            for server in servers:
                starting.create_task(stack.enter_async_context(server))
        for server in servers:
            await server.ready()
        yield servers
    assert [server.log for server in servers if "Traceback" in server.log] == []


async def listeners(servers, platform):
    return [server for server in servers if await server.has_states({platform: "listening"})]


def slack_reaches(world, *servers):
    world.slack.deliver_over_http(*(f"{server.url}/slack/events" for server in servers))


def totals_shown(place):
    """The size of the list, in each edit of its card."""
    return [int(re.search(r"0 of (\d+) done", repr(vars(call)))[1]) for call in place.calls("edit")]


async def test_three_servers_outlast_a_kill_in_a_burst_and_a_restart_of_postgresql(
    tmp_path, world, service, database_url, postgres
):
    places = [world.place(platform) for platform in PLATFORMS]
    agents = [await OutsideAgent.of(service, place.scope) for place in places]
    world.telegram.rate_limits = RateLimits()
    world.discord.faults.enforce_limits()

    async def each_gains(changes):
        wanted = [len(agent.acknowledged) + changes for agent in agents]
        await until(lambda: all(len(agent.acknowledged) >= n for agent, n in zip(agents, wanted, strict=True)))

    async with servers_on(tmp_path, database_url, world.env(*PLATFORMS), 3) as servers:
        [polling] = await listeners(servers, "telegram")
        assert len(world.discord.gateway.identifies) == 1 and len(world.slack.connections) == 3

        async with AsyncExitStack() as bursts:
            for agent in agents:
                await bursts.enter_async_context(in_background(agent.burst(*servers)))
            await each_gains(60)
            await polling.kill()
            await each_gains(20)
            await asyncio.to_thread(postgres.restart)
            await each_gains(20)
        left = [server for server in servers if server is not polling]

        for place, agent in zip(places, agents, strict=True):
            await agent.call(left[0], "TaskCreate", plan("The end"))
            stored = await agent.stored()
            assert agent.failures and set(agent.acknowledged) <= set(stored) and len(set(stored)) == len(stored)
            await all_show([place], f"0 of {len(stored)} done")
            assert len(place.messages) == 1
            assert totals_shown(place) == sorted(totals_shown(place)), "no card ever went back"
        assert not [call for call in world.discord.calls if call.status == 429]

        await until(lambda: listeners(left, "telegram"))
        [on_gateway] = await until(lambda: listeners(left, "discord"))
        await on_gateway.terminate()
        [last] = [server for server in left if server is not on_gateway]
        await last.until(lambda: last.has_states(dict.fromkeys(PLATFORMS, "listening")))
        for place in places:
            await place.press(place.pinned[0], "Done 2")
        await all_show(places, "1 of")
        assert len(world.discord.gateway.connected) == 1
    assert not [call for call in world.telegram.calls if call.status == 409] and world.violations == []


async def test_events_over_http_work_through_any_server(tmp_path, world, database_url):
    slack, telegram, never = world.place("slack"), world.place("telegram"), asyncio.Event()
    env = world.env("slack", "telegram", model=True) | SLACK_OVER_HTTP
    env |= {"TASKCARD_PUBLIC_URL": "https://tasks.example.com", "TELEGRAM_WEBHOOK_SECRET": "a-secret-of-ours"}

    def reach(server):
        slack_reaches(world, server)
        world.telegram.updates.proxy_to = server.url

    # They all find an empty database, and set it up at once.
    async with servers_on(tmp_path, database_url, env, 3) as servers:
        assert world.telegram.updates.webhook_url == "https://tasks.example.com/telegram/webhook"
        slack_reaches(world, servers[0])
        assert await world.slack.verify_url()
        unsigned = [await servers[0].request("POST", path, json={}) for path in ("/slack/events", "/telegram/webhook")]
        assert [page.status for page in unsigned] == [401, 403]

        for place in slack, telegram:
            asked = len(world.model.requests)
            world.model.add(call("TaskCreate", plan("Pack", "Book", "Lock up", "Go")), after(never, say("Too late.")))
            reach(servers[0])
            await place.ask("Plan a trip")
            for server in servers:
                reach(server)
                await place.repeat_last_event()
                await until(lambda: not world.telegram.updates.pending)
            [card] = await all_show([place], "working")

            for number, server in enumerate(servers, 1):
                reach(server)
                await place.ask(f"And thing {number}")
                await place.press(card, f"Done {number + 1}")
            await all_show([place], "3 of 4 done", "working")
            assert len(world.model.requests) == asked + 2, "one turn runs, and the other messages wait for it"

            # Each round's Stop goes to another server, so at least one is not where the turn runs.
            for server in servers:
                reach(server)
                await place.press(card, "Stop")
                await all_show([place], "idle")
                await until(lambda: world.model.requests[-1].abandoned)
                asked = len(world.model.requests)
                world.model.add(say("All set.") if server is servers[-1] else after(never, say("Too late.")))
                await place.press(card, "Continue")
                await until(lambda asked=asked: len(world.model.requests) > asked)
                if server is not servers[-1]:
                    await all_show([place], "working")
            await until(lambda place=place: place.times_said("All set."))
            assert world.model.requests[-1].text.count("Plan a trip") == 1
            assert len(place.cards) == 1 and place.times_said("All set.") == 1
    assert not world.telegram.calls_to("getUpdates") and not world.slack.connections and world.violations == []


async def test_each_shard_has_a_listener_of_its_own(tmp_path, world, database_url):
    discord = world.discord
    guilds = [discord.add_guild(f"on shard {shard}", shard=(shard, 2)) for shard in (0, 1)]
    env = world.env("discord") | {"TASKCARD_DATABASE_URL": database_url, "TASKCARD_DISCORD_SHARD_COUNT": 2}
    first, second = (Serving(tmp_path, env | {"TASKCARD_DISCORD_SHARD_IDS": n}, name=f"shard-{n}") for n in (0, 1))
    async with first, second:
        assert [(await server.ready())["discord"] for server in (first, second)] == ["listening", "listening"]
        assert sorted(session.shard for session in discord.gateway.connected) == [(0, 2), (1, 2)]
        for guild in guilds:
            channel = discord.add_channel("work", guild)
            await discord.add_user("ann").mention(channel, "tasks add Pack")
            await until(lambda channel=channel: channel.pinned)
    assert world.violations == []
