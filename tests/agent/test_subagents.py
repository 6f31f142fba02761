import asyncio

import pytest

from taskcard.tasks.changes import Update
from tests.agent.tools import FILE_TOOLS, READING_TOOLS, TASK_TOOLS
from tests.fakes.model import after, by_prompt, call, fail, say
from tests.fakes.turns import plan_of, until

pytestmark = pytest.mark.slow

CREATE = call("TaskCreate", plan_of("Pack", "Book"))
LOOK = call("TaskList")
LOOPING = {"Loop": [LOOK] * 50}


def delegate(prompt, kind="general"):
    return call("Delegate", {"type": kind, "prompt": prompt})


def requests_of(model, phrase):
    return [request for request in model.requests if any(phrase in text for text in request.user_texts)]


@pytest.mark.parametrize("wants_drafts", [False, True])
async def test_a_subagent_has_its_own_list_and_leaves_its_parents_untouched(hosting, model, wants_drafts):
    meddle = call("TaskUpdate", {"taskId": "1", "status": "completed"}) + call("TaskDelete", {"taskId": "2"})
    own = call("TaskCreate", plan_of("Search"))
    model.add(CREATE, delegate("Find trains", "explore"), meddle, own, meddle, say("The 9:15."))
    model.add(delegate("Find hotels", "explore"), LOOK, say("None."), say("Planned."))
    async with hosting(instructions="Call everyone Captain.", wants_drafts=wants_drafts) as chat:
        assert await chat.ask("Plan my trip") == "Planned."
        assert await chat.statuses() == ["in_progress", "pending"]
        assert await chat.statuses("explore-1") == ["completed"]
    first, *_, last = requests_of(model, "Find trains")
    assert first.user_texts == ["Find trains"] and "Pack" not in last.text
    assert "sub-agent" in first.system and "Call everyone Captain." in first.system
    assert "Search" not in requests_of(model, "Find hotels")[-1].text
    assert model.requests[-1].tool_results[1:] == ["The 9:15.", "None."] and "Search" not in model.requests[-1].text
    assert "The 9:15." not in chat.drafts


@pytest.mark.parametrize("kind", ["general", "explore", "plan", " Review "])
async def test_only_a_general_subagent_can_change_things(hosting, model, files, tmp_path, kind):
    write = call("files_write", {"path": str(tmp_path / "note"), "text": "x"})
    model.add(delegate("Do it", kind), write, say("Tried."), say("Done."))
    async with hosting(mcpServers=files, subagent_depth=2) as chat:
        await chat.ask("Work")
    general = kind == "general"
    assert set(model.requests[1].tools) == {*TASK_TOOLS, *([*FILE_TOOLS, "Delegate"] if general else READING_TOOLS)}
    assert (tmp_path / "note").exists() is general


@pytest.mark.parametrize("depth", [0, 1, 3])
async def test_depth_is_bounded(hosting, model, depth):
    model.script = lambda request: say("Report.") if request.tool_results else delegate("Pass it on")
    async with hosting(subagent_depth=depth) as chat:
        assert await chat.ask("Work") == "Report."
    assert ["Delegate" in request.tools for request in model.requests[: depth + 1]] == [True] * depth + [False]
    assert "Unknown tool" in model.requests[depth + 1].tool_results[0]
    assert len(model.requests) == 2 * (depth + 1)


@pytest.mark.parametrize("limit", [{"max_requests": 6}, {"max_tokens": 650}])
async def test_subagents_spend_their_parents_budget(hosting, model, limit):
    model.script = by_prompt({"Work": [CREATE, delegate("Once"), delegate("Loop")], "Once": [say("Did.")]} | LOOPING)
    async with hosting(**limit) as chat:
        assert "spent its budget" in await chat.ask("Work")
        assert len(model.requests) == 6
        model.script = lambda _: say("Back.")
        await chat.ask(None)
    assert model.requests[-1].tool_results[1] == "Did." and "cut off" in model.requests[-1].tool_results[2]


async def test_many_subagents_side_by_side_cannot_pass_the_limit_of_requests(hosting, model):
    many = sum([delegate("Loop")] * 9, delegate("Loop"))
    model.script = by_prompt({"Work": [many]} | LOOPING)
    async with hosting(max_requests=7) as chat:
        assert "spent its budget" in await chat.ask("Work")
    assert len(model.requests) <= 7


async def test_four_run_side_by_side_and_the_rest_wait(chat, model):
    go = asyncio.Event()
    many = sum([delegate("Part")] * 5, delegate("Part"))
    model.script = by_prompt({"Work": [many, say("All done.")], "Part": [after(go, say("Done."))] * 6})
    await chat.send("Work")
    await until(lambda: len(model.requests) == 5)
    assert await chat.plan("general-5") is None
    go.set()
    assert await chat.next_answer() == "All done."
    assert model.requests[-1].tool_results == ["Done."] * 6


async def test_stop_stops_subagents_at_every_depth(hosting, model, files, tmp_path):
    journal = tmp_path / "journal"
    model.script = by_prompt(
        {
            "Work": [CREATE + delegate("Think") + delegate("Pass")],
            "Think": [CREATE, after(asyncio.Event(), say("Too late."))],
            "Pass": [delegate("Dig")],
            "Dig": [CREATE + call("files_slow", {"path": str(journal)})],
        }
    )
    async with hosting(mcpServers=files, subagent_depth=2) as chat:
        await chat.send("Work")
        await until(lambda: journal.exists() and len(model.requests) == 5)
        await chat.person().stop()
        assert await chat.ended(1) == ["stopped"]
        await until(lambda: requests_of(model, "Think")[-1].abandoned and "cancelled" in journal.read_text())
        plans = [await chat.plan(f"general-{number}") for number in (1, 2, 3)]
        assert [task.status for plan in plans for task in plan.tasks.values()] == ["pending"] * 4
    assert len(model.requests) == 5
    assert chat.answers == ["Cut off while running: files_slow. Check whether it took effect."]


async def test_a_subagent_whose_model_fails_is_a_refusal_for_its_parent(chat, model):
    model.add(delegate("Find trains"), fail(500), say("It failed."))
    assert await chat.ask("Work") == "It failed."
    assert "failed before it reported" in model.requests[-1].tool_results[0]


async def test_reminders_are_each_agents_own_and_the_persons_words_go_to_the_parent(chat, model):
    async def steer(_):
        await chat.send("No flying")
        await chat.person().update(Update(2, subject="Book a train"))
        return LOOK

    model.add(CREATE, delegate("Dig"), call("TaskCreate", plan_of("Search")), steer, *[LOOK] * 9, say("Dug."))
    model.add(say("Done."))
    await chat.ask("Work")
    child, parent = model.requests[-2:]
    assert "Task reminder" in child.text and "Task reminder" not in parent.text
    assert all(part in parent.text and part not in child.text for part in ("No flying", "Book a train"))
