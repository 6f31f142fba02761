"""A platform is found by its entry point alone."""

import pytest

from tests.fakes.serving import taskcard

SPEC = """
from pydantic import Field

from taskcard.platform import PlatformSettings, PlatformSpec, Token


class PigeonSettings(PlatformSettings):
    pigeon_token: Token | None = Field(None, alias="pigeon_token")
    pigeon_loft: str = "roof"


class Connection:
    def __init__(self, settings):
        self.settings = settings

    async def examine(self):
        from taskcard.platform import Finding

        token = self.settings.pigeon_token.get_secret_value()
        return [Finding(True, f"{token} opens the {self.settings.pigeon_loft}.")]

    async def close(self):
        pass


SPEC = PlatformSpec(
    name="pigeon",
    example_id="@ann:example.org",
    any_id="[@!][a-z]+:[a-z.]+",
    settings=PigeonSettings,
    token_setting="pigeon_token",
    connect=Connection,
)
"""


@pytest.fixture
def doctor(tmp_path):
    (metadata := tmp_path / "site" / "pigeon-1.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: pigeon\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[taskcard.platforms]\npigeon = pigeon:SPEC\n")
    (metadata.parent / "pigeon.py").write_text(SPEC)
    return lambda **env: taskcard(tmp_path, "doctor", env={"PYTHONPATH": str(metadata.parent)} | env)


@pytest.mark.slow
async def test_its_settings_ids_and_check_join_the_others(doctor):
    env = {"PIGEON_TOKEN": "very-secret", "TASKCARD_PIGEON_LOFT": "attic", "TASKCARD_ALLOW": "pigeon:@ann:example.org"}
    done = await doctor(**env)
    assert (done.code, done.err) == (0, "")
    assert "Pigeon\n  ok    [hidden] opens the attic." in done.out


@pytest.mark.slow
async def test_it_is_off_without_its_token(doctor):
    assert "Off. Set PIGEON_TOKEN to turn it on." in (await doctor()).out


@pytest.mark.slow
async def test_the_allow_list_takes_only_its_kind_of_id(doctor):
    done = await doctor(TASKCARD_ALLOW="pigeon:ann")
    assert done.code != 0 and "pigeon:@ann:example.org" in done.err
