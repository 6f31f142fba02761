import pytest

from tests.core.delivery.chats import Chats
from tests.core.delivery.virtual import VirtualLoop, threadless_database
from tests.core.delivery.world import World

pytest.register_assert_rewrite(
    *(f"tests.core.delivery.{name}" for name in ("simulation", "conversations", "storms", "approvals"))
)


def pytest_asyncio_loop_factories(config, item):
    """Every sleep in this folder is on a virtual clock."""
    return {"virtual": VirtualLoop}


@pytest.fixture
def chats():
    return Chats()


@pytest.fixture
async def world(any_database_url, chats, migrate_quickly):
    async with threadless_database(migrate_quickly(any_database_url)) as database, World(database, chats) as world:
        yield world
    assert chats.violations == []


@pytest.fixture
async def server(world):
    return world.start()
