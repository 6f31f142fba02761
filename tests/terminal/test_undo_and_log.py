from datetime import UTC, datetime

import pytest

from taskcard import Scope
from tests.core.lists import create, task


async def test_a_taken_task_waits_for_you_and_the_key_undoes_the_last_receipt(chat, tasks):
    await create(tasks, task("Pack"), task("Go"))
    async with chat() as terminal:
        await terminal.enter("/tasks take 2")
        await terminal.sees("@ #2 Go", "Yours: #2 Go.", "Ctrl+Z: Undo")
        await terminal.press("ctrl+y")
        await terminal.sees("Done 2")
        await terminal.press("escape", "ctrl+z")
        await terminal.sees("○ #2 Go", "Undone: #2 Go.")


@pytest.mark.slow
async def test_a_deletion_is_undone_in_the_picker(chat, tasks):
    await create(tasks, task("Pack"), task("Go"))
    async with chat() as terminal:
        await terminal.enter("/tasks")
        await terminal.sees("Tick or untick")
        await terminal.press("delete")
        await terminal.sees("Delete 1 task?")
        await terminal.press("down", "enter")
        await terminal.sees("Deleted 1 task.", but_not=["▸ #1 Pack"])
        await terminal.press("ctrl+z")
        await terminal.sees("▸ #1 Pack")


@pytest.mark.slow
async def test_the_title_the_log_and_all_lists(chat, tasks, service, lists):
    await create(service.tasks(Scope("terminal", "ann", "other")), task("Elsewhere"))
    await create(tasks, task("Pack"))
    async with chat() as terminal:
        await terminal.enter("/tasks title [b]Trip")
        await terminal.sees("Tasks · [b]Trip · ann")
        await terminal.enter("/tasks log")
        now = datetime.fromtimestamp(lists.now(), UTC).astimezone()
        await terminal.sees(f"{now:%Y-%m-%d %H:%M:%S}  ann  Title: [b]Trip", "Agent  Added: #1 Pack.")
        await terminal.press("escape")
        await terminal.enter("/tasks take 1")
        await terminal.sees("@ #1 Pack")
        await terminal.enter("/tasks all")
        await terminal.sees("1. [b]Trip", "Ready for you: #1 Pack.", "2. Elsewhere")
        await terminal.press("down", "enter")
        await terminal.sees("▸ #1 Elsewhere")
