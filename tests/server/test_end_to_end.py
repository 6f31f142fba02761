"""The main job, in the real process: from a person's message to the card's removal, on all three platforms."""

import asyncio
import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.fakes.model import after, by_prompt, call, say
from tests.fakes.serving import Serving, until
from tests.server.places import PLATFORMS, PRIVATE, all_show, plan


def update(task, status):
    return call("TaskUpdate", {"taskId": task, "status": status})


async def test_a_plan_is_a_live_card_on_every_platform(tmp_path, world):
    places, packed, booked = [world.place(platform) for platform in PLATFORMS], asyncio.Event(), asyncio.Event()
    steps = [
        call("TaskCreate", plan("Pack", "Book", "Lock up")),
        after(packed, update(1, "completed") + update(2, "in_progress")),
        after(booked, update(2, "completed")),
        say("Have a **good** trip."),
    ]
    world.model.script = by_prompt({f"trip on {platform}": steps for platform in PLATFORMS})
    env = world.env(*PLATFORMS, model=True)
    env |= {"TASKCARD_ENDPOINTS": None, "TASKCARD_LOG_FORMAT": "json", "TASKCARD_LOG_LEVEL": "debug"}
    async with Serving(tmp_path, env) as server:
        assert await server.ready() == {"database": "ok", **dict.fromkeys(PLATFORMS, "listening")}
        for place in places:
            await place.ask(f"Plan a trip on {place.scope.platform}")
        cards = await all_show(places, "0 of 3 done", "Pack", "Lock up", "working")
        packed.set()
        assert await all_show(places, "1 of 3 done") == cards
        for place, card in zip(places, cards, strict=True):
            await place.press(card, "Done 3")
        assert await all_show(places, "2 of 3 done") == cards
        assert not any(place.times_said(PRIVATE) for place in places)
        booked.set()
        await until(lambda: all(place.times_said("Have a") and not place.cards for place in places), lambda: places)
        assert all(len(place.messages) == 1 and not place.pinned for place in places)
        for platform in PLATFORMS:
            *_, last = (request for request in world.model.requests if f"trip on {platform}" in request.text)
            assert any("Lock up" in text for text in last.user_texts), "the agent is told of the press"

        page = await server.get("/metrics")
        assert await server.terminate() == 0

    samples = [sample for family in text_string_to_metric_families(page.text) for sample in family.samples]

    def total(name, **labels):
        return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())

    for platform in PLATFORMS:
        assert total("taskcard_card_lag_seconds_count", platform=platform) >= 3
        assert total("taskcard_platform_calls_total", platform=platform, call="pin", result="ok") == 1
        assert total("taskcard_ready", part=platform) == 1
    assert total("taskcard_tool_seconds_count", tool="TaskCreate", result="ok") == 3
    assert total("taskcard_turn_seconds_count", outcome="answered") >= 1
    assert (
        total("taskcard_model_tokens_total", direction="input")
        == 5 * total("taskcard_model_tokens_total", direction="output")
        > 0
    )

    entries = [json.loads(line) for line in server.log.splitlines()]
    assert [entry for entry in entries if entry["level"] not in ("debug", "info")] == []
    secrets = [value for name, value in env.items() if name.endswith(("_TOKEN", "_KEY"))]
    assert not [secret for secret in (*secrets, PRIVATE) if secret in server.log + server.out + page.text]
    assert world.violations == []


@pytest.mark.slow
async def test_a_call_from_another_process_shows_on_the_card(tmp_path, world):
    places = [world.place(platform) for platform in PLATFORMS]
    async with Serving(tmp_path, world.env(*PLATFORMS) | {"TASKCARD_ENDPOINTS": "mcp"}) as server:
        await server.ready()
        for place in places:
            done = await server.run("call", "TaskCreate", json.dumps(plan("Build", "Ship")), *place.flags)
            assert (done.code, done.err) == (0, "")
        await all_show(places, "0 of 2 done", "Build")

        place = places[-1]
        token = (await server.run("token", "create", *place.flags)).out.strip()
        remote = {"TASKCARD_URL": server.url, "TASKCARD_TOKEN": token, "TASKCARD_DATABASE_URL": "sqlite:///unused.db"}
        done = await server.run("call", "TaskUpdate", '{"taskId": 1, "status": "completed"}', env=remote)
        assert (done.code, done.json["next"]["id"]) == (0, "2") and not (tmp_path / "unused.db").exists()
        await server.until(lambda: place.shows("1 of 2 done"))
    assert world.violations == []


@pytest.mark.slow
async def test_a_stranger_is_told_the_entry_to_add_and_costs_no_model_call(tmp_path, world):
    places = [world.place(platform) for platform in PLATFORMS]
    async with Serving(tmp_path, world.env(*PLATFORMS, model=True) | {"TASKCARD_ALLOW": None}) as server:
        await server.ready()
        for place in places:
            await place.ask("Plan a trip")
            entry = f"{place.scope.platform}:{place.scope.user}"
            await server.until(lambda place=place, entry=entry: any(entry in text for text in place.all_seen))
            assert f"admits nobody on {place.scope.platform.title()}" in server.log
    assert world.model.requests == [] and world.violations == []
