"""Every test in this folder runs once for each chat platform."""

from functools import partial
from importlib import import_module

import pytest

from tests.contract.deadlines import unhurried  # noqa: F401


@pytest.fixture(scope="session")
def matrix_venue(synapse, tmp_path_factory):
    return import_module("tests.contract.matrix_stage").Venue(synapse, tmp_path_factory.mktemp("matrix-keys"))


@pytest.fixture(params=["discord", "slack", "telegram", pytest.param("matrix", marks=pytest.mark.slow)])
def stage_class(request):
    stage = getattr(import_module(f"tests.contract.{request.param}_stage"), f"{request.param.title()}Stage")
    return partial(stage, venue=request.getfixturevalue("matrix_venue")) if request.param == "matrix" else stage


@pytest.fixture
async def stage(stage_class, service):
    async with stage_class(service) as stage:
        yield stage
