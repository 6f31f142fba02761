"""Each click, form and command leaves the same list as the tool calls that it stands for."""

from dataclasses import dataclass, field

import pytest

import taskcard
from tests.contract.acts import SECRET, card, contents, plan, secret_task, walk
from tests.core.lists import create, ok, update

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Typed:
    text: str


@dataclass(frozen=True)
class Filled:
    text: str


@dataclass
class Case:
    steps: list  # a label is pressed on whatever the step before showed, starting from the card
    calls: list = field(default_factory=list)


def set_(task_id, **fields):
    return "TaskUpdate", {"taskId": task_id, **fields}


def added(*subjects):
    return "TaskCreate", {"tasks": [{"subject": subject, "description": subject} for subject in subjects]}


def deleted(*ids):
    return "TaskDelete", {"taskIds": list(ids)}


# The list: 1 is completed, 2 runs, 3 is next, 4 waits for 2 and 3, and 5 is held.
CASES = {
    "card-done": Case(["Done 3"], [set_(3, status="completed")]),
    "card-hold": Case(["Hold 3"], [set_(3, held=True)]),
    "card-release": Case(["Release 5"], [set_(5, held=False)]),
    "panel-tick": Case(["Manage", "Done 4"], [set_(4, status="completed")]),
    "panel-untick": Case(["Manage", "Reopen 1"], [set_(1, status="pending")]),
    "panel-start": Case(["Manage", "More 3…", "▶️ In progress"], [set_(3, status="in_progress")]),
    "panel-pause": Case(["Manage", "More 2…", "⬜ Pending"], [set_(2, status="pending")]),
    "panel-complete": Case(["Manage", "More 2…", "✅ Done"], [set_(2, status="completed")]),
    "panel-hold": Case(["Manage", "More 2…", "Hold"], [set_(2, held=True)]),
    "panel-release": Case(["Manage", "More 5…", "Release"], [set_(5, held=False)]),
    "panel-rename": Case(
        ["Manage", "More 3…", "Rename", Filled("Write <docs> & *more*")], [set_(3, subject="Write <docs> & *more*")]
    ),
    "panel-owner": Case(["Manage", "More 4…", "Owner", Filled("Petr")], [set_(4, owner="Petr")]),
    "panel-no-owner": Case(["Manage", "More 3…", "Owner", Filled("")], [set_(3, owner="")]),
    "panel-blockers": Case(
        ["Manage", "More 4…", "Blockers", Filled("#3, 5")], [set_(4, addBlockedBy=[5], removeBlockedBy=[2])]
    ),
    "panel-no-blockers": Case(["Manage", "More 4…", "Blockers", Filled("")], [set_(4, removeBlockedBy=[2, 3])]),
    "panel-add": Case(["Manage", "Add", Filled("- [ ] Tag\n\n2) Tweet")], [added("Tag", "Tweet")]),
    "panel-delete": Case(["Manage", "More 3…", "Delete", "Delete"], [deleted(3)]),
    "panel-delete-cancelled": Case(["Manage", "More 3…", "Delete", "Cancel"]),
    "panel-delete-completed": Case(["Manage", "Delete completed", "Delete"], [deleted(1)]),
    "panel-delete-all": Case(["Manage", "Delete all", "Delete"], [deleted(1, 2, 3, 4, 5)]),
    "typed-panel": Case([Typed(""), "Done 3"], [set_(3, status="completed")]),
    "typed-add": Case([Typed("ADD Tag a < b & c")], [added("Tag a < b & c")]),
    "typed-add-list": Case([Typed("add * Tag\n• Tweet\n\n3. Rest")], [added("Tag", "Tweet", "Rest")]),
    "typed-add-form": Case([Typed("add"), Filled("Tag\nTweet")], [added("Tag", "Tweet")]),
    "typed-done": Case([Typed("Done 2-4")], [set_(task_id, status="completed") for task_id in (2, 3, 4)]),
    "typed-start": Case([Typed("start #3")], [set_(3, status="in_progress")]),
    "typed-reopen": Case([Typed("reopen 1,2")], [set_(1, status="pending"), set_(2, status="pending")]),
    "typed-hold": Case([Typed("hold 2")], [set_(2, held=True)]),
    "typed-release": Case([Typed("release 5")], [set_(5, held=False)]),
    "typed-rename": Case([Typed("rename 3 Write It Up")], [set_(3, subject="Write It Up")]),
    "typed-delete": Case([Typed("delete 2,3"), "Delete"], [deleted(2, 3)]),
    "typed-delete-unconfirmed": Case([Typed("delete 2,3")]),
    "typed-clear-done": Case([Typed("clear done"), "Delete"], [deleted(1)]),
    "typed-clear": Case([Typed("clear"), "Delete"], [deleted(1, 2, 3, 4, 5)]),
}


