import pytest

from tests.contract.deadlines import hurried, unhurried  # noqa: F401
from tests.discord_adapter.running import Bot
from tests.fakes.discord import FakeDiscord


@pytest.fixture
async def fake():
    async with FakeDiscord() as fake:
        # A connection sets discord.py's addresses for the whole process. This puts them back.
        with fake.redirect_discord_py():
            yield fake
    assert fake.violations == []


@pytest.fixture
async def bot(fake, service):
    async with Bot(fake, service) as bot:
        yield bot


@pytest.fixture
def ann(fake):
    return fake.add_user("ann")


@pytest.fixture
def bob(fake):
    return fake.add_user("bob")
