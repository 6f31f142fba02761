"""Whatever goes wrong, the person gets one plain message and the list stays whole."""

import asyncio
import socket

import pydantic_ai
import pytest

from taskcard.errors import SetupError
from taskcard.i18n import words_for
from taskcard.tasks import turn_state
from taskcard_agent.config import AgentConfig
from taskcard_agent.hosted import HostedAgent
from tests.fakes.model import after, call, fail, say, think
from tests.fakes.turns import plan_of, until

pytestmark = pytest.mark.slow

CREATE = call("TaskCreate", plan_of("Pack", "Book"))
LOOK = call("TaskList")
SECRET = "sk-live-4711"
KEPT = "Your tasks are kept. Press Continue on the card, or write to me."
both_ways = pytest.mark.parametrize("wants_drafts", [False, True], ids=["whole", "streamed"])


async def continues(chat, model):
    """After one message, Continue is on offer, and resumes with the conversation and the list."""
    assert len(chat.answers) == 1 and chat.answers[0].endswith(KEPT)
    assert await chat.statuses() == ["pending", "pending"]
    assert turn_state.can_continue(await chat.plan(), chat.lists.now())
    model.script = lambda _: say("Back.")
    assert await chat.ask(None) == "Back."
    told = model.requests[-1].text
    assert all(part in told for part in ("Plan my trip", '#1 [pending] "Pack"', "Continue with the open tasks"))


@both_ways
@pytest.mark.parametrize(
    ("status", "said"),
    [
        (400, "refused the request"),
        (401, "not set up correctly"),
        (402, "out of credit"),
        (408, "took too long"),
        (404, "not set up correctly"),
        (429, "rate limit"),
        (500, "not available"),
        (529, "not available"),
    ],
)
async def test_a_providers_error(hosting, model, caplog, status, said, wants_drafts):
    model.add(CREATE, fail(status, f"model: Incorrect key {SECRET}"))
    async with hosting(wants_drafts=wants_drafts) as chat:
        assert said in await chat.ask("Plan my trip")
        assert f"HTTP {status}" in caplog.text and SECRET not in caplog.text + chat.answers[0]
        await continues(chat, model)


async def test_a_passing_fault_is_retried_unseen(chat, model):
    model.add(fail(429, retry=True), fail(500, retry=True), say("Here."))
    assert await chat.ask("Hello") == "Here."


async def test_a_provider_out_of_reach(hosting, model, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed.getsockname()[1]}")
        async with hosting() as chat:
            assert await chat.ask("Hello") == "The model is not available at the moment. Write to me to try again."


@both_ways
async def test_a_turn_that_runs_out_of_time(hosting, model, wants_drafts):
    model.add(CREATE, say("Planned."))
    async with hosting() as chat:
        await chat.ask("Plan my trip")
    model.script = after(asyncio.Event(), say("Too late."))
    async with hosting(timeout_seconds=0.5, wants_drafts=wants_drafts) as chat:
        assert "run out of time" in await chat.ask("Go on")
        await until(lambda: all(request.abandoned for request in model.requests[2:]))
    assert chat.answers[0].endswith(KEPT)


@both_ways
@pytest.mark.parametrize(("limit", "requests"), [({"max_requests": 3}, 3), ({"max_tokens": 300}, 3)])
async def test_a_spent_budget_is_one_turns(hosting, model, limit, requests, wants_drafts):
    model.add(CREATE, *[LOOK] * 5)
    async with hosting(**limit, wants_drafts=wants_drafts) as chat:
        assert "spent its budget" in await chat.ask("Plan my trip")
        assert len(model.requests) == requests
        await continues(chat, model)


@both_ways
@pytest.mark.parametrize("nothing", [say(""), think("Hm.")], ids=["empty", "reasoning"])
async def test_a_model_that_says_nothing(hosting, model, nothing, wants_drafts):
    model.add(CREATE, *[nothing] * 10)
    async with hosting(wants_drafts=wants_drafts) as chat:
        assert "no answer that I could use" in await chat.ask("Plan my trip")
        await continues(chat, model)


async def test_a_failure_speaks_the_servers_language(hosting, model):
    model.add(fail(429))
    async with hosting(language="cs") as chat:
        assert (await chat.ask("Ahoj")).startswith("Model narazil na limit")


