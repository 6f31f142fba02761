import pytest

from taskcard.tasks.identity import Address
from tests.mcp_adapter.claude import ClaudeCode
from tests.mcp_adapter.outside import SCOPE, serving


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
