"""Sloppy arguments, and the limits."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskcard.tasks.refusal import Refusal
from taskcard.tools.arguments import read_request
from taskcard.tools.schemas import TOOLS
from tests.core.lists import ANN, create, get, ok, refusal, task, update

SHIP = {"subject": "Ship", "description": "Tag it"}
DONE = {"taskId": "3", "status": "completed"}


@pytest.mark.parametrize(
    ("tool", "sloppy", "clean"),
    [
        ("TaskUpdate", {"id": 3, "status": "DONE"}, DONE),
        ("TaskUpdate", {"task_id": " #3 ", "status": " Completed", "owner": None}, DONE),
        ("TaskUpdate", {"id": 3, "taskId": "3", "status": "completed"}, DONE),
        ("TaskUpdate", json.dumps(DONE), DONE),
        ("TaskUpdate", {"id": 3, "status": "In Progress"}, {"taskId": "3", "status": "in_progress"}),
        ("TaskUpdate", {"id": 3, "status": "in-progress"}, {"taskId": "3", "status": "in_progress"}),
        ("TaskUpdate", {"id": 3, "blocked_by": 1}, {"taskId": "3", "addBlockedBy": ["1"]}),
        ("TaskUpdate", {"id": 3, "remove_blocks": '["#1", 2]'}, {"taskId": "3", "removeBlocks": ["1", "2"]}),
        ("TaskUpdate", {"id": 3, "metadata": '{"a": 1}'}, {"taskId": "3", "metadata": {"a": 1}}),
        ("TaskCreate", {"tasks": json.dumps([SHIP])}, {"tasks": [SHIP]}),
        ("TaskCreate", {"tasks": [json.dumps(SHIP)]}, {"tasks": [SHIP]}),
        ("TaskCreate", {"tasks": {**SHIP, "blockedBy": "1"}}, {"tasks": [{**SHIP, "blockedBy": ["1"]}]}),
        ("TaskCreate", {**SHIP, "status": "Pending", "active_form": None, "tasks": None}, {"tasks": [SHIP]}),
        ("TaskCreate", {"tasks": [SHIP], "subject": None}, {"tasks": [SHIP]}),
        ("TaskCreate", [SHIP], {"tasks": [SHIP]}),
        ("TaskCreate", {**SHIP, "subject": "\n Ship\r\n"}, {"tasks": [SHIP]}),
        ("TaskDelete", {"task_ids": 3}, {"taskId": "3"}),
        ("TaskDelete", {"id": 3, "taskIds": ["3", "#3"]}, {"taskId": "3"}),
        ("TaskDelete", {"taskId": "", "taskIds": [3]}, {"taskId": "3"}),
        ("TaskUpdate", {**DONE, "addBlockedBy": "", "removeBlocks": " "}, DONE),
        ("TaskCreate", '{"subject": "Ship", "description": "Tag\nit"}', {**SHIP, "description": "Tag\nit"}),
        ("TaskDelete", {"taskIds": "['1', '2']"}, {"taskIds": [1, 2]}),
        ("TaskDelete", {"taskIds": "#1, 2"}, {"taskIds": [1, 2]}),
        ("TaskDelete", '{"taskIds": [1, 2, ], }', {"taskIds": [1, 2]}),
        ("TaskUpdate", "{'id': 3, 'held': True, 'owner': None}", {"taskId": "3", "held": True}),
        ("TaskUpdate", repr({"id": 3, "subject": 'It\'s "True", ]'}), {"id": 3, "subject": 'It\'s "True", ]'}),
        ("TaskList", "null", {}),
        ("TaskList", {"after": " "}, {}),
        ("TaskList", None, {}),
        ("TaskList", "", {"after": None}),
    ],
)
def test_what_has_one_meaning_is_understood(tool, sloppy, clean):
    assert read_request(tool, sloppy, by_person=False) == read_request(tool, clean, by_person=False)


def test_a_persons_null_alone_clears_the_owner():
    assert read_request("TaskUpdate", {"id": 1, "owner": None}, by_person=True).owner == ""


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("TaskCreate", {"tasks": json.dumps([SHIP])[:20]}, '{"tasks": [{"subject"'),
        ("TaskCreate", {"tasks": []}, "at least one"),
        ("TaskCreate", {"tasks": ["Ship"]}, "tasks[0] must be an object"),
        ("TaskCreate", {"tasks": [SHIP], **SHIP}, "subject"),
        ("TaskCreate", {**SHIP, "status": "completed"}, "TaskUpdate"),
        ("TaskCreate", {**SHIP, "priority": 1}, "priority"),
        ("TaskCreate", {"subject": "Ship"}, "description is missing"),
        ("TaskCreate", {**SHIP, "priority": 1, "due": 2}, 'fields "priority", "due"'),
        ("TaskDelete", {"taskIds": "['1', '2"}, "cut off"),
        ("TaskDelete", {"taskIds": "1,002"}, "task id"),
        ("TaskUpdate", {"id": 1, "owner": None}, "no field to change"),
        ("TaskGet", {"taskId": True}, "task id"),
        ("TaskGet", {"taskId": 1.5}, "task id"),
        ("TaskGet", {"taskId": 10**5000}, "task id"),
        ("TaskGet", {"taskId": "²"}, "task id"),
        ("TaskGet", {}, "needs taskId"),
        ("TaskUpdate", {"id": 1, "taskId": 2, "owner": "X"}, "twice, as id and taskId"),
        ("TaskUpdate", '{"taskId": 1, "taskId": 2, "owner": "X"}', "twice"),
        ("TaskUpdate", {}, "The accepted fields are"),
        ("TaskCreate", {"tasks": [None] * 2001}, "at most 2,000 tasks"),
        ("TaskCreate", {"tasks": [{**SHIP, "blockedBy": list(range(1, 20_002))}, None]}, "20,000 dependencies"),
        ("TaskUpdate", {"id": 1, "addBlockedBy": [2], "removeBlockedBy": [2]}, "contradict"),
        ("TaskUpdate", {"id": 1, "addBlockedBy": ["$1"]}, "task id"),
        ("TaskUpdate", {"id": 1, "status": "paused"}, "pending, in_progress"),
        ("TaskUpdate", {"id": 1, "skipped": True}, "skipped"),
        ("TaskUpdate", [1], "must be an object"),
        ("TaskUpdate", "[" * 100_000, "not valid JSON"),
        ("TaskDelete", {"taskId": 1, "taskIds": [2]}, "contradict"),
        ("TaskDelete", {"taskIds": []}, "at least one"),
        ("TaskList", {"status": "pending"}, "after"),
        ("TodoWrite", {}, "TaskCreate"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
async def test_the_rest_is_refused_with_a_way_out(tasks, tool, arguments, says):
    await create(tasks, "A", "B")
    assert says in await refusal(tasks, tool, arguments)


FIELDS = [
    "tasks",
    "taskId",
    "taskIds",
    "id",
    "subject",
    "description",
    "status",
    "metadata",
    "blockedBy",
    "held",
    "after",
]
ANY_TEXT = st.text(st.characters(), max_size=8) | st.sampled_from(["1", "$1", "done", "[", "{}", "\ud800"])
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.binary(max_size=3) | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS) | st.integers(), inner),
)


@given(st.sampled_from(list(TOOLS)), st.lists(ANYTHING, min_size=5, max_size=5), st.booleans())
@pytest.mark.slow
def test_no_input_raises(tool, inputs, by_person):
    for arguments in inputs:
        try:
            assert read_request(tool, arguments, by_person=by_person) is not None
        except Refusal as refused:
            assert str(refused).encode()


@pytest.mark.parametrize("field", ["subject", "owner", "activeForm"])
@pytest.mark.parametrize("character", ["\n", "\t", "\x00", "\x1b", "\x85", "\u2028", "\u2029", "\ud800"], ids=ascii)
async def test_a_line_has_no_control_characters(tasks, field, character):
    assert field in await refusal(tasks, "TaskCreate", {**SHIP, field: f"a{character}b"})


@pytest.mark.parametrize("field", ["subject", "description"])
@pytest.mark.parametrize("blank", ["", "  ", "\u200b\u200d", "\u3164", "\u2800\ufe0f", "\u202e"], ids=ascii)
async def test_invisible_characters_alone_are_blank(tasks, field, blank):
    assert "blank" in await refusal(tasks, "TaskCreate", {**SHIP, field: blank})


@pytest.mark.parametrize(
    "subject", ["👩‍👩‍👧‍👦", "🏴󠁧󠁢󠁳󠁣󠁴󠁿", "می‌خواهم", "Příliš žluťoučký", "'); DROP TABLE x; -- %(id)s :id {0}"]
)
async def test_any_script_and_any_emoji_is_stored_as_it_is(tasks, subject):
    await create(tasks, subject)
    assert (await get(tasks, 1))["subject"] == subject


@pytest.mark.parametrize(
    ("field", "limit", "actor"),
    [
        ("subject", 200, ANN),
        ("subject", 1000, None),
        ("activeForm", 1000, None),
        ("owner", 64, None),
        ("description", 65_536, None),
    ],
)
async def test_text_is_stored_whole_up_to_its_limit(tasks, field, limit, actor):
    await create(tasks, "A")
    await update(tasks, 1, actor, **{field: "🙂" * limit})
    assert (await get(tasks, 1))[field] == "🙂" * limit
    assert f"{limit:,}" in await refusal(tasks, "TaskUpdate", {"taskId": 1, field: "x" * (limit + 1)}, actor)


def nested(levels):
    return {"k": nested(levels - 1)} if levels else 1


async def test_metadata_is_strict_bounded_json(tasks):
    await create(tasks, task("A", metadata=nested(32)))
    await update(tasks, 1, metadata={"big": "x" * 40_000})
    loop = {}
    loop["self"] = loop
    bad = [{"more": "é" * 20_000}, nested(33), loop, {"n": float("nan")}, '{"n": Infinity}', {1: 2}, {"s": {1}}]
    for metadata in [*bad, {"k": "\x00"}, {"\ud800": 1}, {"n": 10**5000}]:
        assert "metadata" in await refusal(tasks, "TaskUpdate", {"taskId": 1, "metadata": metadata})


async def test_a_list_has_a_limit_on_tasks_and_on_edges(tasks):
    ids = [row["id"] for row in await create(tasks, *map(str, range(1000)))]
    await create(tasks, *(task("W", blockedBy=ids[:20]) for _ in range(1000)))
    assert "2,000" in await refusal(tasks, "TaskCreate", SHIP)
    assert "20,000" in await refusal(tasks, "TaskUpdate", {"taskId": 2, "addBlockedBy": [1]})
    await ok(tasks, "TaskDelete", {"taskId": 2000})
    await create(tasks, SHIP)