MALFORMED = [
    ("TaskCreate", '{"tasks": [{"subject": "Cut o', "Nothing changed"),
    ("TaskCreate", '{"tasks": [{"subject": "\\ud83d", "description": "Half an emoji"}]}', "Nothing changed"),
    ("TaskCreate", '{"tasks": [{"subject": "\\u0000", "description": "NUL"}]}', "Nothing changed"),
    ("TaskUpdate", {"taskId": "1", "state": "completed"}, "status"),
    ("TaskUpdate", {"taskId": "99", "status": "completed"}, "TaskList"),
    ("TaskUpdate", '{"taskId": "1", "metadata": {"n": NaN}}', "Nothing changed"),
    ("TaskUpdate", '{"taskId": "1", "metadata": {"n": ' + "[" * 300 + "]" * 300 + "}}", "Nothing changed"),
    ("TaskGet", {"ctx": 1}, "taskId"),
    ("TaskGet", {"\ud83d": 1}, "taskId"),
    ("TaskGet", "", "taskId"),
    ("Delegate", {"type": "boss", "prompt": "Work"}, "explore"),
    ("Delegate", {"typ": "explore", "prompt": "Work"}, "Nothing was run"),
    ("Delegate", '{"prompt": ', "Nothing was run"),
    ("files_read", '{"path": ', "Nothing was run"),
    ("files_read", {"file": "a"}, "path"),
    ("files_read", '{"path": "\\ud83d"}', "file"),
    ("task_create", {}, "TaskCreate"),
    ("functions.Task Create<|end|>", {}, "TaskCreate"),
]


@both_ways
async def test_a_malformed_call_is_refused_and_the_run_goes_on(hosting, model, files, wants_drafts):
    model.add(CREATE, say("Planned."))
    async with hosting(mcpServers=files, wants_drafts=wants_drafts) as chat:
        await chat.ask("Plan my trip")
        for tool, arguments, hint in MALFORMED:
            model.add(call(tool, arguments), call(tool, arguments), say("Mended."))
            assert await chat.ask("Go on") == "Mended.", (tool, arguments)
            assert hint in model.requests[-1].tool_results[-1], (tool, arguments)
        assert await chat.statuses() == ["in_progress", "pending"]
    assert "<|end|>" not in str(model.requests[-1].messages)  # providers refuse a history that has such a name


@pytest.mark.parametrize("model_name", ["openai-chat:scripted"])
@pytest.mark.parametrize("arguments", ["[1, 2]", "null", '"text"', "7", "[" * 5_000], ids=lambda text: text[:6])
async def test_arguments_that_are_no_object(chat, model, arguments):
    model.add(call("TaskUpdate", arguments) + call("Delegate", arguments), say("Mended."))
    assert await chat.ask("Hello") == "Mended."
    assert all("Nothing" in result for result in model.requests[-1].tool_results)


@both_ways
async def test_half_an_emoji_in_an_answer_spoils_nothing(hosting, model, wants_drafts):
    model.add(think("\ud83d") + say("Look \ud83d"), say("Fine."))
    async with hosting(wants_drafts=wants_drafts) as chat:
        assert await chat.ask("Hello") == "Look \ufffd"
        assert await chat.ask("What?") == "Fine."
    "".join(chat.drafts).encode()


@both_ways
async def test_stop_hangs_up_on_the_model_and_says_nothing(hosting, model, wants_drafts):
    model.add(CREATE, after(asyncio.Event(), say("Too late.")), say("Resumed."))
    async with hosting(wants_drafts=wants_drafts) as chat:
        await chat.send("Plan my trip")
        await until(lambda: len(model.requests) == 2)
        assert await chat.person().stop()
        assert await chat.ended(1) == ["stopped"]
        await until(lambda: model.requests[1].abandoned)
        assert await chat.statuses() == ["pending", "pending"]
        assert await chat.ask(None) == "Resumed."
    assert "stopped your turn" in model.requests[-1].text


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("gpt-5", "provider and a model"),
        ("nonesuch:model", "unknown provider"),
        ("anthropic:claude-sonnet-4-6", "ANTHROPIC_API_KEY"),
        ("openai-chat:model", "OPENAI_API_KEY"),
        ("groq:model", "not installed"),
    ],
)
async def test_a_wrong_model_is_explained_at_the_start(name, hint):
    with pytest.raises(SetupError, match=hint):
        await HostedAgent(name, AgentConfig(), words_for()).__aenter__()


@pytest.mark.parametrize("model_name", [" OpenAI-Chat : llama3.1:8b "])
async def test_a_compatible_server_needs_no_key_and_the_library_stays_quiet(hosting, model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setattr(pydantic_ai, "BANNER_ENABLED", True)
    model.add(say("Hello."))
    async with hosting(instructions="Be brief.") as chat:
        assert await chat.ask("Hello") == "Hello."
    assert model.requests[0].body["model"] == "llama3.1:8b"
    assert [message["role"] for message in model.requests[0].messages] == ["system", "user"]
    assert not pydantic_ai.BANNER_ENABLED  # which is also what starts its update check
