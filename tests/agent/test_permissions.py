import re

import pytest

from taskcard.access.allow import Admission, AllowList
from taskcard.access.permissions import Permissions
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.components import PanelLimits
from tests.agent.tools import READING_TOOLS, TASK_TOOLS
from tests.fakes.model import call, say
from tests.fakes.turns import ANN, BOB, plan_of


@pytest.fixture
def write(tmp_path):
    """A call that must never run."""
    yield call("files_write", {"path": str(tmp_path / "note"), "text": "x"})
    assert not (tmp_path / "note").exists()


def for_ann(**grant):
    return Permissions(users={"telegram:1": grant})


async def test_someone_admitted_by_a_wildcard_gets_only_the_task_tools(hosting, model, files, write):
    model.add(write + call("Delegate", {"type": "general", "prompt": "Write"}), say("I cannot."))
    async with hosting(mcpServers=files | {"payroll": {"command": "/no/such/program"}}) as chat:
        assert await chat.ask("Write a note", admission=Admission.BROAD) == "I cannot."
    assert model.requests[0].tools == [*TASK_TOOLS, "AskUser"]
    assert all("Unknown tool" in result for result in model.requests[1].tool_results)
    assert "files_read" not in model.requests[1].text and "payroll" not in model.requests[1].text
    assert "tools that you were not given" in model.requests[0].system and "payroll" not in model.requests[0].system


@pytest.mark.parametrize(
    ("allow", "grant", "language", "last_lines"),
    [
        ("telegram:1", {}, "en", "2,3 or 2-4.$"),
        ("telegram:*", {}, "en", "only the task tools.*\n.*add telegram:1 to TASKCARD_ALLOW.$"),
        ("telegram:*", {}, "cs", "jen nástroje pro úkoly.*\n.*přidá telegram:1 do TASKCARD_ALLOW.$"),
        ("telegram:*", {"allow": "Task*"}, "en", "only the task tools.*\n.*permissions of telegram:1.$"),
        ("telegram:1", {"deny": "payroll_*"}, "en", "fewer tools.*\n.*permissions of telegram:1.$"),
    ],
)
@pytest.mark.parametrize("model_name", ["openai-chat:scripted"])
async def test_the_help_and_the_agent_know_of_fewer_tools(hosting, lists, model, allow, grant, language, last_lines):
    allowed, words = AllowList.parse(allow), words_for(language)
    model.add(say("Hello."))
    async with hosting(mcpServers={"payroll": {"command": "/no/such/program"}}, permissions=for_ann(**grant)) as chat:
        platform = PlatformContext(lists, "telegram", words, PanelLimits(5, 3000), allow=allowed, turns=chat.runner)
        help = await Dispatcher(platform).command(Sender("1", "Ann", "1"), "help", private=True)
        await chat.ask("What can you do?", admission=allowed.admission(ANN))
    assert re.search(last_lines, help.text) and "payroll" not in help.text
    assert ("not given" in model.requests[0].system) == ("telegram:1" in help.text)


async def test_a_users_patterns_hold_for_their_subagents_and_for_nobody_else(hosting, model, files, write):
    permissions = for_ann(allow=["task*", "Delegate", "files_*"], deny=["files_write", "*_crash", "*_sl?w"])
    model.add(write, call("Delegate", {"type": "general", "prompt": "Write"}), write, say("No."), say("No."), say("Hi"))
    async with hosting(mcpServers=files, permissions=permissions) as chat:
        await chat.ask("Write a note", ANN)
        await chat.ask("Hello", BOB)
    assert set(model.requests[0].tools) == {*TASK_TOOLS, *READING_TOOLS, "AskUser", "Delegate"}
    assert set(model.requests[2].tools) == {*TASK_TOOLS, *READING_TOOLS}
    assert "files_write" in model.requests[-1].tools


async def test_a_denied_task_tool_cannot_be_reached_by_an_update_either(hosting, model):
    by_update = call("TaskUpdate", {"task_id": 1, "status": "Deleted"})
    model.add(call("TaskCreate", plan_of("Keep")), call("TaskDelete", {"taskId": "1"}) + by_update, say("Kept."))
    async with hosting(permissions=for_ann(deny=["TaskDelete"])) as chat:
        await chat.ask("Tidy up")
        assert await chat.statuses() == ["in_progress"]
    assert "TaskDelete" not in model.requests[0].tools
    assert "may not use TaskDelete" in model.requests[-1].tool_results[-1]


async def test_a_user_with_no_tools_can_still_talk(hosting, model):
    model.add(say("Hello."))
    async with hosting(permissions=for_ann(deny=["*"])) as chat:
        assert await chat.ask("Hello") == "Hello."
    assert (
        model.requests[0].tools == ["AskUser"]
        and "not permitted to use TaskCreate, TaskList" in model.requests[0].system
    )
