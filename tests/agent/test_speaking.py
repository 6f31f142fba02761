"""All that the model writes for people reaches them once, and its reasoning never does."""

import asyncio

import pytest

from taskcard_agent import cut_off, silence
from taskcard_agent.reasoning import Reasoning, divided
from tests.fakes.model import CUT_OFF, STALL, after, call, say, think
from tests.fakes.turns import plan_of, until

pytestmark = pytest.mark.slow

CREATE = call("TaskCreate", plan_of("Add"))
FINISH = call("TaskUpdate", {"taskId": "1", "status": "completed"})
NOTE = "*The answer was cut off here. Ask me to go on.*"
both_ways = pytest.mark.parametrize("wants_drafts", [False, True], ids=["posted", "drafted"])
compatible = pytest.mark.parametrize("model_name", ["openai-chat:scripted"])


async def said(chat, text):
    """All the messages of one turn."""
    answers, turns = len(chat.answers), len(chat.outcomes)
    await chat.send(text)
    await chat.ended(turns + 1)
    return chat.answers[answers:]


@pytest.mark.parametrize(
    ("last", "more"),
    [(say("Done."), ["Done."]), (say(""), []), (say("\n\n") + think("Hm."), []), (say("It is 12."), [])],
    ids=["short", "empty", "blank", "repeated"],
)
async def test_the_answer_beside_the_last_update(chat, model, last, more):
    model.add(CREATE, say("It is 12.") + FINISH, last, say("Welcome."))
    assert await said(chat, "Add") == ["It is 12.", *more]
    assert await said(chat, "Thanks") == ["Welcome."]
    assert model.requests[-1].text.count("It is 12.") == 1 and "Nothing more" not in model.requests[-1].text


async def test_an_empty_message_in_the_middle_of_the_work_is_asked_for_again(chat, model):
    model.add(say("Let me see.") + CREATE, say(""), say("It is 12."))
    assert await said(chat, "Add") == ["Let me see.", "It is 12."]


async def test_a_cut_off_answer_says_so_outside_its_code(chat, model):
    model.add(say("Run:\n```sh\nrm -r /tm") + CUT_OFF, think("Hm, hm") + CUT_OFF)
    assert await said(chat, "How?") == [f"Run:\n```sh\nrm -r /tm\n```\n\n{NOTE}"]
    assert "cut off at its length limit" in (await said(chat, "Go on"))[0]
    assert NOTE in model.requests[-1].text


async def test_a_cut_off_call_is_never_run_even_if_it_parses(chat, model):
    model.add(
        CREATE + CUT_OFF, call("TaskCreate", '{"tasks": [{"sub') + CUT_OFF, say("Sorry."), *[CREATE + CUT_OFF] * 3
    )
    assert await said(chat, "Plan") == ["Sorry."]
    assert [cut_off.NOT_RUN in result for result in model.requests[-1].tool_results] == [True, True]
    assert "cut off at its length limit" in (await said(chat, "Again"))[0]
    assert await chat.statuses() == []


REASONED = [
    "They want a secret sum.\n</think>\n\nIt is 12.",
    "A secret sum.</think>It is 12.",
    "A secret `sum.\n</think>\nIt is 12.",
    "A secret <tool_call> is not needed.\n</think>\nIt is 12.",
    "\n<think>\nA secret sum.\n</think>\n\nIt is 12.",
    "<think>A secret.</think><think>Another secret.</think>It is 12.",
    "<thinking>A secret sum.</thinking>It is 12.",
    "[THINK]A secret sum.[/THINK]It is 12.",
    "◁think▷A secret sum.◁/think▷It is 12.",
    "<|channel|>analysis<|message|>A secret.<|end|><|start|>assistant<|channel|>final<|message|>It is 12.",
]


@pytest.mark.parametrize("text", REASONED)
def test_no_beginning_of_a_message_shows_reasoning(text):
    reasoning = Reasoning(may_be_unopened=True)
    for end in range(len(text) + 1):
        assert "It is 12.".startswith(reasoning.of_unfinished(text[:end], came_apart=False))
    assert reasoning.of_whole(text, is_cut_off=False, came_apart=False).answer == "It is 12."


@pytest.mark.parametrize(
    "text", ["Close it with `</think>`.", "The <think> tag opens it.", "So:\n```\n<think>\nHm.\n</think>\n```\nSee?"]
)
def test_an_answer_may_speak_of_the_tags(text):
    assert divided(text, may_be_unopened=True).answer == text


@compatible
async def test_reasoning_is_in_no_answer_draft_or_history(hosting, model):
    async with hosting(wants_drafts=True) as chat:
        for text in REASONED:
            model.add(say(text))
            assert await said(chat, "Add") == ["It is 12."]
        model.add(say("A secret, at length") + CUT_OFF, say("Write `<think>` first."))
        assert "length limit" in (await said(chat, "Add"))[0]
        assert await said(chat, "How?") == ["Write `<think>` first."]
    assert "secret" not in "".join(chat.drafts) + model.requests[-1].text


@compatible
@both_ways
async def test_reasoning_that_never_ended_is_not_kept(hosting, model, wants_drafts):
    model.add(say("They want a secret sum, so") + STALL)
    async with hosting(wants_drafts=wants_drafts, silence_seconds=2) as chat:
        assert await said(chat, "Add") == ["The model took too long to answer. Write to me to try again."]
    assert not any(chat.drafts)


@both_ways
async def test_what_was_written_before_a_stop_is_posted_and_remembered(hosting, model, monkeypatch, wants_drafts):
    model.add(say("Hello."), say("The first half") + STALL, say("The rest."))
    async with hosting(wants_drafts=wants_drafts) as chat:
        await said(chat, "Hi")
        monkeypatch.setattr(silence, "NOTICE_SECONDS", 1.5)
        await chat.send("Write")
        await until(lambda: len(chat.answers) == 2)  # of the stall, so the text has arrived
        monkeypatch.setattr(silence, "NOTICE_SECONDS", 60)
        await chat.person().stop()
        assert await chat.ended(2) == ["answered", "stopped"]
        assert chat.answers[2:] == ["The first half"]
        assert await said(chat, "Go on") == ["The rest."]
    assert [model.requests[-1].text.count(each) for each in ("Write", "The first half", "cut short")] == [1, 1, 1]


async def test_a_silent_model_is_reported_and_then_given_up(hosting, model, monkeypatch, caplog):
    monkeypatch.setattr(silence, "NOTICE_SECONDS", 0.05)
    model.script = after(asyncio.Event(), say("Too late."))
    async with hosting(silence_seconds=2) as chat:
        slow, failed = await said(chat, "Hello")
    assert "still waiting" in slow and "took too long" in failed and "agent.silence_seconds" in caplog.text
