"""What each button and form of a card or panel means."""

from dataclasses import replace

from sqlalchemy import Connection

from taskcard.i18n import Words
from taskcard.interactions.context import Declined, RequestContext
from taskcard.service.edits import WANTED_STATE
from taskcard.store import conversations
from taskcard.tasks import turns
from taskcard.tasks.changes import existing
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tools.calls import check_access
from taskcard.turns.messages import MessageToAgent
from taskcard.views import parsing
from taskcard.views.actions import FORMS, Action, Origin, Verb
from taskcard.views.card import id_list
from taskcard.views.components import Screen, Toast, UiResponse
from taskcard.views.panel import Panel

FILTER_CHARACTERS = 200


async def press(context: RequestContext, action: Action) -> UiResponse:
    task_list = await _admitted_to(context, action)
    if action.verb in WANTED_STATE:
        if action.place is Origin.CARD and action.task not in task_list.tasks:
            say = context.platform.words.say
            raise Declined(
                say("There is no task #{id} now. This card is outdated, so nothing changed.", id=action.task)
            )
        task_list = await context.editor(task_list.id).set_state(action.verb, [action.task])
        return (
            None
            if action.place is Origin.CARD
            else await _return_to(context, await _panel(context, task_list, action), action)
        )
    panel = await _panel(context, task_list, action)
    match action.verb:
        case Verb.STOP:
            return None if await context.editor(task_list.id).stop() else nothing_to_stop(panel.words)
        case Verb.CONTINUE:
            return await _continue(context, task_list)
        case Verb.MANAGE:
            return await open_panel(context, task_list)
        case Verb.SHOW:
            return await list_screen(context, panel, action.page)
        case Verb.TASK:
            return panel.task_screen(existing(task_list, action.task), action.page)
        case Verb.DELETE:
            return await ask_to_delete(context, panel, [existing(task_list, action.task)])
        case Verb.PRUNE | Verb.CLEAR:
            return await ask_to_clear(context, panel, only_completed=action.verb is Verb.PRUNE)
        case Verb.CONFIRM:
            return await _delete(context, task_list, action)
        case Verb.SUBAGENTS:
            return await _subagents_screen(context, panel, action.page)
        case Verb.SUBAGENT if task_list.subagent:
            return panel.subagent_screen(action.page)
        case verb if verb in FORMS:
            if verb not in (Verb.ADD, Verb.FILTER):
                existing(task_list, action.task)
            return panel.form(action)
    raise context.outdated()


async def submit(context: RequestContext, action: Action, text: str) -> UiResponse:
    task_list = await _admitted_to(context, action)
    panel, editor = await _panel(context, task_list, action), context.editor(task_list.id)
    match action.verb:
        case Verb.ADD:
            task_list, ids = await editor.add(parsing.read_subjects(text))
            # Unfiltered, or the new tasks might not show.
            panel = new_panel(context, task_list, added(ids, panel.words))
            return await list_screen(context, panel, panel.page_of(ids[0]))
        case Verb.FILTER:
            query = " ".join(text.split())
            if len(query) > FILTER_CHARACTERS:
                raise Refusal("The filter is too long.", Reason.TOO_LONG, limit=FILTER_CHARACTERS, length=len(query))
            key = await context.remember(task_list.scope, query=query) if query else ""
            return await list_screen(context, replace(panel, query=query, query_key=key))
        case Verb.RENAME:
            task_list = await editor.update(action.task, subject=text)
        case Verb.OWNER:
            task_list = await editor.update(action.task, owner=text)
        case Verb.BLOCKERS:
            named = parsing.read_ids(text)
            gaps = parsing.spanned(named, text).difference(task_list.tasks)
            task_list = await editor.set_blockers(action.task, [i for i in named if i not in gaps])
        case _:
            raise context.outdated()
    return await _return_to(context, replace(panel, task_list=task_list), action)


def new_panel(context: RequestContext, task_list: TaskList, note: str = "") -> Panel:
    return Panel(task_list, context.platform.words, context.platform.room, note=note)


async def open_panel(context: RequestContext, task_list: TaskList | None) -> UiResponse:
    if task_list is None or not (task_list.tasks or await _subagent_ids(context, task_list)):
        command = context.platform.command
        return Toast(
            context.platform.words.say("There are no tasks here. Add one with {command} add.", command=command)
        )
    panel = new_panel(context, task_list)
    first_open = next((task.id for task in task_list.tasks.values() if task.is_open), 0)
    return await list_screen(context, panel, panel.page_of(first_open))


