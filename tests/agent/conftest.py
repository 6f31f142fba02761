from contextlib import asynccontextmanager

import pytest

from taskcard.access.permissions import Permissions
from taskcard.i18n import words_for
from taskcard_agent.config import AgentConfig
from taskcard_agent.hosted import HostedAgent
from tests.agent.tools import http_entry, http_server
from tests.fakes.model import FakeModel
from tests.fakes.turns import chatting

MODELS = {"openai": "openai-chat:scripted", "anthropic": "anthropic:claude-sonnet-4-6"}


@pytest.fixture
async def model(monkeypatch):
    async with FakeModel() as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        yield model
    assert model.violations == []


@pytest.fixture(params=["openai", pytest.param("anthropic", marks=pytest.mark.slow)])
def model_name(request):
    """Runs the test on both wire formats. A test that does not depend on the format overrides it."""
    return MODELS[request.param]


@pytest.fixture
def hosting(lists, model, model_name):
    """`async with hosting(...) as chat` is one server's life. Keywords that the runner lacks are the agent's.

    Unless `permissions` says otherwise, tools run unasked.
    """

    @asynccontextmanager
    async def start(*, permissions=None, wants_drafts=False, language="en", transcription_model=None, **config):
        permissions = permissions or Permissions(named={"auto": "*"})
        async with (
            HostedAgent(model_name, AgentConfig(**config), words_for(language), transcription_model) as agent,
            chatting(lists, agent, permissions=permissions, wants_drafts=wants_drafts, language=language) as chat,
        ):
            yield chat

    return start


@pytest.fixture
async def chat(hosting):
    async with hosting() as chat:
        yield chat


@pytest.fixture(scope="session")
def files():
    """`mcpServers` with one server, whose process the tests share."""
    with http_server() as port:
        yield {"files": http_entry(port)}
