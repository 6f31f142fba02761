"""SIGKILL at the worst moments. They all share one kill, since each start of a server takes seconds."""

import asyncio

import pytest

from taskcard_server.retrying import in_background
from tests.fakes.model import after, by_prompt, call, say
from tests.fakes.serving import Serving, until
from tests.server.outside import OutsideAgent
from tests.server.places import PLATFORMS, all_show, plan

pytestmark = pytest.mark.slow

DONE = {"taskId": 1, "status": "completed"}


async def test_a_kill_loses_nothing_and_leaves_one_true_card_and_one_pin(tmp_path, world, service):
    caught = {kind: [world.place(platform) for platform in PLATFORMS] for kind in ("post", "pin", "edit", "delete")}
    turning, bursting, never = [world.place(platform) for platform in PLATFORMS], world.place("slack"), asyncio.Event()
    agent = await OutsideAgent.of(service, bursting.scope)
    steps = [call("TaskCreate", plan("Pack", "Book")), after(never, say("Too late.")), say("Back again.")]
    world.model.script = by_prompt({f"trip on {platform}": steps for platform in PLATFORMS})

    async def call_all(places, tool, arguments):
        for place in places:
            assert not (await service.tasks(place.scope).call(tool, arguments)).is_error

    async with Serving(tmp_path, world.env(*PLATFORMS, model=True) | {"TASKCARD_ENDPOINTS": "mcp"}) as server:
        await server.ready()
        for place in turning:
            await place.ask(f"Plan a trip on {place.scope.platform}")
        await call_all(caught["edit"] + caught["delete"], "TaskCreate", plan("Pack"))
        await all_show(turning + caught["edit"] + caught["delete"], "Pack")
        for place in turning:
            await place.press(place.pinned[0], "Done 2")

        async with in_background(agent.burst(server)):
            await server.until(lambda: len(agent.acknowledged) >= 10)
            releases = [place.stall(kind) for kind, places in caught.items() for place in places]
            await call_all(caught["post"] + caught["pin"] + caught["edit"], "TaskCreate", plan("Book"))
            await call_all(caught["delete"], "TaskUpdate", DONE)
            await server.until(lambda: all(place.calls(kind) for kind, places in caught.items() for place in places))
            await server.kill()
        for release in releases:
            release()
        remaining = caught["post"] + caught["pin"] + caught["edit"]
        await call_all(remaining, "TaskCreate", plan("Lock up"))

        await server.start_after_leases()
        stored = await agent.stored()
        assert stored[: len(agent.acknowledged)] == agent.acknowledged
        await all_show([bursting], f"0 of {len(stored)} done")
        await all_show(remaining, "Book", "Lock up")
        await all_show(turning, "1 of 2 done", "idle")
        await until(lambda: not any(place.messages for place in caught["delete"]), lambda: caught["delete"])
        assert all(len(place.cards) == 1 for place in [*caught["pin"], *caught["edit"], *turning, bursting])

        # Only Discord can tell that a post is a repeat. Elsewhere one unpinned copy stays, until it is pressed.
        assert [len(place.cards) for place in caught["post"]] == [1, 2, 2]
        await server.until(lambda: server.has_states(dict.fromkeys(PLATFORMS, "listening")))
        for place in caught["post"][1:]:
            stray, card = place.cards
            await place.press(stray, "Manage")
            await until(lambda place=place, stray=stray: stray not in place.messages, lambda place=place: place)
            assert place.pinned == [card]

        for place in turning:
            await server.until(lambda place=place: place.times_said("interrupted"))
            await place.press(place.pinned[0], "Continue")
        await server.until(lambda: all(place.times_said("Back again.") for place in turning))
        assert all(place.times_said("interrupted") == 1 for place in turning)
    assert "Traceback" not in server.log
    # Nobody knows what a card shows after a call without an answer, so the next edit may change nothing.
    assert [violation for violation in world.violations if "not modified" not in violation] == []
