"""Servers that are strict about requests, and servers that are loose with responses."""

import json

import pytest
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart, UserPromptPart

from taskcard.store import chats
from taskcard_agent import history
from tests.fakes.model import Raw, call, fail, say
from tests.fakes.turns import plan_of

PACK, BOOK = (json.dumps(plan_of(subject)) for subject in ("Pack", "Book"))


async def test_a_history_in_any_order_and_with_any_ids_is_sent_in_a_strict_form(chat, model):
    def exchange(call_id, *more):
        result = ToolReturnPart("TaskList", "{}", call_id)
        return [ModelResponse([ToolCallPart("TaskList", "{}", call_id)]), ModelRequest([result, *more])]

    old = [
        ModelRequest([UserPromptPart("One"), UserPromptPart("Two")]),
        ModelResponse([]),
        ModelRequest([UserPromptPart("Three")]),
        *exchange("functions.TaskList:0", UserPromptPart("Four")),
        *exchange("call_0"),
        *exchange("call_0"),
        ModelResponse([TextPart("Five")]),
        ModelResponse([TextPart("Six")]),
    ]
    model.add(say("Hello."), say("Fine."))
    await chat.ask("Hi")
    plan = await chat.plan()
    await chat.lists.database.write(lambda connection: chats.save_history(connection, plan.id, history.written(old)))
    assert await chat.ask("Seven") == "Fine."
    assert " ".join(model.requests[-1].user_texts).split() == ["One", "Two", "Three", "Four", "Seven"]
    assert len(model.requests[-1].tool_results) == 3


def piece(name=None, arguments=None, **fields):
    return {"choices": [{"delta": {"tool_calls": [{"function": {"name": name, "arguments": arguments}, **fields}]}}]}


def as_text(*arguments):
    return [f'{{"name": "TaskCreate", "arguments": {each}}}' for each in arguments]


WHOLE = [{"function": {"name": "TaskCreate", "arguments": json.loads(each)}} for each in (PACK, BOOK)]
TWO_CALLS = {
    "no index or id": Raw([piece("TaskCreate", PACK[:9]), piece(None, PACK[9:]), piece("TaskCreate", BOOK)]),
    "one index": Raw([piece("TaskCreate", PACK, index=0, id="a"), piece("TaskCreate", BOOK, index=0, id=7)]),
    "one id": Raw([piece("TaskCreate", PACK, index=0, id="a"), piece("TaskCreate", BOOK, index=1, id="a")]),
    "the name repeated": Raw([piece("TaskCreate", each, index=0) for each in (PACK[:9], PACK[9:], BOOK, "")]),
    "whole, with objects": Raw(
        {
            "created": "today",
            "choices": [{"message": {"tool_calls": WHOLE}, "finish_reason": "eos"}],
            "usage": {"prompt_tokens": None},
        }
    ),
    "wrapped arguments": call("TaskCreate", json.dumps(PACK)) + call("TaskCreate", f"```json\n{BOOK}\n```"),
    "near names": call("functions.TaskCreate", PACK) + call("task_create<|channel|>commentary", BOOK),
    "in tags": say("".join(f"<tool_call>\n{each}\n</tool_call>\n" for each in as_text(PACK, BOOK))),
    "after a mark": say(f"[TOOL_CALLS][{', '.join(as_text(PACK, BOOK))}]"),
    "as bare text": say("\n".join(as_text(PACK, BOOK))),
}


@pytest.mark.parametrize("model_name", ["openai-chat:scripted"])
@pytest.mark.filterwarnings("ignore::pydantic_ai.UsageLimitUnavailableWarning")  # these report no usage
class TestLooseServers:
    @pytest.mark.parametrize("kind", TWO_CALLS)
    async def test_calls_with_one_meaning_are_run(self, hosting, model, kind):
        model.add(TWO_CALLS[kind], say("Planned."))
        async with hosting(wants_drafts=True) as chat:
            assert await chat.ask("Plan") == "Planned."
            assert [task.subject for task in (await chat.plan()).tasks.values()] == ["Pack", "Book"]
        assert len(model.requests[-1].tool_results) == 2 and "Pack" not in "".join(chat.drafts)

    async def test_a_call_that_is_only_shown_is_not_run(self, chat, model):
        [shown] = as_text(PACK)
        for text in (f"```\n<tool_call>{shown}</tool_call>\n```", f"The log has <tool_call>{shown}</tool_call> in it."):
            model.add(say(text))
            assert await chat.ask("Show me") == text
        assert await chat.statuses() == []

    async def test_content_in_parts_and_an_end_without_a_delta(self, chat, model):
        parts = [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}, {"type": "text", "text": "It is"}]
        model.add(Raw([{"choices": [{"delta": {"content": parts}}]}, {}, {"choices": [{"finish_reason": "length"}]}]))
        assert await chat.ask("Add") == "It is\n\n*The answer was cut off here. Ask me to go on.*"

    async def test_a_server_that_will_not_stream(self, chat, model):
        model.script = lambda request: fail(500, "No tools with stream") if request.body.get("stream") else say("Hi.")
        assert await chat.ask("Hello") == "Hi."


@pytest.mark.parametrize("model_name", ["openai-chat:scripted"])
@pytest.mark.parametrize("is_escaped", [False, True])
@pytest.mark.parametrize("invisible", "\u200b\u200c\u200d\u2060\ufeff")
async def test_a_template_token_that_the_model_copies_into_a_call_is_whole_again(chat, model, invisible, is_escaped):
    plan = json.dumps(plan_of(f"Explain <{invisible}|im_start|>"), ensure_ascii=is_escaped)
    model.add(call("TaskCreate", plan), say("Planned."))
    await chat.ask("What is <|im_start|>?")
    assert "<|im_start|>" not in model.requests[0].text
    assert (await chat.plan()).tasks[1].subject == "Explain <|im_start|>"


@pytest.mark.parametrize("model_name", ["openai-chat:scripted"])
async def test_a_call_with_nothing_to_restore_is_not_walked_whole(chat, model, monkeypatch):
    walked = []
    monkeypatch.setattr("pydantic_ai._special_tokens._restore_args", lambda args: walked.append(args) or args)
    model.add(call("TaskCreate", PACK), call("TaskCreate", plan_of("\u200dBook")), say("Planned."))
    await chat.ask("Plan it")
    assert walked and all("Book" in args for args in walked)
