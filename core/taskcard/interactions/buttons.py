"""What each button and form of a card or panel means."""

from collections.abc import Callable
from dataclasses import replace

from taskcard.access.authorization import Right
from taskcard.interactions import access, adding, moderation, requests, runs, screens, teamwork
from taskcard.interactions.context import Declined, RequestContext
from taskcard.service.edits import Editor
from taskcard.tasks import turn_state, undo
from taskcard.tasks.changes import Update, existing
from taskcard.tasks.model import Task, TaskList
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.turns.messages import MessageToAgent
from taskcard.views import parsing, receipts
from taskcard.views.actions import EDITED_FIELD, FORMS, Action, Origin, Verb
from taskcard.views.components import Screen, Toast, UiResponse
from taskcard.views.panel import Panel
from taskcard.views.rights import WANTED_STATE, right_for

FILTER_CHARACTERS = 200


async def press(context: RequestContext, action: Action) -> UiResponse:
    if requests.is_about_request(action):
        return await requests.press(context, action)
    (context, task_list), words = await _admitted_to(context, action), context.platform.words
    if action.verb in (*WANTED_STATE, Verb.TAKE):
        if action.place is Origin.CARD and action.task not in task_list.tasks:
            raise Declined(
                words.say("There is no task #{id} now. This card is outdated, so nothing changed.", id=action.task)
            )
        return await _edit(
            context, action, lambda e: receipts.state_set(action.verb, e.set_state(action.verb, [action.task]), words)
        )
    if action.verb is Verb.UNDO:
        unkeyed = replace(action, key="")
        return await _edit(context, unkeyed, lambda e: receipts.undone(e.undo(action.key), words), undoable=False)
    if action.verb is Verb.CLOSE or (action.verb is Verb.STOP and action.place is not Origin.CARD):
        act = moderation.close if action.verb is Verb.CLOSE else moderation.stop
        return await _edit(context, action, lambda editor: act(context, editor).text, undoable=False)
    if action.verb is Verb.STOP:
        return await context.change(task_list.id, lambda editor: _stop(context, editor))
    if action.verb is Verb.TELL:
        return await runs.tell(context, action)
    if action.verb is Verb.TEAM:
        await context.change(task_list.id, lambda editor: teamwork.confirm(context, editor))
        return None
    if action.verb is Verb.CONTINUE:
        return await context.change(task_list.id, lambda editor: _continue(context, editor))
    if action.verb is Verb.CONFIRM:
        return await _delete(context, task_list, action)
    panel = await _filtered(context, screens.new_panel(context, task_list), action.key)
    match action.verb:
        case Verb.MANAGE:
            return await screens.open_panel(context, task_list)
        case Verb.SHOW:
            return await screens.list_screen(context, panel, action.page)
        case Verb.LOG:
            return await screens.log_screen(context, task_list, action.page)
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
    (context, task_list), words = await _admitted_to(context, action), context.platform.words

    def saved(task: Task) -> str:
        return words.say("Edited: {ids}.", ids=receipts.named([task]))

    seen = {EDITED_FIELD[action.verb]: action.page} if action.verb in EDITED_FIELD and action.page else None
    match action.verb:
        case Verb.ADD:
            checklist = await adding.read(text, words)
            key, receipt, task_list = await context.change(
                task_list.id, lambda e: (undo.key_of(e.task_list), adding.add(e, checklist, words), e.task_list)
            )
            # Unfiltered, or the new tasks might not show.
            panel = screens.new_panel(context, task_list, receipt.text, key)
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
            return await _edit(context, action, lambda e: saved(e.update(Update(action.task, subject=text), seen)))
        case Verb.OWNER:
            return await _edit(context, action, lambda e: saved(e.update(Update(action.task, owner=text), seen)))
        case Verb.BLOCKERS:
            ids = parsing.read_ids(text)
            return await _edit(
                context, action, lambda e: saved(e.set_blockers(action.task, ids.within(e.task_list), seen))
            )
    raise context.outdated()


async def _edit(
    context: RequestContext, action: Action, edit: Callable[[Editor], str], *, undoable: bool = True
) -> UiResponse:
    """`edit` returns the receipt. A public button gets it as a Toast, and a panel's on the screen that it leads to."""

    def on_card(editor: Editor) -> Toast:
        text = edit(editor)
        return receipts.undoable(text, editor.task_list, context.platform.words) if undoable else Toast(text)

    def in_panel(editor: Editor) -> Panel:
        text, task_list = edit(editor), editor.task_list
        return screens.new_panel(
            context, task_list, text, undo.key_of(task_list) if undoable and task_list.records else ""
        )

    if action.place is Origin.CARD:
        return await context.change(action.list_id, on_card)
    panel = await _filtered(context, await context.change(action.list_id, in_panel), action.key)
    if action.place is Origin.HOLDS:
        return panel.holds_screen(action.page)
    if action.place is Origin.TASK and action.task in panel.task_list.tasks:
        return panel.task_screen(panel.task_list.tasks[action.task])
    return await screens.list_screen(context, panel, action.page)


async def _admitted_to(context: RequestContext, action: Action) -> tuple[RequestContext, TaskList]:
    """The list that the button names, if the sender may use this button on it."""
    task_list = await context.platform.lists.read(action.list_id)
    if task_list is None or task_list.scope.platform != context.platform.name:
        raise context.outdated()
    return await access.enter(context, task_list, right_for(action, task_list), action.task), task_list


async def _filtered(context: RequestContext, panel: Panel, query_key: str) -> Panel:
    """A filter that has expired is simply off."""
    if query_key and (state := await context.recall(query_key, "query")):
        return await screens.filtered(panel, state.payload["query"], query_key)
    return panel


async def _delete(context: RequestContext, task_list: TaskList, action: Action) -> Screen:
    state = await context.recall(action.key, "ids")
    if state is None or state.payload["list"] != task_list.id:
        raise context.expired()
    ids, words = state.payload["ids"], context.platform.words

    def edit(editor: Editor) -> Panel:
        deleted = editor.delete(ids, only_completed=state.payload["only_completed"])
        note = words.plural("Deleted {n} task.", "Deleted {n} tasks.", len(deleted))
        key = undo.key_of(editor.task_list) if deleted and undo.can_restore(deleted) else ""
        return screens.new_panel(context, editor.task_list, f"{note} {receipts.named(deleted)}".rstrip(), key)

    panel = await _filtered(context, await context.change(task_list.id, edit), state.payload["query_key"])
    return await screens.list_screen(context, panel, panel.page_of(ids[0]))


def _stop(context: RequestContext, editor: Editor) -> Toast | None:
    receipt = moderation.stop(context, editor)
    return None if editor.task_list.shows_card else receipt  # a card shows that the agent is stopping


def _continue(context: RequestContext, editor: Editor) -> Toast | None:
    platform, task_list, now = context.platform, editor.task_list, editor.change.now
    if task_list.in_turn(now):
        return Toast(platform.words.say("The agent is working."))
    if task_list.turn.is_pending:
        return None
    if platform.turns is None or not turn_state.can_continue(task_list, now):
        raise Declined(platform.words.say("There is nothing that the agent could continue from here."))
    editor.require(Right.TALK)
    platform.turns.submit(editor.change, MessageToAgent(None, context.admit(), teammate=editor.teammate))
    return None
