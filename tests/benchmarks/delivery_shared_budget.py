"""100 cards that are always behind, in one Slack workspace whose fake enforces 50 edits a minute."""

import asyncio
import itertools
import time

from tests.benchmarks.delivery_rig import delivering, paced, plan, scratch_service, strict_world
from tests.benchmarks.figure import Figure
from tests.core.lists import ok, update
from tests.fakes.serving import until
from tests.fakes.slack.faults import RATE_LIMITS

CARDS, CHANGES_A_SECOND = 100, 50
SECONDS = 270  # so that every card waits through a whole turn


async def measure():
    async with strict_world() as world, scratch_service() as (service, _), delivering(service, world, "slack"):
        places = [world.place("slack") for _ in range(CARDS)]
        for place in places:
            await ok(service.tasks(place.scope), "TaskCreate", plan())
        await until(lambda: len(world.slack.bot_messages()) == CARDS)
        await asyncio.sleep(2)

        began = time.monotonic()
        async for number in paced(SECONDS * CHANGES_A_SECOND, CHANGES_A_SECOND):
            await update(service.tasks(places[number % CARDS].scope), 1, subject=f"Take {number}")
        ended = time.monotonic()
        edits = [[call.at for call in place.calls("edit") if call.status == 200] for place in places]
        refused = sum(call.status == 429 for call in world.slack.calls)

    most, seconds = RATE_LIMITS["chat.update"]
    used, fair_turn = sum(map(len, edits)) / (most * (ended - began) / seconds), CARDS * seconds / most
    wait = max(later - earlier for each in edits for earlier, later in itertools.pairwise([began, *each, ended]))
    what = f"{CARDS} busy cards in one Slack workspace for {SECONDS} s"
    return [
        Figure(f"{what}: answers of 429", str(refused), "none", refused == 0),
        Figure(f"{what}: budget used", f"{used:.1%}", "at least 90%", used >= 0.9),
        Figure(
            f"{what}: longest wait",
            f"{wait:.0f} s, {wait / fair_turn:.2f} times a fair turn",
            "at most 1.2 times",
            wait <= 1.2 * fair_turn,
        ),
    ]


def run() -> list[Figure]:
    return asyncio.run(measure())
