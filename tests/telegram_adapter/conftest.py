import pytest

from tests.contract.acts import RecordedTurns
from tests.contract.telegram_stage import TelegramStage
from tests.fakes.telegram import FakeTelegram


@pytest.fixture
async def telegram():
    async with FakeTelegram() as telegram:
        yield telegram
    assert telegram.violations == []


@pytest.fixture
async def stage(service):
    """A polling bot whose agent only records what it is told."""
    async with TelegramStage(service, turns=RecordedTurns()) as stage:
        yield stage


@pytest.fixture
def ann(stage):
    return stage.user(stage.ann)


@pytest.fixture
def bob(stage):
    return stage.user(stage.bob)
