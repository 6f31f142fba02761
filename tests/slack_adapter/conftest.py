import pytest
import yaml

from taskcard_slack.manifest import manifest
from tests.contract.acts import RecordedTurns
from tests.contract.deadlines import hurried, unhurried  # noqa: F401
from tests.contract.slack_stage import SlackStage
from tests.fakes.slack import FakeSlack


@pytest.fixture
async def workspace():
    """With the app installed from its manifest, and not running."""
    async with FakeSlack.from_manifest(yaml.safe_load(manifest())) as slack:
        yield slack
    assert slack.violations == []


@pytest.fixture
async def stage(service):
    """The app on Socket Mode, with an agent that only records what it is told."""
    async with SlackStage(service, turns=RecordedTurns()) as stage:
        yield stage


@pytest.fixture
def slack(stage):
    return stage.slack


@pytest.fixture
def ann(slack):
    return slack.ann


@pytest.fixture
def bob(slack):
    return slack.bob
