"""SIMULATION_SEEDS=10000 runs more seeds, and SIMULATION_SEEDS=4711-4711 that one alone."""

import logging
import os

import pytest

from tests.core.delivery import conversations, simulation
from tests.core.delivery.virtual import threadless_database

_FIRST, _, _LAST = os.environ.get("SIMULATION_SEEDS", "200").rpartition("-")
SEEDS = range(int(_FIRST or 1), int(_LAST) + 1)
BATCH = 50


@pytest.fixture(autouse=True)
def nothing_crashes(caplog):
    caplog.set_level(logging.ERROR, "taskcard")
    yield
    assert [record for record in caplog.get_records("call") if record.exc_info] == []


each_simulation = pytest.mark.parametrize(
    "simulate", [simulation.simulate, conversations.simulate], ids=["cards", "conversations"]
)


@pytest.mark.parametrize("seeds", [SEEDS[at : at + BATCH] for at in range(0, len(SEEDS), BATCH)], ids=lambda s: s[0])
@each_simulation
@pytest.mark.slow
async def test_everything_takes_effect_and_no_limit_is_exceeded(simulate, seeds):
    await _run(simulate, "sqlite://", seeds)


@each_simulation
@pytest.mark.slow
async def test_the_same_holds_on_postgresql(simulate, postgres):
    await _run(simulate, postgres.new_database(), SEEDS[:10])


@each_simulation
async def test_a_seed_repeats_its_run(simulate):
    async with threadless_database("sqlite://") as database:
        runs = [await simulate(database, seed) for seed in (1, 2, 1)]
    first, other, again = ([(r.method, r.conversation, r.at) for r in chats.requests] for chats in runs)
    assert first == again != other


async def _run(simulate, url, seeds):
    async with threadless_database(url) as database:
        for seed in seeds:
            try:
                await simulate(database, seed)
            except Exception as error:
                error.add_note(f"SIMULATION_SEEDS={seed}-{seed} repeats this run.")
                raise
