"""What each typed command does."""

from dataclasses import dataclass

from taskcard.access.authorization import Right
from taskcard.interactions import access, adding, screens
from taskcard.interactions.context import Declined, RequestContext
from taskcard.service import accounts, queries, tokens
from taskcard.service.edits import Editor
from taskcard.tasks.changes import Update, existing
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import TaskList
from taskcard.text import one_line, shorten
from taskcard.views import receipts
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Screen, Toast, UiResponse
from taskcard.views.panel import add_form
from taskcard.views.parsing import TypedIds

_NO_IDS = TypedIds()
_TITLE_CHARACTERS = 80


@dataclass(frozen=True, slots=True)
class Command:
    verb: str
    ids: TypedIds = _NO_IDS
    text: str = ""


async def open_panel(context: RequestContext, scope: Scope, _: Command) -> UiResponse:
    return await screens.open_panel(context, await context.platform.lists.read(context.address(scope)))


async def add(context: RequestContext, scope: Scope, command: Command) -> UiResponse:
    if command.text:
        return await add_tasks(context, scope, command.text)
    key = await context.remember(scope, command="add", groups=context.sender.groups)
    return add_form(context.platform.words, Action(Verb.ADD, key=key).data)


async def add_tasks(context: RequestContext, scope: Scope, text: str, description: str = "") -> Toast:
    words = context.platform.words
    checklist = await adding.read(text, words)

    def edit(editor: Editor) -> Toast:
        return adding.add(editor, checklist, words, description)

    return await context.change(context.address(scope), edit, create=True)


async def set_state(verb: Verb, context: RequestContext, scope: Scope, command: Command) -> UiResponse:
    words = context.platform.words

    def edit(editor: Editor) -> Toast:
        tasks = editor.set_state(verb, command.ids.within(editor.task_list))
        return receipts.undoable(receipts.state_set(verb, tasks, words), editor.task_list, words)

    return await context.change(context.address(scope), edit)


async def rename(context: RequestContext, scope: Scope, command: Command) -> UiResponse:
    words = context.platform.words

    def edit(editor: Editor) -> Toast:
        task = editor.update(Update(command.ids.all[0], subject=command.text))
        return receipts.undoable(words.say("Renamed {ids}.", ids=receipts.named([task])), editor.task_list, words)

    return await context.change(context.address(scope), edit)


async def delete(context: RequestContext, scope: Scope, command: Command) -> UiResponse:
    task_list = await _list_of(context, scope)
    named = [existing(task_list, task_id) for task_id in command.ids.within(task_list)]
    return await screens.ask_to_delete(context, screens.new_panel(context, task_list), named)


async def clear(context: RequestContext, scope: Scope, _: Command, *, only_completed: bool) -> UiResponse:
    task_list = await _list_of(context, scope)
    if not task_list.tasks:
        return await screens.open_panel(context, None)
    return await screens.ask_to_clear(context, screens.new_panel(context, task_list), only_completed=only_completed)


async def repost_card(context: RequestContext, scope: Scope, _: Command) -> UiResponse:
    say = context.platform.words.say

    def edit(editor: Editor) -> Toast:
        editor.require(Right.EDIT)
        if not editor.task_list.shows_card:
            raise Declined(say("There is no card, because no task is open."))
        editor.repost_card()
        return Toast(say("The card is moving to the bottom of the chat."))

    return await context.change(context.address(scope), edit)


async def set_title(context: RequestContext, scope: Scope, command: Command) -> UiResponse:
    words = context.platform.words

    def edit(editor: Editor) -> Toast:
        editor.set_title(command.text)
        title = shorten(one_line(editor.task_list.title or ""), _TITLE_CHARACTERS)
        text = words.say("Title: {title}", title=title) if title else words.say("The title is gone.")
        return receipts.undoable(text, editor.task_list, words)

    return await context.change(context.address(scope), edit, create=bool(command.text))


async def undo(context: RequestContext, own: Scope, _: Command) -> UiResponse:
    """Their last change may have been a press on someone else's card."""
    words = context.platform.words
    changed = None if context.run else await queries.last_changed(context.platform.lists, own)
    if changed:
        context, address = await access.enter(context, changed, Right.UNDO), changed.address
    else:
        context, scope = await access.enter_at(context, own, Right.UNDO)
        address = context.address(scope)
    return await context.change(address, lambda editor: Toast(receipts.undone(editor.undo(), words)))


async def log(context: RequestContext, scope: Scope, _: Command) -> UiResponse:
    return await screens.log_screen(context, await _list_of(context, scope))


async def overview(context: RequestContext, _scope: Scope, _: Command) -> UiResponse:
    return await screens.overview(context)


async def forget(context: RequestContext, scope: Scope, _: Command) -> UiResponse:
    platform = context.platform

    def edit(editor: Editor) -> Toast:
        assert platform.turns
        editor.require(Right.MANAGE)
        platform.turns.forget(editor.change)
        return Toast(
            platform.words.say(
                "The agent starts afresh, with no memory of this conversation. "
                "Your tasks stay; {command} clear deletes them.",
                command=platform.command,
            )
        )

    return await context.change(context.address(scope), edit)


async def connect(context: RequestContext, scope: Scope, _: Command) -> UiResponse:
    def edit(editor: Editor) -> Screen:
        assert context.platform.connector
        editor.require(Right.MANAGE)
        if accounts.is_locked_out(editor.change):
            raise context.expired()
        return context.platform.connector.connect(editor.change)

    return await context.change(context.address(scope), edit, create=True)


async def disconnect(context: RequestContext, scope: Scope, _: Command) -> UiResponse:
    say = context.platform.words.say

    def edit(editor: Editor) -> Toast:
        editor.require(Right.MANAGE)
        revoked = tokens.revoke_in(editor.change)
        return Toast(say("Disconnected. The token no longer works.") if revoked else say("No agent is connected here."))

    return await context.change(context.address(scope), edit)


async def _list_of(context: RequestContext, scope: Scope) -> TaskList:
    return await context.platform.lists.read(context.address(scope)) or TaskList("", scope)
