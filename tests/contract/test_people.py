"""Who may press what, and what a press that cannot work is told."""

import re
from dataclasses import replace

import pytest

from taskcard.access.allow import AllowList
from taskcard.views.actions import Origin, Verb, read_action
from taskcard_mcp.connector import TokenConnector
from tests.contract.acts import SECRET, assert_refused, card, contents, plan, walk
from tests.core.lists import create, ok, update

pytestmark = pytest.mark.slow


async def test_a_bystander_is_refused_in_private_and_sees_no_description(stage):
    tasks = await plan(stage)
    seen, before = await card(stage), await contents(tasks)
    for label in ("Done 2", "Hold 2", "Manage"):
        assert_refused(await stage.press(stage.bob, seen, label), f"belongs to {stage.ann.name}")
    done = read_action(seen.buttons["Done 2"])
    for verb in (Verb.DELETE, Verb.TASK, Verb.RENAME, Verb.CLEAR, Verb.STOP):
        assert_refused(
            await stage.press(stage.bob, seen, data=replace(done, verb=verb).data), f"belongs to {stage.ann.name}"
        )
    form = await walk(stage, "Manage", "More 2…", "Rename")
    assert_refused(await stage.submit(stage.bob, form, "Mine now"), f"belongs to {stage.ann.name}")
    assert await contents(tasks) == before
    assert SECRET not in stage.ever_public()


async def test_after_sharing_a_teammate_steers_and_the_agent_hears_who(stage):
    tasks = await plan(stage)
    await stage.command(stage.ann, "share")
    await walk(stage, "Done 3", member=stage.bob)
    await walk(stage, "Hold 2", member=stage.bob)
    assert f"#2 Fix · held by {stage.bob.name}" in (await card(stage)).text
    await walk(stage, "Release 2", member=stage.bob)
    assert (await tasks.assistant_message()).count(f'"{stage.bob.name}" changed') == 3
    assert_refused(await walk(stage, "Manage", member=stage.bob), f"belongs to {stage.ann.name}")
    assert f"Tasks · {stage.ann.name}" in (await card(stage)).text

    await stage.command(stage.ann, "unshare")
    assert_refused(await walk(stage, "Done 2", member=stage.bob), f"belongs to {stage.ann.name}")


async def test_only_allowed_people_are_served(stage):
    tasks = await plan(stage)
    await stage.command(stage.ann, "share")
    await stage.restart(allow=AllowList.parse(f"{stage.platform}:{stage.ann.id}"))
    entry, before = f"{stage.platform}:{stage.bob.id}", await contents(tasks)
    assert_refused(await walk(stage, "Done 2", member=stage.bob), entry)
    assert entry in (await stage.say(stage.bob, "Hello")).text
    assert (await stage.say(stage.bob, "Hello again")).kind == "nothing"
    assert await contents(tasks) == before
    assert (await walk(stage, "Manage", "More 2…")).kind == "screen"


async def test_buttons_outlive_a_restart_and_a_double_click_is_harmless(stage):
    tasks = await plan(stage)
    seen = await card(stage)
    form = await walk(stage, "Manage", "More 3…", "Rename")
    await stage.restart()
    for _ in range(2):
        await stage.press(stage.ann, seen, "Done 2")
    await stage.submit(stage.ann, form, "Write it up")
    after = await contents(tasks)
    assert (after[2].is_open, after[3].subject) == (False, "Write it up")


@pytest.mark.parametrize(
    ("removed", "says"), [(False, "There is no task #2 now. This card is outdated"), (True, "outdated")]
)
async def test_an_old_button_cannot_hit_a_new_task(stage, service, removed, says):
    tasks = await plan(stage)
    old = (await card(stage)).buttons["Done 2"]
    if removed:
        await service.remove_user(stage.platform, stage.ann.id)
    else:
        await ok(tasks, "TaskDelete", {"taskIds": [1, 2, 3, 4]})
    await plan(stage, "New", "Newer")
    before = await contents(tasks)
    assert_refused(await stage.press(stage.ann, await card(stage), data=old), says)
    assert await contents(tasks) == before


