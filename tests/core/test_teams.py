"""Whose list a command reaches, tasks for people, and the deny list."""

import pytest

from tests.core.lists import create, get, refusal, statuses, task, update
from tests.core.teams import Group


@pytest.fixture
def group(lists):
    return Group(lists)


async def test_a_team_list_begins_with_confirm_and_ends_with_unshare(group):
    [confirm] = (await group.command("Ann", "team")).buttons
    assert (await group.press("Bob", confirm)).refused
    assert not (await group.list_of()).team
    await group.press("Ann", confirm)
    await group.command("Bob", "add Ours")
    await group.refusal("Bob", "unshare")
    await group.command("Ann", "unshare")
    await group.command("Bob", "add His")
    assert (await group.subjects(), await group.subjects("Bob")) == (["Ours"], ["His"])


async def test_mine_and_join_and_who_has_open_work_starts_apart(group):
    await group.command("Bob", "add One")
    await group.make_team()
    for text in ("add Two", "join", "add Three", "mine", "add Four"):
        await group.command("Bob", text)
    assert (await group.subjects(), await group.subjects("Bob")) == (["Three"], ["One", "Two", "Four"])


async def test_a_conversation_has_one_team_list(group):
    [late] = (await group.command("Bob", "team")).buttons
    await group.make_team()
    assert "Ann" in (await group.press("Bob", late)).text
    assert "Ann" in await group.refusal("Cyd", "team")
    assert not (await group.list_of("Bob")).team


@pytest.mark.parametrize("text", ["delete 1", "clear", "title Mine", "approve 2", "done 2", "skip 2", "release 2"])
async def test_deleting_and_approving_stay_with_the_user(group, text):
    await create(group.tasks, "A", task("Ship", held=True))
    await group.make_team()
    before = (await group.list_of()).tasks
    await group.refusal("Bob", text)
    assert (await group.list_of()).tasks == before


async def test_a_teammate_reads_no_description(group):
    await create(group.tasks, "A")
    await group.make_team()
    assert "private A" in repr(await group.command("Ann", ""))
    assert "private A" not in repr([await group.command("Bob", text) for text in ("", "log")])


async def test_a_persons_task_is_never_started_or_named_next(group):
    await group.make_team()
    await group.command("Bob", "join")
    await create(group.tasks, task("Sign", owner="bob"), "Build", "Test")
    assert await statuses(group.tasks) == {1: "pending", 2: "in_progress", 3: "pending"}
    assert (await get(group.tasks, 1))["assigned"] is True
    assert (await update(group.tasks, 2, status="completed"))["next"]["id"] == "3"
    assert "bob" in await refusal(group.tasks, "TaskUpdate", {"taskId": 1, "status": "completed"})
    await update(group.tasks, 1, owner="", status="in_progress")


@pytest.mark.parametrize(
    "attempt",
    [
        *({"taskId": 1, "status": status} for status in ("in_progress", "completed", "deleted", "failed")),
        *({"taskId": 1, "owner": owner} for owner in ("", "Ann")),
        {"taskId": 1, "owner": "", "status": "completed"},
        {"taskId": 3, "status": "in_progress"},
        {"taskId": 2, "removeBlockedBy": [1]},
        {"taskId": 3, "removeBlockedBy": [2]},
        {"taskId": 2, "status": "deleted"},
    ],
    ids=str,
)
async def test_the_agent_cannot_complete_pass_or_take_back_a_task_that_a_person_took(group, attempt):
    await create(group.tasks, "A", task("B", blockedBy=["$1"]), task("C", blockedBy=["$2"]))
    await group.make_team()
    await group.command("Bob", "take 1")
    assert "Bob" in await refusal(group.tasks, "TaskUpdate", attempt)


@pytest.mark.parametrize("deny", ["telegram:2", "Telegram: *"])
async def test_the_deny_list_wins_and_the_refusal_asks_for_no_entry(lists, group, deny):
    await group.make_team()
    assert await Group(lists, deny=deny).refusal("Bob", "add A") == "You are not allowed to use this bot."
    assert await group.subjects() == []


async def test_a_denied_users_list_is_no_longer_the_teams(lists, group):
    await group.make_team()
    later = Group(lists, deny="telegram:1")
    await later.command("Bob", "add His")
    await later.command("Bob", "team")
    assert (await group.subjects(), await group.subjects("Bob")) == ([], ["His"])
