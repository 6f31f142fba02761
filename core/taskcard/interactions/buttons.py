"""What each button and form of a card or panel means."""

from collections.abc import Callable
from dataclasses import replace

from taskcard.access.authorization import Right, authorize
from taskcard.interactions import adding, requests, screens
from taskcard.interactions.context import Declined, RequestContext
from taskcard.service.edits import WANTED_STATE, Editor
from taskcard.tasks import turn_state
from taskcard.tasks.changes import Update, existing
from taskcard.tasks.model import TaskList
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.turns.messages import MessageToAgent
from taskcard.views import parsing, receipts
from taskcard.views.actions import FORMS, Action, Origin, Verb
from taskcard.views.components import Screen, Toast, UiResponse
from taskcard.views.panel import Panel

FILTER_CHARACTERS = 200


async def press(context: RequestContext, action: Action) -> UiResponse:
    if requests.is_about_request(action):
        return await requests.press(context, action)
    task_list, words = await _admitted_to(context, action), context.platform.words
    if action.verb in WANTED_STATE:
        if action.place is Origin.CARD and action.task not in task_list.tasks:
            raise Declined(
                words.say("There is no task #{id} now. This card is outdated, so nothing changed.", id=action.task)
            )
        task_list = await _edited(context, task_list, lambda editor: editor.set_state(action.verb, [action.task]))
        return None if action.place is Origin.CARD else await _return_to(context, task_list, action)
    if action.verb is Verb.STOP:
        return await context.change(task_list.id, lambda editor: _stop(context, editor))
    if action.verb is Verb.CONTINUE:
        return await context.change(task_list.id, lambda editor: _continue(context, editor))
    if action.verb is Verb.CONFIRM:
        return await _delete(context, task_list, action)
    panel = await _panel(context, task_list, action.key)
    match action.verb:
        case Verb.MANAGE:
            return await screens.open_panel(context, task_list)
        case Verb.SHOW:
            return await screens.list_screen(context, panel, action.page)
        case Verb.HOLDS:
            return panel.holds_screen(action.page)
        case Verb.TASK:
            return panel.task_screen(existing(task_list, action.task), action.page)
        case Verb.DELETE:
            return await screens.ask_to_delete(context, panel, [existing(task_list, action.task)])
        case Verb.PRUNE | Verb.CLEAR:
            return await screens.ask_to_clear(context, panel, only_completed=action.verb is Verb.PRUNE)
        case Verb.SUBAGENTS:
            return await screens.subagents_screen(context, panel, action.page)
        case Verb.SUBAGENT if task_list.subagent:
            return panel.subagent_screen(action.page)
        case verb if verb in FORMS:
            if verb not in (Verb.ADD, Verb.FILTER):
                existing(task_list, action.task)
            return panel.form(action)
    raise context.outdated()


async def submit(context: RequestContext, action: Action, text: str) -> UiResponse:
    if requests.is_about_request(action):
        return await requests.submit(context, action, text)
    task_list = await _admitted_to(context, action)
    match action.verb:
        case Verb.ADD:
            checklist = adding.read(text, context.platform.words)
            receipt, task_list = await context.change(
                task_list.id, lambda editor: (adding.add(editor, checklist, context.platform.words), editor.task_list)
            )
            # Unfiltered, or the new tasks might not show.
            panel = screens.new_panel(context, task_list, receipt.text)
            return await screens.list_screen(context, panel, panel.page_of(receipt.task))
        case Verb.FILTER:
            query = " ".join(text.split())
            if len(query) > FILTER_CHARACTERS:
                raise Refusal("The filter is too long.", Reason.TOO_LONG, limit=FILTER_CHARACTERS, length=len(query))
            key = await context.remember(task_list.scope, query=query) if query else ""
            return await screens.list_screen(
                context, await screens.filtered(screens.new_panel(context, task_list), query, key)
            )
        case Verb.RENAME:
            task_list = await _edited(
                context, task_list, lambda editor: editor.update(Update(action.task, subject=text))
            )
        case Verb.OWNER:
            task_list = await _edited(context, task_list, lambda editor: editor.update(Update(action.task, owner=text)))
        case Verb.BLOCKERS:
            ids = parsing.read_ids(text)
            task_list = await _edited(
                context, task_list, lambda e: e.set_blockers(action.task, ids.within(e.task_list))
            )
        case _:
            raise context.outdated()
    return await _return_to(context, task_list, action)