async def prepare(tasks, person):
    blocked = secret_task("Deploy", blockedBy=["$2", "$3"])
    await create(tasks, *map(secret_task, ("Test", "Fix")), secret_task("Document", owner="Eva"), blocked, "Announce")
    await update(tasks, 1, status="completed")
    await update(tasks, 2, status="in_progress")
    await update(tasks, 5, person, held=True)


@pytest.mark.parametrize("case", CASES.values(), ids=CASES.keys())
async def test_an_action_leaves_the_same_list_as_its_tool_calls(stage, service, clock, case):
    ann = taskcard.Person(stage.ann.name, stage.ann.id)
    tasks, twin = stage.tasks(stage.ann), service.tasks(taskcard.Scope("twin", stage.ann.id, "twin"))
    await prepare(tasks, ann)
    await prepare(twin, ann)
    clock.advance(seconds=30)

    seen = await card(stage)
    for step in case.steps:
        if isinstance(step, Typed):
            seen = await stage.command(stage.ann, step.text)
        elif isinstance(step, Filled):
            seen = await stage.submit(stage.ann, seen, step.text)
        else:
            seen = await stage.press(stage.ann, seen, step)
        assert seen.private or seen.kind not in ("screen", "form")
    for tool, arguments in case.calls:
        await ok(twin, tool, arguments, ann)

    assert await contents(tasks) == await contents(twin)
    assert await tasks.assistant_message() == await twin.assistant_message()
    await stage.settle()
    assert SECRET not in stage.ever_public()
    assert stage.pings() == []


async def test_a_range_of_blockers_skips_the_gaps_that_deleted_tasks_left(stage):
    tasks = await plan(stage)
    await create(tasks, "Last")
    await ok(tasks, "TaskDelete", {"taskId": 2})
    last = max(await contents(tasks))
    await stage.submit(stage.ann, await walk(stage, "Manage", f"More {last}…", "Blockers"), "1-3")
    assert (await contents(tasks))[last].blocked_by == (1, 3)


async def test_the_panel_shows_descriptions_and_filters_whatever_the_accents(stage):
    await plan(stage, "Příliš žluťoučký", {"subject": "Other", "description": "The CAFÉ opens"}, "Third")
    screen = await stage.command(stage.ann, "")
    assert (screen.kind, screen.private) == ("screen", True)
    assert f"{SECRET} about Third" in screen.text
    assert "Done 1" not in screen.buttons  # a task in progress has no checkbox
    for query, found in (("ZLUTOUCKY", "More 1…"), ("cafe", "More 2…")):
        screen = await stage.submit(stage.ann, await stage.press(stage.ann, screen, "Filter"), query)
        assert [label for label in screen.buttons if label.startswith("More")] == [found]
    screen = await stage.press(stage.ann, screen, "Done 2")
    assert "More 1…" not in screen.buttons
    assert "More 1…" in (await stage.press(stage.ann, screen, "Show all")).buttons


async def test_a_long_description_can_be_read_to_its_end(stage):
    words = [f"w{number:04}" for number in range(2000)]
    await plan(stage, {"subject": "Read", "description": " ".join(words)})
    screen = await stage.press(stage.ann, await stage.command(stage.ann, ""), "More 1…")
    read = screen.text
    while "Read on ▶" in screen.buttons:
        screen = await stage.press(stage.ann, screen, "Read on ▶")
        read += screen.text
    assert all(word in read for word in words)


async def test_an_empty_list_shows_a_notice_and_creates_nothing(stage):
    assert "There are no tasks here" in (await stage.command(stage.ann, "")).text
    assert await stage.tasks(stage.ann).card() is None


async def test_a_list_can_be_started_by_hand(stage):
    await stage.submit(stage.ann, await stage.command(stage.ann, "add"), "Milk\nBread")
    seen = await card(stage)
    assert f"Tasks · {stage.ann.name} · 0 of 2 done" in seen.text
    assert "agent" not in seen.text
    assert list(seen.buttons) == ["Done 1", "Hold 1", "Done 2", "Hold…", "Manage"]


async def test_the_card_moves_to_the_bottom_when_asked(stage):
    await plan(stage)
    old = await card(stage)
    await stage.command(stage.ann, "card")
    new = await card(stage)
    assert new.id != old.id
    assert new.pinned


async def test_help_and_a_mistyped_command_say_what_to_write(stage):
    tasks = await plan(stage)
    before = await contents(tasks)
    assert "rename 3 New name" in (await stage.command(stage.ann, "help")).text
    assert "There is no task #9" in (await stage.command(stage.ann, "done 2,9")).text
    assert await contents(tasks) == before


async def test_a_sub_agents_card_opens_read_only_from_the_panel(stage):
    tasks = await plan(stage)
    subagent = tasks.subagent("explore-1")
    await create(subagent, secret_task("Look around"))
    seen = await card(stage)
    assert "Look around" not in seen.text
    for label in ("Manage", "Sub-agents", "View 1"):
        seen = await stage.press(stage.ann, seen, label)
    assert "#1 Look around" in seen.text
    assert list(seen.buttons) == ["◀ Back"]
