"""An approval outlives the process that asked for it."""

import json
import sys
from pathlib import Path

import pytest
from sqlalchemy import func, select

from taskcard.api import lists_of
from taskcard.store.tables.requests import REQUESTS
from tests.fakes.model import by_prompt, call, say
from tests.fakes.serving import Serving, until
from tests.server.places import PLATFORMS, all_show, plan

pytestmark = pytest.mark.slow

TOOL_SERVER = Path(__file__).parents[1] / "agent" / "toolserver.py"


async def all_recorded(service):
    posted = select(func.count(REQUESTS.c.message_id))
    return await lists_of(service).database.read(lambda connection: connection.scalar(posted)) == len(PLATFORMS)


async def test_a_call_that_is_approved_after_a_kill_runs_once(tmp_path, world, service):
    places, record = [world.place(platform) for platform in PLATFORMS], tmp_path / "ran"
    world.model.script = by_prompt(
        {
            f"Ship on {platform}": [
                call("TaskCreate", plan("Deploy")),
                say("Deploying.") + call("files_write", {"path": str(record), "text": f"{platform} "}),
                call("TaskUpdate", {"taskId": 1, "status": "completed"}),
                say("It is live."),
            ]
            for platform in PLATFORMS
        }
    )
    agent = {"mcpServers": {"files": {"command": sys.executable, "args": [str(TOOL_SERVER)]}}}
    by_name = ",".join(f"{place.scope.platform}:{place.scope.user}" for place in places)
    env = world.env(*PLATFORMS, model=True) | {"TASKCARD_AGENT": json.dumps(agent), "TASKCARD_ALLOW": by_name}
    async with Serving(tmp_path, env) as server:
        await server.ready()
        for place in places:
            await place.ask(f"Ship on {place.scope.platform}")
        await all_show(places, "Deploy", "approval to run")
        await server.until(lambda: all(place.times_said("May I run") for place in places))
        # Or the kill could fall between a post and its record, which is another test's.
        await until(lambda: all_recorded(service))
        await server.kill()

        await server.start_after_leases()
        await server.until(lambda: server.has_states(dict.fromkeys(PLATFORMS, "listening")))
        assert not record.exists()
        for place in places:
            [request] = [message for message in place.messages if "May I run" in place.text_of(message)]
            await place.approve(request, 1)
        await until(
            lambda: all(place.times_said("It is live.") and not place.cards for place in places), lambda: places
        )
        await until(lambda: all(place.times_said("approved it.") == 1 for place in places), lambda: places)
    assert sorted(record.read_text().split()) == sorted(PLATFORMS)
    assert not any(place.pinned or place.times_said("interrupted") for place in places)
    assert "Traceback" not in server.log
    assert [violation for violation in world.violations if "not modified" not in violation] == []
