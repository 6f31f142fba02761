"""What each typed command does."""

from sqlalchemy import Connection

from taskcard.interactions import buttons
from taskcard.interactions.context import Declined, RequestContext
from taskcard.store import conversations
from taskcard.tasks.changes import existing
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import TaskList
from taskcard.views import help, parsing
from taskcard.views.actions import Action, Origin, Verb
from taskcard.views.card import id_list
from taskcard.views.components import Button, PrivateLink, Toast, UiResponse
from taskcard.views.panel import add_form, lists_screen
from taskcard.views.parsing import Command


async def run(context: RequestContext, scope: Scope, text: str, *, private: bool) -> UiResponse:
    """Without `private`, an answer that only the visitor may see comes as a Door."""
    platform = context.platform
    command = parsing.read_command(text)
    if command is None:
        raise Declined(help.misread(text, platform.command, platform.words))
    if command.verb in platform.withheld:
        raise _not_offered(context)
    if command.verb in ("", "delete", "clear", "prune", "connect") or command == Command("add"):
        return await _show(context, scope, command, door_to=None if private else text)
    return Toast(await _do(context, scope, command))


async def own_lists(context: RequestContext) -> UiResponse:
    platform = context.platform

    def load(connection: Connection) -> list[TaskList]:
        ids = conversations.lists_with_tasks(connection, platform.name, context.sender.user, platform.room.items)
        return [
            task_list for list_id in ids if (task_list := platform.lists.load(connection, list_id)) and task_list.tasks
        ]

    task_lists = await platform.lists.database.read(load)
    if len(task_lists) > 1:
        return lists_screen(task_lists, platform.words, platform.room)
    return await buttons.open_panel(context, task_lists[0] if task_lists else None)


async def add(context: RequestContext, scope: Scope, text: str) -> str:
    _, ids = await context.editor(Address(scope)).add(parsing.read_subjects(text))
    return buttons.added(ids, context.platform.words)


async def _show(context: RequestContext, scope: Scope, command: Command, door_to: str | None) -> UiResponse:
    platform, sender = context.platform, context.sender
    task_list = await platform.lists.read(Address(scope)) or TaskList("", scope)
    command = _within(task_list, command)
    named = [existing(task_list, task_id) for task_id in command.ids]
    if command.verb == "connect" and platform.connector is None:
        raise _not_offered(context)
    if not task_list.tasks and command.verb not in ("add", "connect") and (command.verb or not task_list.id):
        return await buttons.open_panel(context, None)
    if door_to is not None:
        if not command.verb and isinstance(notice := await buttons.open_panel(context, task_list), Toast):
            return notice
        key = await context.remember(scope, command=door_to, groups=sender.groups)
        # A form has to be the first answer to a click, so its door is the form's own button.
        action = Action(Verb.ADD if command.verb == "add" else Verb.ENTER, key=key)
        return PrivateLink(
            platform.words.say("This is for you alone."), Button(platform.words.say("Open"), action.data, "primary")
        )
    panel = buttons.new_panel(context, task_list)
    match command.verb:
        case "add":
            key = await context.remember(scope, command="add", groups=sender.groups)
            return add_form(platform.words, Action(Verb.ADD, place=Origin.CARD, key=key).data)
        case "connect" if platform.connector:
            return await platform.connector.connect(scope, sender.person.name, sender.groups)
        case "delete":
            return await buttons.ask_to_delete(context, panel, named)
        case "clear" | "prune":
            return await buttons.ask_to_clear(context, panel, only_completed=command.verb == "prune")
    return await buttons.open_panel(context, task_list)


async def _do(context: RequestContext, scope: Scope, command: Command) -> str:
    platform, say = context.platform, context.platform.words.say
    editor = context.editor(Address(scope))
    match command.verb:
        case "add":
            return await add(context, scope, command.text)
        case "rename":
            await editor.update(command.ids[0], subject=command.text)
            return say("Renamed {ids}.", ids=id_list(command.ids))
        case verb if verb in parsing.STATE_VERBS:
            ids = _within(await platform.lists.read(Address(scope)), command).ids
            await editor.set_state(Verb(verb), ids)
            return help.receipt(verb, id_list(ids), platform.words)
        case "share" if platform.cards:
            await editor.share(True)
            return say(
                "Shared. Others here can now use Done, Hold and Release on your card. {command} unshare ends it.",
                command=platform.command,
            )
        case "unshare" if platform.cards:
            await editor.share(False)
            return say("Only you can use your card now.")
        case "stop":
            if not await editor.stop():
                raise Declined(buttons.nothing_to_stop(platform.words).text)
            return say("The agent is stopping…")
        case "card" if platform.cards:
            task_list = await platform.lists.read(Address(scope))
            if task_list is None or not task_list.has_open_work:
                raise Declined(say("There is no card, because no task is open."))
            await platform.cards.repost(task_list.id)
            return say("The card is moving to the bottom of the chat.")
        case "new" if platform.turns:
            await platform.turns.forget(scope)
            return say(
                "The agent starts afresh, with no memory of this conversation. "
                "Your tasks stay; {command} clear deletes them.",
                command=platform.command,
            )
        case "disconnect" if platform.connector:
            revoked = await platform.connector.disconnect(scope)
            return say("Disconnected. The token no longer works.") if revoked else say("No agent is connected here.")
        case "help":
            return help.overview(platform.command, offered(context), platform.words)
    raise _not_offered(context)


def offered(context: RequestContext) -> list[str]:
    platform = context.platform
    needs = {
        **dict.fromkeys(("card", "share", "unshare"), platform.cards),
        **dict.fromkeys(("connect", "disconnect"), platform.connector),
        "new": platform.turns,
    }
    return [verb for verb in parsing.VERBS if needs.get(verb, True) and verb not in platform.withheld]


def _within(task_list: TaskList | None, command: Command) -> Command:
    """A range may span the gaps that deleted tasks left. An id that was typed by itself must exist."""
    ids = tuple(i for i in command.ids if i not in command.spanned or (task_list and i in task_list.tasks))
    return Command(command.verb, ids, command.text)


def _not_offered(context: RequestContext) -> Declined:
    return Declined(context.platform.words.say("That command is not available here."))
