"""The five tools' results, and their dependencies."""

import asyncio

import jsonschema
import pytest

import taskcard
from tests.core.lists import ANN, create, get, ok, refusal, statuses, task, update


async def test_each_tool_gives_its_documented_data(tasks):
    full = task("A", activeForm="Doing A", owner="Bob", metadata={"k": 1})
    assert await ok(tasks, "TaskCreate", {"tasks": [full, task("B", blockedBy=["$1"])]}) == {
        "success": True,
        "tasks": [
            {"id": "1", "subject": "A", "status": "in_progress"},
            {"id": "2", "subject": "B", "status": "pending"},
        ],
    }
    first = {
        "id": "1",
        "subject": "A",
        "status": "in_progress",
        "blockedBy": [],
        "owner": "Bob",
        "activeForm": "Doing A",
    }
    second = {"id": "2", "subject": "B", "status": "pending", "blockedBy": ["1"]}
    assert await ok(tasks, "TaskList") == {"success": True, "tasks": [first, second]}
    assert await get(tasks, 1) == {**first, "description": "private A", "blocks": ["2"], "metadata": {"k": 1}}
    assert await update(tasks, 1, status="completed", subject="A") == {
        "success": True,
        "taskId": "1",
        "updatedFields": ["status"],
        "statusChange": {"from": "in_progress", "to": "completed"},
        "next": {"id": "2", "subject": "B"},
    }
    assert await ok(tasks, "TaskDelete", {"taskIds": ["2", "1"]}) == {"success": True, "deleted": ["2", "1"]}
    assert await ok(tasks, "TaskGet", {"taskId": "1"}) == {"success": True, "task": None}


async def test_the_list_comes_200_at_a_time(tasks):
    await create(tasks, *map(str, range(400)))
    first = await ok(tasks, "TaskList")
    second = await ok(tasks, "TaskList", {"after": first["nextAfter"]})
    assert [row["id"] for row in first["tasks"] + second["tasks"]] == [str(i) for i in range(1, 401)]
    assert "nextAfter" not in second


async def test_one_bad_item_refuses_the_batch_and_uses_no_id(tasks):
    assert "tasks[1].description" in await refusal(
        tasks, "TaskCreate", {"tasks": [task("A"), task("B", description=" ")]}
    )
    assert (await create(tasks, "C"))[0]["id"] == "1"


async def test_an_id_is_never_handed_out_twice(tasks):
    await create(tasks, "A", "B")
    await ok(tasks, "TaskDelete", {"taskIds": ["1", "2"]})
    assert (await create(tasks, "C"))[0]["id"] == "3"


@pytest.mark.parametrize(
    "arguments", [{"taskId": "1"}, {"taskId": "1", "state": "completed"}, {"id": 1, "owner": None}]
)
async def test_an_update_with_no_known_field_lists_the_fields(tasks, arguments):
    await create(tasks, "A")
    error = await refusal(tasks, "TaskUpdate", arguments)
    assert "Nothing changed" in error
    assert all(field in error for field in ("subject", "status", "addBlockedBy", "removeBlocks"))


async def test_an_unknown_id_points_to_the_list_and_creates_nothing(tasks):
    await create(tasks, "A")
    assert "TaskList" in await refusal(tasks, "TaskUpdate", {"taskId": "99", "subject": "New"})
    assert "#99" in await refusal(tasks, "TaskDelete", {"taskIds": ["1", "99"]})


async def test_the_status_deleted_removes_the_task_and_its_edges(tasks):
    await create(tasks, "A", task("B", blockedBy=["$1"]))
    assert (await update(tasks, 1, status="deleted"))["statusChange"] == {"from": "in_progress", "to": "deleted"}
    assert (await get(tasks, 2))["blockedBy"] == []


async def test_metadata_merges_and_empty_strings_clear(tasks):
    await create(tasks, task("A", owner="Bob", activeForm="Doing", metadata={"a": 1, "b": {"x": None}, "c": 3}))
    data = await update(tasks, 1, metadata={"a": True, "c": None, "d": [4]}, owner="", activeForm=" ")
    assert data["updatedFields"] == ["activeForm", "owner", "metadata"]
    whole = await get(tasks, 1)
    assert whole["metadata"] == {"a": True, "b": {"x": None}, "d": [4]}
    assert whole.keys().isdisjoint({"owner", "activeForm"})
    assert (await update(tasks, 1, metadata={"d": [4], "gone": None}))["updatedFields"] == []
    assert (await update(tasks, 1, metadata={"a": 1}))["updatedFields"] == ["metadata"]


async def test_blockers_mix_ids_with_earlier_and_later_positions(tasks):
    await create(tasks, "A", actor=ANN)
    await create(tasks, task("B", blockedBy=["$3", 1]), "C", task("D", blockedBy=["$2"]))
    assert [(await get(tasks, i))["blockedBy"] for i in (2, 3, 4)] == [["1", "4"], [], ["3"]]
    assert await statuses(tasks) == {1: "pending", 2: "pending", 3: "in_progress", 4: "pending"}


