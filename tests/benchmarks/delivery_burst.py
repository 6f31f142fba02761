"""One card under a burst on each platform, and how soon a change goes out after a quiet spell."""

import asyncio
import time
from statistics import median

from taskcard.delivery.transport import Call
from tests.benchmarks.delivery_rig import arrival, delivering, paced, percentile, plan, scratch_service, strict_world
from tests.benchmarks.figure import Figure
from tests.core.lists import ok, update
from tests.server.places import PLATFORMS, all_show

QUIET_CARDS, QUIET_CHANGES, QUIET_CHANGES_A_SECOND = 20, 300, 8


async def with_cards(service, world, platform, count):
    places = [world.place(platform) for _ in range(count)]
    for place in places:
        await ok(service.tasks(place.scope), "TaskCreate", plan())
    await all_show(places, "Step 1")
    await asyncio.sleep(3)
    return places


async def burst(service, world, platform):
    async with delivering(service, world, platform) as transport:
        [place] = await with_cards(service, world, platform, 1)
        slot = max(each.seconds / each.calls for each in transport.budgets(Call.EDIT, place.scope.conversation))
        calls, began = getattr(world, platform).calls, time.monotonic()
        async for number in paced(100, 51):
            last_change = time.monotonic()
            await update(service.tasks(place.scope), 1, subject=f"Take {number}")
        took = time.monotonic() - began
        await all_show([place], "Take 99")
        await asyncio.sleep(3 * slot)
    arrivals = [arrival(call) for call in calls if arrival(call) > began]
    lag = arrivals[-1] - last_change
    return Figure(
        f"100 changes in {took:.2f} s to one card on {platform.title()}",
        f"{len(arrivals)} calls; the last state after {lag:.2f} s",
        f"within 2 s; at most 4 calls; one slot, {slot:.2f} s",
        took <= 2 and len(arrivals) <= 4 and lag <= slot,
    )


async def after_quiet(service, world):
    """On Discord, whose budget has room for enough samples. It counts the tool call and the request's trip too."""
    async with delivering(service, world, "discord"):
        places = await with_cards(service, world, "discord", QUIET_CARDS)
        asked = {place: [] for place in places}
        async for number in paced(QUIET_CHANGES, QUIET_CHANGES_A_SECOND):
            place = places[number % QUIET_CARDS]
            asked[place].append(time.monotonic())
            await update(service.tasks(place.scope), 1, subject=f"Take {number}")
    pairs = (pair for place in places for pair in zip(asked[place], place.calls("edit"), strict=True))
    lags = [1000 * (arrival(edit) - at) for at, edit in pairs]
    return Figure(
        "First change after a quiet spell, from the tool call to the request's arrival",
        f"p99 {percentile(lags, 0.99):.1f} ms, median {median(lags):.1f} ms",
        "p99 under 50 ms",
        percentile(lags, 0.99) < 50,
    )


async def measure():
    async with strict_world() as world, scratch_service() as (service, _):
        figures = [await burst(service, world, platform) for platform in PLATFORMS]
        figures.append(await after_quiet(service, world))
        assert world.violations == []
        return figures


def run() -> list[Figure]:
    return asyncio.run(measure())