async def _edited(context: RequestContext, task_list: TaskList, edit: Callable[[Editor], object]) -> TaskList:
    return await context.change(task_list.id, lambda editor: (edit(editor), editor.task_list)[1])


async def _admitted_to(context: RequestContext, action: Action) -> TaskList:
    """The list that the button names, if the sender may use this button on it."""
    lists, sender = context.platform.lists, context.sender
    task_list = await lists.read(action.list_id)
    if task_list is None or task_list.scope.platform != context.platform.name:
        raise context.outdated()
    # Sharing reaches only the card's own buttons, pressed in the card's own conversation.
    on_card = action.place is Origin.CARD and sender.conversation == task_list.scope.conversation
    if on_card and action.verb in WANTED_STATE:
        authorize(task_list, sender.person, Right.STEER)
    else:
        authorize(task_list, sender.person, Right.READ if action.verb is Verb.SUBAGENT else Right.MANAGE)
    root = await lists.read(task_list.root_id) if task_list.root_id else task_list
    context.admit(root.groups if root else ())
    return task_list


async def _panel(context: RequestContext, task_list: TaskList, query_key: str) -> Panel:
    """A filter that has expired is simply off."""
    panel = screens.new_panel(context, task_list)
    if query_key and (state := await context.recall(query_key, "query")):
        return await screens.filtered(panel, state.payload["query"], query_key)
    return panel


async def _return_to(context: RequestContext, task_list: TaskList, action: Action) -> Screen:
    panel = await _panel(context, task_list, action.key)
    if action.place is Origin.HOLDS:
        return panel.holds_screen(action.page)
    if action.place is Origin.TASK and action.task in task_list.tasks:
        return panel.task_screen(task_list.tasks[action.task])
    return await screens.list_screen(context, panel, action.page)


async def _delete(context: RequestContext, task_list: TaskList, action: Action) -> Screen:
    state = await context.recall(action.key, "ids")
    if state is None or state.payload["list"] != task_list.id:
        raise context.expired()
    ids, only_completed = state.payload["ids"], state.payload["only_completed"]
    count, task_list = await context.change(
        task_list.id, lambda editor: (editor.delete(ids, only_completed=only_completed), editor.task_list)
    )
    panel = await _panel(context, task_list, state.payload["query_key"])
    note = panel.words.plural("Deleted {n} task.", "Deleted {n} tasks.", count)
    return await screens.list_screen(context, replace(panel, note=note), panel.page_of(ids[0]))


def _stop(context: RequestContext, editor: Editor) -> Toast | None:
    if not editor.stop():
        raise Declined(receipts.nothing_to_stop(context.platform.words))
    # A card shows that the agent is stopping.
    return None if editor.task_list.has_open_work else Toast(receipts.stopped(editor.task_list, context.platform.words))


def _continue(context: RequestContext, editor: Editor) -> Toast | None:
    platform, task_list, now = context.platform, editor.task_list, editor.change.now
    if task_list.in_turn(now):
        return Toast(platform.words.say("The agent is working."))
    if task_list.turn.is_pending:
        return None
    if platform.turns is None or not turn_state.can_continue(task_list, now):
        raise Declined(platform.words.say("There is nothing that the agent could continue from here."))
    editor.require(Right.MANAGE)
    platform.turns.submit(editor.change, MessageToAgent(None, context.admit(task_list.groups)))
    return None
