import pytest

from tests.mcp_adapter.claude import ClaudeCode
from tests.mcp_adapter.outside import serving


@pytest.fixture
async def site(lists):
    async with serving(lists) as site:
        yield site


@pytest.fixture
async def token(site):
    return await site.token(name="Ann")


@pytest.fixture
def claude(site, token, tmp_path):
    return ClaudeCode(site, token, tmp_path)
