"""TASKCARD_DENY, from the setting to each way in that is not a chat platform."""

import aiohttp
import pytest

from taskcard import Scope
from taskcard.service import tokens
from taskcard_mcp.auth import Authenticator, Unauthorized
from taskcard_server.doctor import doubts
from taskcard_server.settings import load_settings
from tests.web.hosting import Web


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TASKCARD_ALLOW", "telegram:5,telegram:6")
    monkeypatch.setenv("TASKCARD_DENY", "telegram:5, Web:Ann%20B. telegram:-100 telegarm:7")
    return load_settings()


async def test_tokens_of_a_denied_user_or_group_open_nothing(settings, lists):
    authenticator = Authenticator(lists, settings.allow, settings.permissions)

    async def admit(user, conversation):
        return await authenticator.admit((await tokens.issue(lists, Scope("telegram", user, conversation)))[0])

    assert await admit("6", "6")
    for whose in (("5", "5"), ("6", "-100")):
        with pytest.raises(Unauthorized, match="TASKCARD_DENY"):
            await admit(*whose)


def test_the_doctor_names_the_setting_with_the_misspelt_platform(settings):
    assert any(line.startswith("TASKCARD_DENY names telegarm") for line in doubts(settings))


async def test_a_denied_web_account_cannot_sign_in(settings, database_url):
    async with Web(database_url, allow=settings.allow) as web, aiohttp.ClientSession() as browser:
        for name, status in (("Ann B.", 403), ("Bob", 303)):
            async with browser.get(await web.link(name), allow_redirects=False) as response:
                assert response.status == status
