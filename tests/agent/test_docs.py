"""The manual's examples, as they are printed there."""

import re
import sys
import tomllib
from pathlib import Path

import pytest
from pydantic_ai.models import known_model_names

import taskcard
from taskcard.access.allow import Admission
from taskcard.access.permissions import Permissions
from taskcard_agent import models
from taskcard_agent.config import AgentConfig, McpServer
from tests.agent.tools import TASK_TOOLS
from tests.fakes.model import call, fail, say
from tests.fakes.turns import plan_of
from tests.mcp_adapter.outside import run

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parents[2] / "docs"
PYTHON, AGENT = (DOCS / "python.md").read_text("utf-8"), (DOCS / "agent.md").read_text("utf-8")
SCOPE = taskcard.Scope("telegram", "5", "5")
AGENTS = [
    ("capability.py", "openai-chat:scripted"),
    ("capability.py", "anthropic:claude-sonnet-4-6"),
    ("openai_loop.py", "scripted"),
    ("anthropic_loop.py", "scripted"),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


EXAMPLES = {code.split()[1]: code for code in blocks(PYTHON, "python")}


@pytest.fixture
def clock():
    """The real one, which is what the examples read."""
    return


async def run_example(folder, name, **env):
    (folder / name).write_text(EXAMPLES[name], "utf-8")
    quiet = {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1", "PYTHONUTF8": "1"}
    return await run(folder, sys.executable, name, **quiet, **env)


def test_every_example_is_run_and_every_public_name_is_in_the_reference():
    assert set(EXAMPLES) == {"lists.py", *dict(AGENTS)}
    methods = [f"{c.__name__}.{name}" for c in (taskcard.Service, taskcard.Tasks) for name in vars(c) if name[0] != "_"]
    assert [name for name in [*taskcard.__all__, *methods] if f"| `{name}" not in PYTHON] == []


async def test_the_first_example_prints_what_the_page_shows(tmp_path):
    ran = await run_example(tmp_path, "lists.py")
    assert (ran.err, [ran.out]) == ("", blocks(PYTHON, "text"))


@pytest.mark.parametrize(("name", "model_name"), AGENTS)
async def test_an_agent_gets_its_list_refusals_changes_and_reminders(tmp_path, service, model, name, model_name):
    tasks, ann = service.tasks(SCOPE), taskcard.Person("Ann")
    await tasks.call("TaskCreate", plan_of("Tag"), actor=ann)

    async def hold(_):
        await tasks.call("TaskUpdate", {"taskId": "1", "held": True}, actor=ann)
        return call("TaskUpdate", {"taskId": "1", "status": "completed"})

    model.add(call("TaskCreate", plan_of("Test")), hold, *[call("TaskList")] * 9, say("Planned."))
    ran = await run_example(tmp_path, name, MODEL=model_name, **model.env)
    assert (ran.status, ran.out, ran.err) == (0, "Planned.\n", "")
    first, _, told, *_, last = model.requests
    assert first.tools == TASK_TOOLS and taskcard.INSTRUCTIONS in first.system and "How to Tag" in first.text
    assert "on hold" in told.tool_results[-1] and "put it on hold" in told.user_texts[-1]
    assert ["Task reminder" in request.text for request in model.requests] == [False] * 11 + [True]
    assert last.text.count("put it on hold") == 1
    assert [row.status for row in (await tasks.card()).rows] == ["pending", "in_progress"]
    assert "<people>" not in await tasks.begin_turn()


@pytest.mark.parametrize(("name", "model_name"), AGENTS[2:])
async def test_a_loop_that_fails_loses_no_notice(tmp_path, service, model, name, model_name):
    tasks = service.tasks(SCOPE)
    await tasks.call("TaskCreate", plan_of("Tag"), actor=taskcard.Person("Ann"))
    model.add(fail(500))
    assert (await run_example(tmp_path, name, MODEL=model_name, **model.env)).status == 1
    assert '"Ann" added #1' in model.requests[0].text and '"Ann" added #1' in await tasks.begin_turn()


def test_the_sample_configuration_means_what_the_page_says():
    [sample] = map(tomllib.loads, blocks(AGENT, "toml"))
    assert list(AgentConfig(**sample["agent"]).mcp_servers) == ["files", "tracker"]
    permissions = Permissions(**sample["permissions"])
    tools = ["TaskCreate", "Delegate", "files_read_file", "files_write_file", "tracker_delete_issue"]
    named, broad = (permissions.for_user(SCOPE, admission) for admission in (Admission.NAMED, Admission.BROAD))
    assert list(filter(named.allows, tools)) == list(filter(broad.allows, tools)) == ["TaskCreate", "files_read_file"]
    assert (named.daily_turns, broad.daily_turns) == (None, 20)


def test_every_key_is_listed_with_its_default():
    for name, field in AgentConfig.model_fields.items():
        default = f" `{str(field.default).lower()}` |" if field.default else " |"
        assert f"| `{field.alias or name}` |{default}" in AGENT
    assert [name for name, field in McpServer.model_fields.items() if f"`{field.alias or name}`" not in AGENT] == []


@pytest.mark.filterwarnings("ignore::pydantic_ai.exceptions.DeprecatedModelWarning")
async def test_no_page_names_a_model_that_is_being_retired(model):
    root = DOCS.parent
    pages = [*root.glob("*.md"), *DOCS.glob("*.md"), *root.glob("deploy/*.*"), *root.glob("adapters/**/*.html")]
    text = "\n".join(page.read_text("utf-8") for page in pages if page.is_file() and page.name != "CHANGELOG.md")
    names = set(re.findall(r"\b(?:anthropic:claude|openai:gpt)-[\w.-]*\w", text))
    assert names and names <= set(known_model_names())
    assert [name for name in names if models.retirement(models.model_named(name))] == []
    assert "retires" in models.retirement(models.model_named("anthropic:claude-sonnet-4-5"))
