import asyncio

import pytest

from taskcard.errors import SetupError
from taskcard.platform import Exclusive
from taskcard.store import leases
from taskcard_server.leader import LOGIN_BURST, Leader, reserve_login
from taskcard_server.retrying import in_background, persistently
from tests.fakes.serving import until

POLLING = Exclusive("polling")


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


async def test_a_crash_loop_keeps_within_the_daily_logins(lists):
    gateway, day = Exclusive("gateway", login_gap=300), 86_400

    def crash_all_day(connection):
        now, logins = 0.0, []
        while now < day:
            wait = reserve_login(connection, gateway, now)
            logins += [] if wait else [now]
            now += wait or 1
        return logins

    logins = await lists.database.write(crash_all_day)
    assert logins[:LOGIN_BURST] == list(range(LOGIN_BURST))
    assert day / 300 <= len(logins) <= day / 300 + LOGIN_BURST


async def test_retries_back_off_to_a_minute_and_end_at_what_cannot_be_mended():
    pauses = []

    async def attempt():
        raise ConnectionError("away") if len(pauses) < 8 else SetupError("The token is wrong.")

    async def sleep(seconds):
        pauses.append(seconds)

    with pytest.raises(SetupError):
        await persistently("Connecting", attempt, sleep)
    assert pauses == pytest.approx([1, 2, 4, 8, 16, 32, 60, 60], rel=0.25)