@pytest.mark.parametrize(
    ("batch", "says"),
    [
        ([task("A", blockedBy=["$1"])], 'without "$1"'),
        ([task("A", blockedBy=["$2"])], "only"),
        ([task("A", blockedBy=["$0"])], "only"),
        ([task("A"), task("B", blockedBy=[1])], '"$n"'),
        ([task("A", blockedBy=["$2"]), task("B", blockedBy=["$1"])], "$1 → $2 → $1"),
    ],
)
async def test_impossible_blockers_in_a_batch_are_explained(tasks, batch, says):
    assert says in await refusal(tasks, "TaskCreate", {"tasks": batch})


async def test_a_cycle_is_shown(tasks):
    await create(tasks, "A", task("B", blockedBy=["$1"]), task("C", blockedBy=["$2"]))
    assert "#1 → #3 → #2 → #1" in await refusal(tasks, "TaskUpdate", {"taskId": 1, "addBlockedBy": [3], "owner": "X"})
    assert "cycle" in await refusal(tasks, "TaskUpdate", {"taskId": 3, "addBlocks": [1]})
    assert "itself" in await refusal(tasks, "TaskUpdate", {"taskId": 3, "addBlocks": [3]})
    assert "#9" in await refusal(tasks, "TaskUpdate", {"taskId": 3, "addBlockedBy": [9]})


async def test_an_edge_can_be_turned_round_in_one_call(tasks):
    await create(tasks, "A", task("B", blockedBy=["$1"]))
    assert (await update(tasks, 1, addBlockedBy=[2], removeBlocks=[2]))["updatedFields"] == ["blockedBy", "blocks"]


async def test_repeating_an_edge_is_harmless(tasks):
    await create(tasks, "A", task("B", blockedBy=["$1"]))
    assert (await update(tasks, 2, addBlockedBy=[1], removeBlockedBy=[7], removeBlocks=[1, 8]))["updatedFields"] == []


async def test_a_completed_blocker_blocks_nothing_until_reopened(tasks):
    await create(tasks, "A", task("B", blockedBy=["$1"]))
    await update(tasks, 1, status="completed")
    assert (await ok(tasks, "TaskList"))["tasks"][1]["blockedBy"] == []
    assert (await get(tasks, 2))["blockedBy"] == ["1"]
    await update(tasks, 1, status="pending")
    assert (await ok(tasks, "TaskList"))["tasks"][1]["blockedBy"] == ["1"]


@pytest.mark.parametrize("status", ["in_progress", "completed"])
async def test_a_blocked_task_can_go_ahead_with_a_warning(tasks, status):
    await create(tasks, "A", task("B", blockedBy=["$1"]))
    assert (await update(tasks, 2, status=status))["openBlockers"] == ["1"]


async def test_only_the_agents_tasks_start_and_only_when_nothing_runs(tasks):
    await create(tasks, "A", actor=ANN)
    await create(tasks, task("B", blockedBy=[1]), task("C", owner="Bob"), "D")
    await create(tasks, "E")
    assert [i for i, status in (await statuses(tasks)).items() if status == "in_progress"] == [3]


async def test_completing_starts_nothing_and_names_the_next_free_task(tasks):
    await create(tasks, "A", "Held", task("Blocked", blockedBy=["$2"]), "Free", "Later")
    await update(tasks, 2, ANN, held=True)
    assert (await update(tasks, 1, status="completed"))["next"] == {"id": "4", "subject": "Free"}
    assert "in_progress" not in (await statuses(tasks)).values()


async def test_a_task_keeps_the_length_of_its_last_unbroken_run(tasks, clock):
    async def after(minutes, status):
        clock.advance(minutes=minutes)
        await update(tasks, 1, status=status)
        duration = (await tasks.card()).rows[0].duration
        return duration and duration.total_seconds() / 60

    await create(tasks, "A", "B")
    steps = [(5, "pending"), (1, "in_progress"), (2, "in_progress"), (1, "completed"), (9, "completed")]
    assert [await after(*step) for step in steps] == [None, None, None, 3, 3]
    steps = [(1, "in_progress"), (4, "completed"), (1, "pending"), (1, "completed")]
    assert [await after(*step) for step in steps] == [None, 4, None, None]


async def test_parallel_changes_all_arrive(any_database_url):
    async with taskcard.connect(any_database_url) as one, taskcard.connect(any_database_url) as two:
        scope = taskcard.Scope("slack", "U1", "C")
        handles = [one.tasks(scope), two.tasks(scope)]
        await asyncio.gather(*(create(handles[i % 2], f"T{i}") for i in range(7)))
        await asyncio.gather(
            *(update(handles[i % 2], i, status="completed") for i in range(1, 7)),
            update(handles[0], 7, ANN, subject="Renamed"),
        )
        for handle in handles:
            rows = (await handle.card()).rows
            assert [row.status for row in rows[:6]] == ["completed"] * 6
            assert rows[6].text == "Renamed"


def test_the_schemas_are_exported_clean_in_both_forms():
    openai, anthropic = taskcard.tool_schemas("openai"), taskcard.tool_schemas("anthropic")
    assert [tool["name"] for tool in anthropic] == ["TaskCreate", "TaskList", "TaskGet", "TaskUpdate", "TaskDelete"]
    assert [tool["function"]["parameters"] for tool in openai] == [tool["input_schema"] for tool in anthropic]
    for tool in anthropic:
        jsonschema.Draft202012Validator.check_schema(tool["input_schema"])
    assert anthropic[3]["input_schema"]["properties"].keys().isdisjoint({"skipped", "id", "task_id", "blockedBy"})
