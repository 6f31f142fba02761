"""People as actors: whose list it is, notices, holds and sharing."""

import pytest

import taskcard
from taskcard.service.edits import Editor
from taskcard.tasks.identity import Address
from taskcard.tasks.refusal import Refusal
from tests.core.lists import ANN, BOB, SCOPE, create, get, ok, refusal, statuses, stored, task, update


async def test_each_platform_user_and_conversation_has_its_own_list(service, tasks):
    await create(tasks, "A")
    for other in (("discord", "U1", "T1/C1/1.1"), ("slack", "U2", "T1/C1/1.1"), ("slack", "U1", "T1/C1")):
        assert await statuses(service.tasks(taskcard.Scope(*other))) == {}
    assert await statuses(service.tasks(taskcard.Scope(" Slack", "U1 ", "T1/C1/1.1\n"))) == {1: "in_progress"}


@pytest.mark.parametrize("user", ["", " ", "a\x00", "a\nb", "x" * 201])
def test_a_scope_needs_real_keys(user):
    with pytest.raises(ValueError, match="user"):
        taskcard.Scope("slack", user, "C")


async def test_a_persons_id_is_read_like_the_scopes(tasks):
    await create(tasks, "A")
    await update(tasks, 1, taskcard.Person("Ann", " U1\n"), held=True)
    assert (await get(tasks, 1))["held"]


async def test_reading_and_reporting_create_no_list(tasks):
    await ok(tasks, "TaskList")
    await tasks.assistant_message()
    await tasks.end_turn()
    await refusal(tasks, "TaskCreate", task("A", blockedBy=[5]))
    assert await stored(tasks) is None


async def test_the_card_shows_the_last_known_name_or_the_id(service, tasks):
    elsewhere, stranger = (service.tasks(taskcard.Scope("slack", user, "C2")) for user in ("U1", "U9"))
    for handle in (tasks, elsewhere, stranger):
        await create(handle, "A")
    assert [(await handle.card()).user_name for handle in (elsewhere, stranger)] == ["Ann", "U9"]


CALLS = [
    ("TaskCreate", task("X")),
    ("TaskList", {}),
    ("TaskGet", {"taskId": 1}),
    ("TaskUpdate", {"taskId": 1, "subject": "X"}),
    ("TaskUpdate", {"taskId": 1, "status": "completed", "owner": "X"}),
    ("TaskUpdate", {"taskId": 1, "status": "deleted"}),
    ("TaskDelete", {"taskId": 1}),
]


@pytest.mark.parametrize("shared", [False, True])
async def test_others_can_at_most_steer_a_shared_list(tasks, lists, shared):
    await create(tasks, "A", "B")
    await Editor(lists, Address(SCOPE), ANN).share(shared)
    for tool, arguments in CALLS:
        assert "belongs to Ann" in await refusal(tasks, tool, arguments, BOB)
    for fields in ({"held": True}, {"held": False}, {"status": "completed"}):
        assert (await tasks.call("TaskUpdate", {"taskId": 2, **fields}, actor=BOB)).is_error != shared
    assert ('"Bob" changed #2' in (await tasks.assistant_message() or "")) == shared
    with pytest.raises(Refusal):
        await Editor(lists, Address(SCOPE), BOB).share(not shared)


async def test_a_sub_agent_has_a_list_of_its_own_that_people_only_read(tasks):
    await create(tasks, "Parent")
    subagent = tasks.subagent("explore-1")
    assert (await create(subagent, "Child"))[0]["id"] == "1"
    await update(subagent, 1, subject="Renamed")
    assert (await get(tasks, 1))["subject"] == "Parent"
    assert await statuses(tasks.subagent("explore-2")) == await statuses(subagent.subagent("explore-1")) == {}
    assert "read-only" in await refusal(subagent, "TaskUpdate", {"taskId": 1, "status": "completed"}, ANN)
    assert len((await ok(subagent, "TaskList", actor=ANN))["tasks"]) == 1


async def test_a_quiet_sub_agents_list_goes_at_the_parents_turn(tasks, clock):
    old, recent = tasks.subagent("old"), tasks.subagent("recent")
    for subagent in (old, old.subagent("nested"), recent):
        await create(subagent, "A")
    clock.advance(hours=3)
    await update(recent, 1, owner="X")
    clock.advance(hours=1)
    await recent.begin_turn()
    assert await stored(old)
    await tasks.begin_turn()
    assert [bool(await stored(subagent)) for subagent in (old, old.subagent("nested"), recent)] == [False, False, True]


async def test_the_agent_is_told_once_who_did_what(tasks):
    await tasks.begin_turn()
    await create(tasks, "A", "B", "C")
    await update(tasks, 2, ANN, status="completed", description="new secret")
    await update(tasks, 2, ANN, status="completed")
    await ok(tasks, "TaskDelete", {"taskId": 3}, ANN)
    note = await tasks.assistant_message()
    assert note.count("completed it") == 1
    assert '"Ann" changed #2 "B"' in note
    assert '"Ann" deleted #3 "C"' in note
    assert "secret" not in note
    assert await tasks.assistant_message() is None
    assert "deleted by Ann" in await refusal(tasks, "TaskUpdate", {"taskId": 3, "status": "in_progress"})


