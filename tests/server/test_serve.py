"""Starting and stopping: a bad set-up, a platform that is down, and SIGTERM."""

import asyncio
import math
import socket

import pytest

from tests.fakes.model import after, call, say
from tests.fakes.serving import Serving, taskcard
from tests.server.places import PLATFORMS, all_show, plan

pytestmark = pytest.mark.slow

WRONG = "7000000001:wrong-token-for-loopback-tests-only0"


async def last_words(folder, env):
    done = await taskcard(folder, "serve", env={"TASKCARD_PORT": 0, "TASKCARD_ENDPOINTS": "none"} | env)
    [line] = [line for line in done.err.splitlines() if " INFO " not in line]
    assert done.code == 2 and line.startswith("taskcard: ") and WRONG not in done.err
    return line


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({"TASKCARD_RETENTION_HOURS": "0"}, "TASKCARD_RETENTION_HOURS"),
        ({"TASKCARD_DATABASE_URL": "tasks.db"}, "The database URL is not a URL"),
        ({"TASKCARD_MODEL": "anthropic:any"}, "ANTHROPIC_API_KEY"),
    ],
)
async def test_a_bad_setting_gets_one_line(tmp_path, env, expected):
    assert expected in await last_words(tmp_path, env)


async def test_a_port_in_use_gets_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in await last_words(tmp_path, {"TASKCARD_PORT": taken.getsockname()[1]})


@pytest.mark.parametrize("token", ["DISCORD_BOT_TOKEN", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "TELEGRAM_BOT_TOKEN"])
async def test_a_bad_token_gets_one_line_and_no_retry(tmp_path, world, token):
    platform = token.partition("_")[0].lower()
    wrong = {"SLACK_BOT_TOKEN": "xoxb-wrong", "SLACK_APP_TOKEN": "xapp-wrong"}.get(token, WRONG)
    assert token in await last_words(tmp_path, world.env(platform) | {token: wrong})
    assert len(getattr(world, platform).calls) <= 2


async def test_a_platform_that_is_down_or_refuses_its_token_holds_up_no_other(tmp_path, world, service):
    slack, telegram = world.place("slack"), world.place("telegram")
    outage = world.telegram.faults.fail("*", 502, times=math.inf)
    async with Serving(tmp_path, world.env(*PLATFORMS) | {"DISCORD_BOT_TOKEN": WRONG}) as server:
        for place in slack, telegram:
            await service.tasks(place.scope).call("TaskCreate", plan("Pack"))
        await all_show([slack], "Pack")
        expected = {"database": "ok", "discord": "failed", "slack": "listening", "telegram": "connecting"}
        await server.until(lambda: server.has_states(expected))
        paths = "/healthz", "/readyz", "/readyz/slack", "/readyz/telegram", "/readyz/irc"
        assert [(await server.get(path)).status for path in paths] == [200, 503, 200, 503, 404]

        outage.end()
        await all_show([telegram], "Pack")
        assert await server.terminate() == 0
    assert server.log.count("DISCORD_BOT_TOKEN") == 1 and "Traceback" not in server.log


async def test_sigterm_interrupts_turns_and_leaves_true_cards(tmp_path, world):
    places, never = [world.place(platform) for platform in PLATFORMS], asyncio.Event()
    world.model.script = lambda asked: after(never, say("")) if asked.tool_results else call("TaskCreate", plan("Pack"))
    async with Serving(tmp_path, world.env(*PLATFORMS, model=True)) as server:
        await server.ready()
        for place in places:
            await place.ask("Plan a trip")
        await all_show(places, "working")
        assert await server.terminate() == 0
    assert all(place.shows("idle") and place.times_said("interrupted") == 1 for place in places), places
    assert " WARNING " not in server.log and " ERROR " not in server.log and world.violations == []


async def test_sigterm_does_not_wait_for_a_platform_that_hangs(tmp_path, world, service):
    places = [world.place(platform) for platform in PLATFORMS]
    async with Serving(tmp_path, world.env(*PLATFORMS)) as server:
        for place in places:
            await service.tasks(place.scope).call("TaskCreate", plan("Pack"))
        await all_show(places, "Pack")
        releases = [place.stall("edit") for place in places]
        for place in places:
            await service.tasks(place.scope).call("TaskCreate", plan("Book"))
        await server.until(lambda: all(place.calls("edit") for place in places))
        assert await server.terminate() == 0
        assert "at the next start" in server.log and "Traceback" not in server.log

        for place, release in zip(places, releases, strict=True):
            release()
            await service.tasks(place.scope).call("TaskCreate", plan("Lock up"))
        await server.start()
        await all_show(places, "Book", "Lock up")
    assert all(len(place.messages) == 1 for place in places)