async def test_garbage_button_data_is_explained(stage):
    tasks = await plan(stage)
    seen, before = await card(stage), await contents(tasks)
    done = read_action(seen.buttons["Done 2"])
    unconfirmed = replace(done, verb=Verb.CONFIRM, key="0" * 16).data
    for data in ("tc_", "tc_explode_1_2__", "tc_done_ffff_1__", "tc_done___l9_", "tc_🙂 '; --", unconfirmed):
        assert_refused(await stage.press(stage.ann, seen, data=data), "nothing changed")
    assert await contents(tasks) == before


@pytest.mark.parametrize(
    ("button", "text", "says"),
    [
        ("Rename", "x" * 201, "The name is too long. Characters: 201. The limit: 200"),
        ("Owner", "x" * 65, "The owner is too long. Characters: 65. The limit: 64"),
        ("Blockers", "4", "cycle"),
        ("Blockers", "2", "cannot wait for itself"),
        ("Blockers", "two", "Write task numbers"),
    ],
    ids=["long-name", "long-owner", "cycle", "itself", "not-ids"],
)
async def test_a_bad_answer_is_explained_and_changes_nothing(stage, button, text, says):
    tasks = await plan(stage)
    before = await contents(tasks)
    assert_refused(await stage.submit(stage.ann, await walk(stage, "Manage", "More 2…", button), text), says)
    assert await contents(tasks) == before


@pytest.mark.parametrize(
    ("button", "text", "change", "says"),
    [
        ("Rename", "Mine", {"subject": "Theirs"}, "“Theirs” meanwhile, so “Mine” was not saved"),
        ("Owner", "Me", {"owner": "They"}, "“They” meanwhile, so “Me” was not saved"),
        ("Blockers", "1", {"removeBlockedBy": [2]}, "“#3” meanwhile, so “#1” was not saved"),
    ],
    ids=["name", "owner", "blockers"],
)
async def test_a_form_never_overwrites_a_change_that_it_did_not_show(stage, button, text, change, says):
    tasks = await plan(stage)
    form = await walk(stage, "Manage", "More 4…", button)
    assert not (await tasks.call("TaskUpdate", {"taskId": 4, **change})).is_error
    before = await contents(tasks)
    assert_refused(await stage.submit(stage.ann, form, text), says)
    assert await contents(tasks) == before


async def test_a_task_that_was_deleted_meanwhile_is_explained(stage):
    tasks = await plan(stage)
    screen = await walk(stage, "Manage", "More 3…")
    await ok(tasks, "TaskDelete", {"taskId": 3})
    assert_refused(await stage.press(stage.ann, screen, "✅ Done"), "There is no task #3")


async def test_a_confirmation_deletes_only_what_it_named_and_still_matches(stage):
    tasks = await plan(stage)
    for task_id in (1, 2):
        await update(tasks, task_id, status="completed")
    question = await walk(stage, "Manage", "Delete completed")
    assert "Delete 2 tasks?" in question.text
    await update(tasks, 2, status="pending")
    await update(tasks, 3, status="completed")
    assert "Deleted 1 task." in (await stage.press(stage.ann, question, "Delete")).text
    assert list(await contents(tasks)) == [2, 3, 4]


async def test_an_expired_confirmation_deletes_nothing(stage, clock):
    tasks = await plan(stage)
    question = await walk(stage, "Manage", "Delete all")
    clock.advance(hours=2)
    assert_refused(await stage.press(stage.ann, question, "Delete"), "expired")
    assert len(await contents(tasks)) == 4


async def test_a_sub_agents_list_refuses_changes(stage):
    subagent = (await plan(stage)).subagent("explore-1")
    await create(subagent, "Look")
    screen = await walk(stage, "Manage", "Sub-agents")
    done = replace(read_action(screen.buttons["View 1"]), verb=Verb.DONE, task=1, place=Origin.LIST)
    assert_refused(await stage.press(stage.ann, screen, data=done.data), "read-only")
    assert (await contents(subagent))[1].is_open


async def test_a_token_for_an_outside_agent_is_shown_whole_and_in_private(stage):
    await stage.restart(connector=TokenConnector(stage.words, "http://127.0.0.1:8000"))
    screen = await stage.command(stage.ann, "connect")
    [token] = re.findall(r"tc_[0-9a-f]{48}", screen.text)
    assert (screen.kind, screen.private, "login http://127.0.0.1:8000" in screen.text) == ("screen", True, True)
    assert token not in stage.ever_public()
