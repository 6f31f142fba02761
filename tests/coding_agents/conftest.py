"""`claude` and `codex` are each a Workstation whose `model` takes the script. `site` is taskcard's server."""

import pytest

from tests.coding_agents import namespace, programs
from tests.coding_agents.models import ClaudeModel, CodexModel
from tests.coding_agents.workstation import Workstation
from tests.fakes.needs import missing
from tests.mcp_adapter.conftest import site, token  # noqa: F401

CODEX_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_MODEL_KEY"

[projects."{project}"]
trust_level = "trusted"
"""


@pytest.fixture(autouse=True)
def _shut_in():
    if problem := programs.problem():
        missing(problem)
    if problem := namespace.problem():
        pytest.skip(problem)  # in CI too: some kernels allow none


@pytest.fixture
async def claude(tmp_path):
    async with ClaudeModel() as model:
        machine = Workstation(tmp_path / "claude", model)
        machine.env |= {
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_AUTH_TOKEN": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_TMPDIR": str(machine.temporary),
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        (machine.home / ".claude.json").write_text('{"hasCompletedOnboarding": true}')
        yield machine
        await machine.close()


@pytest.fixture
async def codex(tmp_path):
    async with CodexModel() as model:
        machine = Workstation(tmp_path / "codex", model)
        machine.env["SCRIPTED_MODEL_KEY"] = "dummy"
        (machine.home / ".codex").mkdir()
        (machine.home / ".codex/config.toml").write_text(CODEX_CONFIG.format(url=model.url, project=machine.project))
        yield machine
        await machine.close()
