from contextlib import asynccontextmanager

import pytest

from taskcard.tasks.model import Status
from tests.core.lists import create, stored, task, update
from tests.fakes.turns import until


@pytest.fixture
def picker(chat, tasks):
    @asynccontextmanager
    async def opened(*items):
        await create(tasks, *(items or (task(name, description=f"How to {name}") for name in ("Pack", "Go", "Rest"))))
        async with chat() as terminal:
            await terminal.enter("/tasks")
            await terminal.sees("Tick or untick")
            yield terminal

    return opened


async def test_an_empty_list_shows_a_notice_and_creates_nothing(chat, tasks):
    async with chat() as terminal:
        await terminal.enter("/tasks")
        await terminal.sees("There are no tasks here.", but_not=["Tick or untick"])
    assert await stored(tasks) is None


@pytest.mark.parametrize(
    ("downs", "status", "held_by"),
    [(0, Status.IN_PROGRESS, None), (1, Status.COMPLETED, None), (2, Status.PENDING, "ann")],
)
@pytest.mark.slow
async def test_the_menu_changes_a_status_and_the_agent_hears_of_it(picker, tasks, downs, status, held_by):
    await tasks.begin_turn()
    async with picker() as terminal:
        await terminal.sees("How to Pack", "How to Go", "How to Rest")
        await terminal.press("down", "enter")
        await terminal.sees("Task #2", but_not=["Rename"])
        await terminal.press(*["down"] * downs, "enter")
        assert "ann" in await until(tasks.assistant_message)
    changed = (await stored(tasks)).tasks[2]
    assert (changed.status, changed.held_by) == (status, held_by)


@pytest.mark.slow
async def test_space_ticks_and_unticks(picker):
    async with picker() as terminal:
        await terminal.press("down", "space")
        await terminal.sees("✓ #2 Go", "1 of 3 done")
        await terminal.press("space")
        await terminal.sees("○ #2 Go", "0 of 3 done")


@pytest.mark.slow
async def test_deleting_asks_first_and_cancel_is_the_default(picker, tasks):
    async with picker() as terminal:
        await terminal.press("down", "delete")
        await terminal.sees("Delete 1 task?")
        await terminal.press("enter")
        await terminal.sees("#2 Go", but_not=["Delete 1 task?"])
        await terminal.press("delete")
        await terminal.sees("Delete 1 task?")
        await terminal.press("down", "enter")
        await terminal.sees("Deleted 1 task. #2 Go", but_not=["○ #2 Go"])
    assert list((await stored(tasks)).tasks) == [1, 3]


async def test_the_highlight_stays_with_its_task_while_the_agent_changes_the_list(picker, tasks):
    async with picker() as terminal:
        await terminal.press("down")
        await tasks.call("TaskDelete", {"taskId": 1})
        await update(tasks, 3, subject="Sleep")
        await terminal.sees("#3 Sleep", but_not=["#1 Pack"])
        await terminal.press("space")
        await terminal.sees("✓ #2 Go", "○ #3 Sleep")


@pytest.mark.slow
async def test_a_task_that_went_while_its_menu_was_open_is_explained(picker, tasks):
    async with picker() as terminal:
        await terminal.press("enter")
        await terminal.sees("Task #1")
        await tasks.call("TaskDelete", {"taskIds": [1, 2, 3]})
        await terminal.press("enter")
        await terminal.sees("There is no task #1", "There are no tasks here.")
        await terminal.press("enter", "space", "delete")


@pytest.mark.slow
async def test_previews_stop_at_4096_characters_and_the_stored_text_stays(picker, tasks):
    async with picker(task("Long", description="x" * 60_000), task("Exact", description="y" * 4096)) as terminal:
        entries, detail = terminal.app.screen.query_one("OptionList").options, terminal.app.screen.query_one("#detail")
        assert entries[0].prompt.plain.endswith(" " + "x" * 4095 + "…")
        assert entries[1].prompt.plain.endswith(" " + "y" * 4096)
        assert detail.content.plain.endswith("\n" + "x" * 4095 + "…")
    assert len((await stored(tasks)).tasks[1].description) == 60_000
