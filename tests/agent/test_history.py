import asyncio
import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from taskcard.access.allow import AllowList
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.store import chats
from taskcard.tasks.identity import Scope
from taskcard.views.components import PanelLimits
from taskcard_agent import history
from tests.fakes.model import after, call, fail, say
from tests.fakes.turns import ANN, BOB, plan_of, until

pytestmark = pytest.mark.slow

CREATE = call("TaskCreate", plan_of("Pack", "Book"))


async def stored(chat):
    plan = await chat.plan()
    return await chat.lists.database.read(lambda connection: chats.history(connection, plan.id))


@pytest.mark.parametrize("wants_drafts", [False, True])
async def test_history_survives_a_restart_and_is_one_users_in_one_conversation(hosting, model, wants_drafts):
    model.add(CREATE, say("Noted, Ann."), *[say("Hello.")] * 3)
    async with hosting(wants_drafts=wants_drafts) as chat:
        await chat.ask("I like trains 🚂")
    async with hosting() as chat:
        for scope in (ANN, BOB, Scope("telegram", ANN.user, "200")):
            await chat.ask("What do I like?", scope)
    ann, bob, elsewhere = model.requests[2:]
    assert ann.text.count("I like trains 🚂") == ann.text.count("Noted, Ann.") == len(ann.tool_results) == 1
    assert bob.user_texts == elsewhere.user_texts == ["What do I like?"]


async def test_tasks_new_forgets_the_conversation_and_keeps_the_list(chat, model, lists):
    allow = AllowList.parse("telegram:1")
    dispatcher = Dispatcher(
        PlatformContext(lists, "telegram", words_for(), PanelLimits(10, 3_000), allow=allow, turns=chat.runner)
    )
    ann, go = Sender(ANN.user, "Ann", ANN.conversation, ()), asyncio.Event()
    model.add(CREATE, after(go, say("Planned.")), say("Hello."))
    await chat.send("Plan my trip")
    await until(lambda: len(model.requests) == 2)
    assert "Stop it first" in (await dispatcher.command(ann, "new", private=True)).text
    go.set()
    await chat.next_answer()
    assert "starts afresh" in (await dispatcher.command(ann, "new", private=True)).text
    await chat.ask("Hi")
    request = model.requests[-1]
    assert "Plan my trip" not in request.text and request.tool_results == []
    assert '#2 [pending] "Book"' in request.text


async def test_old_turns_go_in_few_cuts_and_the_list_outlives_them(hosting, model):
    model.add(CREATE, say("Planned."))
    async with hosting(history_bytes=30_000) as chat:
        await chat.ask("Plan my trip")
        for number in range(14):
            model.add(call("TaskList") + call("TaskGet", {"taskId": "1"}), say(f"Answer {number}."))
            await chat.ask(f"Question {number}: {'words ' * 100}")
        assert len(await stored(chat)) < 33_000
    last = model.requests[-1]
    assert "Plan my trip" not in last.text and "Answer 12." in last.text and "Question 13" in last.text
    assert '#2 [pending] "Book"' in last.text
    assert last.text.count(history.DROPPED) == 1
    sizes = [len(request.messages) for request in model.requests]
    assert 1 <= sum(later <= earlier for earlier, later in pairwise(sizes)) <= 6


async def test_one_long_turn_keeps_what_was_asked_and_gets_its_list_again(hosting, model, files, tmp_path):
    (tmp_path / "log").write_text("x" * 1_500)
    model.add(CREATE, *[call("files_read", {"path": str(tmp_path / "log")})] * 9, say("Read."))
    async with hosting(history_bytes=10_000, mcpServers=files) as chat:
        assert await chat.ask("Read the log, and mind the commas") == "Read."
    assert len(model.requests[-1].tool_results) < 5
    assert all(request.text.count("mind the commas") == 1 for request in model.requests)
    assert all("Book" in request.text for request in model.requests[1:])


async def test_a_huge_result_is_shortened_and_says_so(hosting, model, files, tmp_path):
    (tmp_path / "log").write_text("ž" * 100_000)
    model.add(call("files_read", {"path": str(tmp_path / "log")}), say("Long."))
    async with hosting(history_bytes=20_000, mcpServers=files) as chat:
        await chat.ask("Read the log")
    [result] = model.requests[-1].tool_results
    assert len(result.encode()) < 5_100 and "it has 100000 characters" in result


async def test_a_conversation_too_long_for_the_model_is_cut_so_that_the_next_turn_works(chat, model):
    def picky(request):
        too_long = len(json.dumps(request.messages)) > 30_000
        return fail(400, "prompt is too long: maximum context length exceeded") if too_long else say("Fine.")

    model.script = picky
    answers = [await chat.ask(f"Part {number}: {'words ' * 1_000}") for number in range(5)]
    assert answers[:4] == ["Fine."] * 4 and "grew too long" in answers[4]
    assert await chat.ask("Again") == "Fine."
    assert "Part 4" in model.requests[-1].text and "Part 0" not in model.requests[-1].text


async def test_a_history_that_cannot_be_read_starts_afresh(chat, model, caplog):
    model.add(say("One."), say("Two."))
    await chat.ask("First")
    plan = await chat.plan()
    await chat.lists.database.write(lambda connection: chats.save_history(connection, plan.id, '[{"kind": "odd"'))
    assert await chat.ask("Second") == "Two."
    assert model.requests[-1].user_texts == ["Second"] and "starts afresh" in caplog.text


@st.composite
def conversations(draw):
    """Turns of a question, rounds of parallel calls and an answer, up to some request."""
    text, messages = st.integers(1, 3_000).map("x".__mul__), []
    for _ in range(draw(st.integers(1, 5))):
        messages.append(ModelRequest([UserPromptPart(draw(text))]))
        for calls in draw(st.lists(st.integers(1, 3), max_size=4)):
            ids = [f"{len(messages)}-{index}" for index in range(calls)]
            messages.append(ModelResponse([ToolCallPart("tool", "{}", each) for each in ids]))
            messages.append(ModelRequest([ToolReturnPart("tool", draw(text), each) for each in ids]))
        messages.append(ModelResponse([TextPart(draw(text))]))
    return messages[:-1]


@given(conversations(), st.integers(1_000, 40_000))
def test_trimming_keeps_pairs_the_newest_exchange_and_the_open_question(messages, budget):
    kept = history.trimmed(messages, budget)
    parts = [part for message in kept for part in message.parts]
    calls = [part.tool_call_id for part in parts if isinstance(part, ToolCallPart)]
    assert calls == [part.tool_call_id for part in parts if isinstance(part, ToolReturnPart)]
    assert isinstance(kept[0], ModelRequest) and kept[-1] is messages[-1]
    assert [part for message in messages for part in message.parts if isinstance(part, UserPromptPart)][-1] in parts
    assert history.size_of(kept) <= budget or len(kept) <= 3
