"""Every test in this folder runs once for each chat platform."""

from importlib import import_module

import pytest

from tests.contract.deadlines import unhurried  # noqa: F401


@pytest.fixture(params=["discord", "slack", "telegram"])
def stage_class(request):
    return getattr(import_module(f"tests.contract.{request.param}_stage"), f"{request.param.title()}Stage")


@pytest.fixture
async def stage(stage_class, service):
    async with stage_class(service) as stage:
        yield stage
