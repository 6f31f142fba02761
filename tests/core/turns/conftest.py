import asyncio
from contextlib import AsyncExitStack

import pytest

import taskcard
from taskcard.api import lists_of
from tests.fakes.turns import chatting, until


class Puppet:
    """An agent whose turns wait for the test, which acts through `turn` and then sets `turn.end`."""

    def __init__(self):
        self.turns, self._handed = [], 0

    async def run(self, turn):
        turn.end = asyncio.get_running_loop().create_future()
        self.turns.append(turn)
        return await turn.end

    async def next_turn(self):
        await until(lambda: len(self.turns) > self._handed)
        self._handed += 1
        return self.turns[self._handed - 1]


@pytest.fixture
def database_url(any_database_url):
    return any_database_url


@pytest.fixture
def agent():
    return Puppet()


@pytest.fixture
async def start(database_url, clock, agent):
    """Each call is one more server on the database, with connections of its own."""
    async with AsyncExitStack() as stack:

        async def start(**options):
            service = await stack.enter_async_context(taskcard.connect(database_url, clock=clock))
            return await stack.enter_async_context(chatting(lists_of(service), agent, **options))

        yield start


@pytest.fixture
async def chat(start):
    return await start()
