import asyncio
import gc
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import taskcard
from taskcard.api import lists_of
from tests.fakes.clock import Clock
from tests.fakes.postgres import PostgresCluster

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A developer's own tokens and settings must never reach a test, or a process that it starts.
for name in list(os.environ):
    ours = name.startswith(("TASKCARD_", "DISCORD_", "SLACK_", "TELEGRAM_", "MATRIX_", "OPENAI_", "ANTHROPIC_"))
    for_tests = name in ("TASKCARD_SPECS", "TASKCARD_SYNAPSE")
    if (ours and not for_tests) or name.lower() in ("http_proxy", "https_proxy", "all_proxy"):
        del os.environ[name]


def pytest_collection():
    gc.disable()  # collecting tests makes little garbage, and many objects for each collection to walk


def pytest_collection_finish():
    gc.freeze()
    gc.enable()


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def postgres():
    with PostgresCluster() as cluster:
        yield cluster


@pytest.fixture(scope="session")
def synapse():
    # Imported here, since its libraries take a second to load.
    from tests.fakes.matrix import Synapse

    with Synapse() as server:
        yield server


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path}/tasks.db"


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def any_database_url(request, tmp_path):
    """Runs the test on both databases."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/tasks.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    """Copying it is far quicker than running the migrations for each test."""
    file = tmp_path_factory.mktemp("migrated") / "tasks.db"

    async def migrate():
        async with taskcard.connect(f"sqlite:///{file}"):
            pass

    with ThreadPoolExecutor() as thread:  # so that this thread's event loop is left alone
        thread.submit(asyncio.run, migrate()).result()
    return file


@pytest.fixture
def migrate_quickly(migrated_file):
    def copy_if_new(url):
        if url.startswith("sqlite:///") and not (file := Path(url.removeprefix("sqlite:///"))).exists():
            shutil.copy(migrated_file, file)
        return url

    return copy_if_new


@pytest.fixture
async def service(database_url, clock, migrate_quickly):
    async with taskcard.connect(migrate_quickly(database_url), clock=clock) as service:
        yield service


@pytest.fixture
def lists(service):
    return lists_of(service)
