import pytest

from tests.web.hosting import Puppet, Web


@pytest.fixture
async def web(database_url):
    async with Web(database_url, Puppet()) as web:
        yield web


@pytest.fixture
async def ann(web):
    return await web.member("Ann")
