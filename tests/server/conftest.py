import pytest

from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.server.places import World


@pytest.fixture
async def world():
    async with FakeDiscord() as discord, FakeSlack() as slack, FakeTelegram() as telegram, FakeModel() as model:
        yield World(discord, slack, telegram, model)


@pytest.fixture
def clock():
    """The real one, which is what the servers read."""
    return
