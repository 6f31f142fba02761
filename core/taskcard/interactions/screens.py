"""The panel's screens, with what they need from the store. Buttons and commands both lead here."""

import asyncio
from dataclasses import replace

from taskcard.interactions.context import RequestContext
from taskcard.service import queries
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.views.components import Screen, Toast, UiResponse
from taskcard.views.panel import Panel, lists_screen, matching


def new_panel(context: RequestContext, task_list: TaskList, note: str = "") -> Panel:
    return Panel(task_list, context.platform.words, context.platform.room, note=note)


async def filtered(panel: Panel, query: str, key: str) -> Panel:
    """Searching a full list takes long enough for others to notice, so it is done on a thread, and once."""
    found = await asyncio.to_thread(matching, panel.task_list, query) if query else None
    return replace(panel, query=query, query_key=key, found=found)


async def open_panel(context: RequestContext, task_list: TaskList | None) -> Screen | Toast:
    platform = context.platform
    if task_list is None or not (task_list.tasks or await queries.subagent_ids(platform.lists, task_list.id)):
        return Toast(
            platform.words.say("There are no tasks here. Add one with {command} add.", command=platform.command)
        )
    panel = new_panel(context, task_list)
    first_open = next((task.id for task in task_list.tasks.values() if task.is_open), 0)
    return await list_screen(context, panel, panel.page_of(first_open))


async def list_screen(context: RequestContext, panel: Panel, page: int = 0) -> Screen:
    subagents = await queries.subagent_ids(context.platform.lists, panel.task_list.id)
    return panel.list_screen(page, has_subagents=bool(subagents))


async def subagents_screen(context: RequestContext, panel: Panel, page: int) -> Screen:
    lists, size = context.platform.lists, context.platform.room.items
    ids = await queries.subagent_ids(lists, panel.task_list.id)
    page = min(page, max(0, len(ids) - 1) // size)
    return panel.subagents_screen(await queries.by_ids(lists, ids[page * size : (page + 1) * size]), page, len(ids))


async def own_lists(context: RequestContext) -> UiResponse:
    platform = context.platform
    found = await queries.recent_lists(platform.lists, platform.name, context.sender.user, platform.room.items)
    if len(found) > 1:
        return lists_screen(found, platform.words, platform.room)
    return await open_panel(context, found[0] if found else None)


async def ask_to_clear(context: RequestContext, panel: Panel, *, only_completed: bool) -> UiResponse:
    task_list = panel.task_list
    tasks = task_list.with_status(Status.COMPLETED) if only_completed else list(task_list.tasks.values())
    return await ask_to_delete(context, panel, tasks, only_completed=only_completed)


async def ask_to_delete(
    context: RequestContext, panel: Panel, tasks: list[Task], *, only_completed: bool = False
) -> UiResponse:
    if not tasks:
        return Toast(panel.words.say("There is nothing to delete."))
    named = {"list": panel.task_list.id, "ids": [task.id for task in tasks], "only_completed": only_completed}
    return panel.confirmation(tasks, await context.remember(panel.task_list.scope, **named, query_key=panel.query_key))
