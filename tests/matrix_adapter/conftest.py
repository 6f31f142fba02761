import pytest

from tests.fakes.model import FakeModel
from tests.matrix_adapter.bot import Bot


@pytest.fixture
def clock():
    """The real one, which is what the server reads."""
    return


@pytest.fixture
async def model():
    async with FakeModel() as model:
        yield model
    assert model.violations == []


@pytest.fixture
async def ann(synapse):
    return await synapse.account("Ann")


@pytest.fixture
async def bob(synapse):
    return await synapse.account("Bob")


@pytest.fixture
async def bot(synapse, tmp_path, database_url, ann, bob, model, monkeypatch):
    """Ann and Bob are allowed."""
    for name, value in model.env.items():
        monkeypatch.setenv(name, value)
    return Bot(synapse, await synapse.account("Taskbot"), tmp_path, database_url, [ann, bob])
