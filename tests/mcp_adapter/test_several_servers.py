"""Two servers on one database, with each request going to either."""

import asyncio
import json

import pytest

from taskcard.service import hooks
from taskcard.service.lists import open_lists
from tests.mcp_adapter.claude import ClaudeCode
from tests.mcp_adapter.outside import plan_of, serving

pytestmark = pytest.mark.slow


@pytest.fixture
async def sites(any_database_url):
    async with (
        open_lists(any_database_url) as first,
        open_lists(any_database_url) as second,
        serving(first) as one,
        serving(second) as other,
    ):
        yield one, other


async def test_a_token_works_on_both_until_either_revokes_it(sites):
    one, other = sites
    token = await one.token()
    await other.call(token, "TaskCreate", plan_of(*"abcdef"))
    await asyncio.gather(*(sites[n % 2].call(token, "TaskUpdate", {"id": n, "status": "done"}) for n in range(1, 7)))
    assert [await site.card() for site in sites] == [None, None]
    await one.type("disconnect")
    assert await other.status(token) == 401


async def test_a_turn_passes_between_them_and_each_notice_is_told_once(sites, tmp_path):
    one, other = sites
    token = await one.token()
    here, there = (ClaudeCode(site, token, tmp_path) for site in sites)
    await here.hook("UserPromptSubmit")
    await other.call(token, "TaskCreate", plan_of("One"))
    await one.write("Only once")
    batch = json.dumps({"event": "PostToolBatch", "session_id": here.session})
    replies = await asyncio.gather(*(site.post("/mcp/hook", token, batch) for site in sites * 3))
    assert sum("Only once" in reply.text for reply in replies) == 1

    await one.press("Stop")
    assert [(await claude.hook("PreToolUse"))["continue"] for claude in (there, here)] == [False, False]
    assert "stopped your turn" in await there.context("UserPromptSubmit")


async def test_subagents_side_by_side_keep_to_the_limit(sites, monkeypatch):
    monkeypatch.setattr(hooks, "SUBAGENT_LISTS", 3)
    token = await sites[0].token()
    calls = [sites[n % 2].call(token, "TaskCreate", {**plan_of("Look"), "_subagent": f"a{n}"}) for n in range(8)]
    assert sum(result.data["success"] for result in await asyncio.gather(*calls)) == 3