async def list_screen(context: RequestContext, panel: Panel, page: int = 0) -> Screen:
    return panel.list_screen(page, has_subagents=bool(await _subagent_ids(context, panel.task_list)))


async def ask_to_clear(context: RequestContext, panel: Panel, *, only_completed: bool) -> UiResponse:
    tasks = panel.task_list.with_status(Status.COMPLETED) if only_completed else list(panel.task_list.tasks.values())
    return await ask_to_delete(context, panel, tasks, only_completed=only_completed)


async def ask_to_delete(
    context: RequestContext, panel: Panel, tasks: list[Task], *, only_completed: bool = False
) -> UiResponse:
    if not tasks:
        return Toast(panel.words.say("There is nothing to delete."))
    named = {"list": panel.task_list.id, "ids": [task.id for task in tasks], "only_completed": only_completed}
    return panel.confirmation(tasks, await context.remember(panel.task_list.scope, **named, query_key=panel.query_key))


def added(ids: list[int], words: Words) -> str:
    return words.plural("Added {n} task: {ids}.", "Added {n} tasks: {ids}.", len(ids), ids=id_list(ids))


def nothing_to_stop(words: Words) -> Toast:
    return Toast(words.say("No agent that can be stopped from here is working on this list."), refused=True)


async def _admitted_to(context: RequestContext, action: Action) -> TaskList:
    """The list that the button names, if the visitor may use this button on it."""
    task_list = await context.platform.lists.read(action.list_id)
    if task_list is None or task_list.scope.platform != context.platform.name:
        raise context.outdated()
    sender = context.sender
    # Sharing reaches only the card's own buttons, pressed in the card's own conversation.
    on_card = action.place is Origin.CARD and sender.conversation == task_list.scope.conversation
    if not (task_list.shared and on_card and action.verb in WANTED_STATE):
        check_access(task_list, sender.person, changing=action.verb is not Verb.SUBAGENT)
    root = await context.platform.lists.read(task_list.root_id) if task_list.root_id else task_list
    context.admit(root.groups if root else ())
    return task_list


async def _panel(context: RequestContext, task_list: TaskList, action: Action) -> Panel:
    """A filter that has expired is simply off."""
    panel = new_panel(context, task_list)
    if action.key and (prompt := await context.recall(action.key, "query")):
        return replace(panel, query=prompt.payload["query"], query_key=action.key)
    return panel


async def _return_to(context: RequestContext, panel: Panel, action: Action) -> Screen:
    if action.place is Origin.TASK and action.task in panel.task_list.tasks:
        return panel.task_screen(panel.task_list.tasks[action.task])
    return await list_screen(context, panel, action.page)


async def _delete(context: RequestContext, task_list: TaskList, action: Action) -> Screen:
    prompt = await context.recall(action.key, "ids")
    if prompt is None or prompt.payload["list"] != task_list.id:
        raise context.expired()
    ids = prompt.payload["ids"]
    task_list, count = await context.editor(task_list.id).delete(ids, only_completed=prompt.payload["only_completed"])
    panel = await _panel(context, task_list, replace(action, key=prompt.payload["query_key"]))
    note = panel.words.plural("Deleted {n} task.", "Deleted {n} tasks.", count)
    return await list_screen(context, replace(panel, note=note), panel.page_of(ids[0]))


async def _continue(context: RequestContext, task_list: TaskList) -> UiResponse:
    platform, sender, now = context.platform, context.sender, context.platform.lists.now()
    if task_list.in_turn(now):
        return Toast(platform.words.say("The agent is working."))
    if platform.turns is None or not turns.can_continue(task_list, now):
        raise Declined(platform.words.say("There is nothing that the agent could continue from here."))
    groups = sender.groups if sender.conversation else task_list.groups
    await platform.turns.submit(
        MessageToAgent(task_list.scope, sender.person.name, None, context.admit(task_list.groups), groups)
    )
    return None


async def _subagent_ids(context: RequestContext, task_list: TaskList) -> list[str]:
    return await context.platform.lists.database.read(lambda c: conversations.subagents_with_tasks(c, task_list.id))


async def _subagents_screen(context: RequestContext, panel: Panel, page: int) -> Screen:
    lists, size = context.platform.lists, context.platform.room.items

    def screen(connection: Connection) -> Screen:
        ids = conversations.subagents_with_tasks(connection, panel.task_list.id)
        shown = min(page, max(0, len(ids) - 1) // size)
        subagents = [lists.load(connection, list_id) for list_id in ids[shown * size : (shown + 1) * size]]
        return panel.subagents_screen([subagent for subagent in subagents if subagent], shown, len(ids))

    return await lists.database.read(screen)