async def test_a_notice_is_seen_only_once_the_model_has_answered(tasks):
    await create(tasks, "A", actor=ANN)
    assert "added #1" in await tasks.begin_turn()
    await tasks.end_turn(interrupted=True)
    assert "added #1" in await tasks.begin_turn()
    assert "added #1" in await tasks.begin_turn()  # after a crash, which reports no end at all
    assert (await stored(tasks)).notices
    await update(tasks, 1, ANN, owner="Bob")
    await tasks.assistant_message(final=True)
    await tasks.end_turn()
    context = await tasks.begin_turn()
    assert "added #1" not in context
    assert "set the owner" in context
    await tasks.end_turn()
    assert not (await stored(tasks)).notices


async def test_notices_are_bounded_and_count_what_they_leave_out(tasks):
    await create(tasks, "A")
    for number in range(200):
        await update(tasks, 1, ANN, subject=f"{number} " + "🙂" * 190)
    assert len((await stored(tasks)).notices) <= 31
    note = await tasks.assistant_message()
    assert len(note.encode()) <= 2000
    assert 'renamed it to "199 ' in note
    assert f"made {200 - note.count('renamed')} more changes" in note
    assert await tasks.assistant_message() is None


async def test_messages_for_an_outside_agent_are_never_cut_or_dropped(tasks, lists):
    await create(tasks, "A")
    editor = Editor(lists, Address(SCOPE), ANN)
    for message in "xy":
        await editor.tell_outside_agent(message * 1500)
    with pytest.raises(Refusal):
        await editor.tell_outside_agent("z" * 1601)
    notes = [await tasks.assistant_message() for _ in range(3)]
    assert ("x" * 1500 in notes[0], "y" * 1500 in notes[1], notes[2]) == (True, True, None)


@pytest.fixture
async def held(tasks):
    """Build → Deploy (held) → Announce → Celebrate, and one that stands apart."""
    chain = [task(subject, blockedBy=[f"${n}"]) for n, subject in enumerate(["Deploy", "Announce", "Celebrate"], 1)]
    await create(tasks, "Build", *chain, "Apart")
    await update(tasks, 2, status="in_progress")
    assert (await update(tasks, 2, ANN, held=True))["updatedFields"] == ["status", "held"]
    return tasks


@pytest.mark.parametrize(
    "arguments",
    [
        {"taskId": 2, "status": "in_progress"},
        {"taskId": 2, "status": "deleted"},
        {"taskId": 2, "subject": "Other"},
        {"taskId": 2, "removeBlockedBy": [1]},
        {"taskId": 1, "removeBlocks": [2]},
        {"taskId": 3, "removeBlockedBy": [2]},
        {"taskId": 5, "addBlocks": [2]},
        {"taskId": 2, "addBlocks": [5]},
        {"taskId": 1, "status": "deleted"},
        {"taskId": 3, "status": "deleted"},
        {"taskId": 3, "status": "in_progress"},
        {"taskId": 4, "status": "completed"},
        {"taskId": 5, "addBlockedBy": [2], "status": "in_progress"},
    ],
)
async def test_a_hold_stops_the_agent_and_says_who_holds_it(held, arguments):
    assert "held by Ann" in await refusal(held, "TaskUpdate", arguments)


async def test_the_agent_can_work_around_a_hold(held):
    assert (await update(held, 1, status="completed"))["next"]["id"] == "5"
    await update(held, 5, addBlockedBy=[2])
    await update(held, 3, owner="Bob")
    assert (await get(held, 2))["held"] is True


@pytest.mark.parametrize("fields", [{"held": False}, {"status": "in_progress"}, {"status": "completed"}])
async def test_a_person_ends_a_hold_and_the_agent_hears(held, fields):
    await update(held, 2, ANN, status="pending")
    assert (await get(held, 2))["held"] is True
    await update(held, 2, ANN, **fields)
    assert "held" not in await get(held, 2)
    assert "released the hold" in await held.assistant_message()
    await update(held, 3, status="in_progress")


async def test_only_an_open_task_can_be_held(tasks):
    await create(tasks, "A", "B")
    await update(tasks, 1, status="completed")
    assert "open task" in await refusal(tasks, "TaskUpdate", {"taskId": 1, "held": True}, ANN)
    assert "contradict" in await refusal(tasks, "TaskUpdate", {"taskId": 2, "held": True, "status": "done"}, ANN)


async def test_a_confirmation_deletes_only_what_still_exists_and_matches(tasks, lists):
    await create(tasks, *"ABCD")
    for task_id in (1, 4):
        await update(tasks, task_id, status="completed")
    await update(tasks, 3, status="deleted")
    _, deleted = await Editor(lists, Address(SCOPE), ANN).delete([1, 2, 3], only_completed=True)
    assert (deleted, list(await statuses(tasks))) == (1, [2, 4])
