"""The panel's screens, with what they need from the store. Buttons and commands both lead here."""

import asyncio
from dataclasses import replace
from functools import partial

from taskcard.access.allow import Admission
from taskcard.access.authorization import Right
from taskcard.interactions.context import RequestContext
from taskcard.service import queries
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.views import log
from taskcard.views.components import Location, Screen, Toast, UiResponse
from taskcard.views.overview import overview_screen
from taskcard.views.panel import Panel
from taskcard.views.search import matching
from taskcard.views.status import is_at_work


def new_panel(context: RequestContext, task_list: TaskList, note: str = "", undo_key: str = "") -> Panel:
    platform, now = context.platform, context.platform.lists.now()
    panel = Panel(task_list, platform.words, platform.room, note=note, undo_key=undo_key, rights=context.rights)
    return replace(panel, at_work=is_at_work(task_list, now), can_stop=task_list.turn.can_stop(now))


async def filtered(panel: Panel, query: str, key: str) -> Panel:
    """Searching a full list takes long enough for others to notice, so it is done on a thread, and once."""
    search = partial(matching, panel.task_list, query, in_descriptions=Right.READ in panel.rights)
    found = await asyncio.to_thread(search) if query else None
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
    """The panel of the sender's one list, or else the choice."""
    platform = context.platform
    ids = await queries.work_of(platform.lists, platform.name, context.sender.user)
    found = await queries.by_ids(platform.lists, ids[:2])
    if len(found) > 1 or any(each.scope.user != context.sender.user for each in found):
        return await overview(context)
    return await open_panel(context, found[0] if found else None)


async def overview(context: RequestContext, page: int = 0) -> Screen:
    platform, user, size = context.platform, context.sender.user, context.platform.room.items
    lists = platform.lists

    async def located(task_list: TaskList) -> tuple[TaskList, Location | None]:
        if platform.cards is None:
            return task_list, None
        message_id = await queries.card_message(lists, task_list.id)
        return task_list, await platform.cards.locate(task_list.scope.conversation, message_id)

    ids = await queries.work_of(lists, platform.name, user)
    page = min(page, max(0, len(ids) - 1) // size)
    entries = await asyncio.gather(*map(located, await queries.by_ids(lists, ids[page * size : (page + 1) * size])))
    key, sender = "", context.sender
    # A page may be turned in a private chat, which does not tell of the group that lets this person in.
    if len(ids) > size and sender.conversation and context.admission() is not Admission.NAMED:
        key = await context.remember(context.scope(), command="all", groups=sender.groups)
    return overview_screen(entries, user, page, len(ids), platform.words, platform.room, lists.now(), key)


async def log_screen(context: RequestContext, task_list: TaskList, page: int = 0) -> Screen:
    platform = context.platform
    found = await queries.log(platform.lists, task_list.id, log.RECORDS_A_PAGE, page)
    return log.log_screen(task_list, *found, platform.words, platform.room, platform.lists.now())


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
