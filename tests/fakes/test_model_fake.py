"""The scripted model, driven through pydantic-ai and both providers' SDKs."""

import asyncio

import aiohttp
import pytest
from pydantic_ai import Agent
from pydantic_ai.exceptions import ModelHTTPError
from pydantic_ai.messages import ThinkingPart
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from tests.fakes.model import FakeModel, after, by_prompt, call, fail, say, think


@pytest.fixture
async def model(monkeypatch):
    monkeypatch.setenv("PYDANTIC_AI_NO_BANNER", "1")
    monkeypatch.setenv("PYDANTIC_AI_NO_VERSION_CHECK", "1")
    async with FakeModel() as model:
        yield model
    assert model.violations == []


@pytest.fixture(params=["openai", "anthropic"])
async def agent(request, model):
    async def shout(word: str) -> str:
        return word.upper()

    if request.param == "openai":
        llm = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=model.openai_url, api_key=model.api_key))
    else:
        llm = AnthropicModel("scripted", provider=AnthropicProvider(base_url=model.url, api_key=model.api_key))
    yield Agent(llm, instructions="Be brief.", tools=[shout], retries=3, model_settings={"max_tokens": 1000})
    await llm.client.close()


async def drain(_, events):
    async for _ in events:
        pass


@pytest.mark.parametrize("stream", [False, True])
async def test_a_script_plays_in_order(model, agent, stream):
    model.is_strict = False
    model.add(
        think("Only thinking, at some length."),
        say("On it.") + call("shout", {"word": "žluťoučký"}) + call("shout", {"word": "b"}),
        call("shout", '{"word": '),
        say("That is all there is to say."),
    )
    result = await agent.run("Go", event_stream_handler=drain if stream else None)
    assert result.output == "That is all there is to say."
    assert (result.usage.input_tokens, result.usage.output_tokens) == (400, 80)
    thoughts = [part.content for part in result.all_messages()[1].parts if isinstance(part, ThinkingPart)]
    assert thoughts == ["Only thinking, at some length."]
    last = model.requests[-1]
    assert "Be brief." in last.system
    assert (last.user_texts[0], last.tools) == ("Go", ["shout"])
    assert (last.tool_results[:2], len(last.tool_results)) == (["ŽLUŤOUČKÝ", "B"], 3)
    assert bool(last.body.get("stream")) == stream


async def test_failures_and_the_end_of_the_script(model, agent):
    model.add(fail(429, retry=True), fail(503))
    for status in (503, 400):
        with pytest.raises(ModelHTTPError) as failure:
            await agent.run("Go")
        assert failure.value.status_code == status
    assert "no step left" in model.violations.pop()


async def test_a_held_conversation_delays_no_other(model, agent):
    release = asyncio.Event()
    model.script = by_prompt({"slow": [after(release, say("late"))] * 2, "quick": [say("early")]})
    kept, cancelled = (asyncio.create_task(agent.run("be slow")) for _ in range(2))
    await model.until(lambda: len(model.requests) == 2)
    assert (await agent.run("be quick")).output == "early"
    cancelled.cancel()
    await model.until(lambda: any(request.abandoned for request in model.requests))
    assert not kept.done()
    release.set()
    assert (await kept).output == "late"


USER = {"role": "user", "content": "Go"}
OPENAI_CALL = {"role": "assistant", "tool_calls": [{"id": "a"}]}
OPENAI_RESULT = {"role": "tool", "tool_call_id": "a", "content": "ok"}
ANTHROPIC_CALL = {"role": "assistant", "content": [{"type": "tool_use", "id": "a"}]}
ANTHROPIC_RESULT = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "ok"}]}


@pytest.mark.parametrize(
    ("route", "asked", "answered"),
    [("chat/completions", OPENAI_CALL, OPENAI_RESULT), ("messages", ANTHROPIC_CALL, ANTHROPIC_RESULT)],
)
async def test_broken_histories_are_refused(model, route, asked, answered):
    histories = [
        ([USER, asked], "no result"),
        ([USER, asked, USER, answered], "no result"),
        ([USER, answered], "no preceding tool call"),
        ([USER, asked, answered, answered], "no preceding tool call"),
    ]
    async with aiohttp.ClientSession() as session:
        for messages, problem in histories:
            async with session.post(f"{model.url}/v1/{route}", json={"model": "m", "messages": messages}) as response:
                assert response.status == 400
            assert problem in model.violations.pop()


async def test_what_strict_servers_refuse_is_refused(model):
    union = {"function": {"name": "find", "parameters": {"type": "object", "anyOf": []}}}
    bodies = [
        ({"messages": [USER, USER]}, "role user after role user"),
        ({"messages": [USER, OPENAI_CALL, OPENAI_RESULT, USER]}, "role user after role tool"),
        ({"messages": [USER, OPENAI_CALL, OPENAI_RESULT]}, "length of 9"),
        ({"messages": [USER], "tools": [union]}, "top level"),
        ({"messages": [USER], "tools": [union] * 129}, "at most 128"),
    ]
    async with aiohttp.ClientSession() as session:
        for body, problem in bodies:
            async with session.post(f"{model.openai_url}/chat/completions", json=body) as response:
                assert response.status == 400
            assert problem in model.violations.pop()
