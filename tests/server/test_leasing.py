import asyncio

import pytest

from taskcard.access.rate_limit import RateLimit
from taskcard.errors import SetupError
from taskcard.platform import Exclusive
from taskcard.service.leases import LOGIN_BURST, Lease, reserve_login
from taskcard.store import leases
from taskcard_server.leader import Leader
from taskcard_server.retrying import in_background, persistently
from tests.fakes.clock import Clock
from tests.fakes.serving import until

POLLING = Exclusive("polling")


@pytest.fixture
def clock():
    return Clock()


class Ear:
    listening = False

    async def listen(self):
        self.listening = True
        try:
            await asyncio.Future()
        finally:
            self.listening = False


async def test_one_listens_and_the_other_takes_over_when_it_stops(lists):
    first, second, waiting = Ear(), Ear(), Leader(lists, "telegram", POLLING, 3)
    holding = asyncio.create_task(Leader(lists, "telegram", POLLING, 600).run(first.listen))
    await until(lambda: first.listening)
    async with in_background(waiting.run(second.listen)):
        await until(lambda: waiting.on_standby)
        assert not second.listening
        holding.cancel()  # the clock stands still, so only a release can free the lease
        await until(lambda: second.listening)
        assert not first.listening and not waiting.on_standby


async def test_whoever_lost_the_lease_stops_listening(lists):
    ear, sole = Ear(), Leader(lists, "telegram", POLLING, 1)
    async with in_background(sole.run(ear.listen)):
        await until(lambda: ear.listening)
        assert await lists.database.write(lambda c: leases.take(c, "polling", "another", lists.now() + 2, 60))
        await until(lambda: sole.on_standby)
        assert not ear.listening


@pytest.mark.slow
async def test_a_crash_loop_keeps_within_the_daily_logins(lists, clock):
    start, day, logins = clock.seconds(), 86_400, []
    while (elapsed := clock.seconds() - start) < day:
        wait = await reserve_login(lists, "gateway", 300)
        logins += [] if wait else [elapsed]
        clock.advance(seconds=wait or 1)
    assert logins[:LOGIN_BURST] == list(range(LOGIN_BURST))
    assert day / 300 <= len(logins) <= day / 300 + LOGIN_BURST


async def test_a_clock_that_steps_back_neither_adds_to_the_login_debt_nor_pays_it(lists, clock):
    for _ in range(LOGIN_BURST):
        assert await reserve_login(lists, "gateway", 300) == 0
        clock.advance(hours=-1)
    assert await reserve_login(lists, "gateway", 300) == 300
    clock.advance(seconds=300)
    assert await reserve_login(lists, "gateway", 300) == 0


@pytest.mark.parametrize("holder_lives", [True, False])
async def test_after_the_clock_steps_back_only_a_dead_holders_lease_passes_on(lists, clock, holder_lives):
    holder, standby = Lease(lists, "polling", 15), Lease(lists, "polling", 15)
    assert await holder.take()
    clock.advance(hours=-1)
    assert not await standby.take()
    clock.advance(seconds=3)
    assert not holder_lives or await holder.take()
    clock.advance(seconds=12)
    assert await standby.take() is not holder_lives


def test_after_the_clock_steps_back_a_rate_limit_holds_for_one_window():
    limit = RateLimit(2)
    assert [limit.admits("ann", now) for now in (3600, 3600, 0, 59, 60, 60, 60)] == [1, 1, 0, 0, 1, 1, 0]


async def test_retries_back_off_to_a_minute_and_end_at_what_cannot_be_mended():
    pauses = []

    async def attempt():
        raise ConnectionError("away") if len(pauses) < 8 else SetupError("The token is wrong.")

    async def sleep(seconds):
        pauses.append(seconds)

    with pytest.raises(SetupError):
        await persistently("Connecting", attempt, sleep)
    assert pauses == pytest.approx([1, 2, 4, 8, 16, 32, 60, 60], rel=0.25)
