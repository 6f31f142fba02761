import pytest

from taskcard.tasks.identity import Address
from tests.mcp_adapter.claude import ClaudeCode
from tests.mcp_adapter.outside import SCOPE, plan_of, serving


@pytest.fixture
async def site(lists):
    async with serving(lists) as site:
        yield site


@pytest.fixture
async def token(site):
    await site.lists.change(Address(SCOPE), lambda c: setattr(c.task_list, "display_name", "Ann"), create=True)
    return await site.token()


@pytest.fixture
def claude(site, token, tmp_path):
    return ClaudeCode(site, token, tmp_path)


@pytest.fixture
async def working(claude):
    """In a turn, with task 1 of three in progress."""
    assert (await claude.event("UserPromptSubmit")).text is None
    await claude.site.call(claude.token, "TaskCreate", plan_of("One", "Two", "Three"))
    assert (await claude.event("PostToolBatch")).text is None
    return claude
