"""`/tasks all` for a person with five lists: with 100,000 lists of other people stored, and with none."""

import asyncio
import itertools
import time
from statistics import median

from taskcard import Scope
from taskcard.api import lists_of
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.components import PanelLimits
from tests.benchmarks import delivery_rig as rig
from tests.benchmarks.figure import Figure
from tests.benchmarks.scale_idle import MANY, fill
from tests.core.lists import ok

OWN, ROUNDS, CALLS = 5, 30, 10
SENDER = Sender("UOWN", "Ann", "T0HOME/D1")


async def time_overview(service):
    # A new one each round, or its flood limit would answer instead.
    dispatcher = Dispatcher(PlatformContext(lists_of(service), "slack", words_for(), PanelLimits(10, 4000)))
    times = []
    for _ in range(CALLS):
        started = time.perf_counter()
        screen = await dispatcher.command(SENDER, "all", private=True)
        times.append(1000 * (time.perf_counter() - started))
        assert len(screen.items) == OWN
    return times


async def measure():
    async with (
        rig.strict_world() as world,
        rig.scratch_service() as (small, _),
        rig.scratch_service() as (large, folder),
    ):
        await fill(large, folder, world, MANY)
        for service, number in itertools.product((small, large), range(OWN)):
            await ok(service.tasks(Scope("slack", SENDER.user, f"T0HOME/C{number}")), "TaskCreate", rig.plan())
        alone, crowded = [], []
        for _ in range(ROUNDS):
            alone += await time_overview(small)
            crowded += await time_overview(large)
    alone, crowded = median(alone), median(crowded)
    measured = f"{crowded:.2f} ms, {crowded / alone:.2f} times that with no others"
    return [Figure(f"{MANY:,} stored lists: `/tasks all`", measured, "at most 1.2 times", crowded <= 1.2 * alone)]


def run() -> list[Figure]:
    return asyncio.run(measure())
