"""A real server that is killed while a tool runs."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import taskcard
from taskcard.api import lists_of
from taskcard.i18n import words_for
from taskcard.tasks import turn_state
from taskcard_agent import history
from taskcard_agent.config import AgentConfig
from taskcard_agent.hosted import HostedAgent
from tests.fakes.model import call, say
from tests.fakes.serving import Serving
from tests.fakes.telegram import FakeTelegram
from tests.fakes.turns import chatting, plan_of

pytestmark = pytest.mark.slow


async def test_a_turn_that_was_cut_off_waits_for_continue_and_runs_no_tool_again(
    tmp_path, database_url, model, model_name, files
):
    journal = tmp_path / "journal"
    model.add(call("TaskCreate", plan_of("Deploy")), call("files_slow", {"path": str(journal)}), say("I will check."))
    async with FakeTelegram() as telegram:
        ann = telegram.user("Ann")
        settings = {
            "TASKCARD_ALLOW": f"telegram:{ann.id}",
            "TASKCARD_ENDPOINTS": "none",
            "TASKCARD_MODEL": model_name,
            "TASKCARD_PERMISSIONS": json.dumps({"named": {"auto": ["*"]}}),
            "TASKCARD_AGENT": json.dumps({"mcpServers": files}),
        }
        async with Serving(tmp_path, telegram.env | model.env | settings) as server:
            await ann.send("Deploy the shop")
            await server.until(journal.exists)
            await server.kill()

    # The next server starts once the dead one's lease has run out.
    later = datetime.now(UTC) + timedelta(seconds=turn_state.HOSTED_LEASE_SECONDS + 1)
    scope = taskcard.Scope("telegram", str(ann.id), str(ann.id))
    async with (
        taskcard.connect(database_url, clock=lambda: later) as service,
        HostedAgent(model_name, AgentConfig(mcpServers=files), words_for()) as agent,
        chatting(lists_of(service), agent) as chat,
    ):
        said = await chat.next_answer()
        assert "interrupted" in said and "Press Continue" in said
        assert await chat.statuses(scope=scope) == ["pending"] and len(model.requests) == 2
        assert await chat.ask(None, scope) == "I will check."
    assert model.requests[-1].text.count("Deploy the shop") == 1
    assert model.requests[-1].tool_results[-1] == history.CUT_OFF
    assert journal.read_text().count("began") == 1
