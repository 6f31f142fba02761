"""What each typed command does."""

from sqlalchemy import Connection

from taskcard.desk import presses
from taskcard.desk.visit import Declined, Visit
from taskcard.store import conversations
from taskcard.tasks.changes import existing
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Plan
from taskcard.views import commands, help
from taskcard.views.actions import Action, Place, Verb
from taskcard.views.card import id_list
from taskcard.views.commands import Command
from taskcard.views.panel import add_form, lists_screen
from taskcard.views.parts import Answer, Button, Door, Toast


async def run(visit: Visit, scope: Scope, text: str, *, private: bool) -> Answer:
    """Without `private`, an answer that only the visitor may see comes as a Door."""
    office = visit.office
    command = commands.read_command(text)
    if command is None:
        raise Declined(help.misread(text, office.command, office.words))
    if command.verb in office.withheld:
        raise _not_offered(visit)
    if command.verb in ("", "delete", "clear", "prune", "connect") or command == Command("add"):
        return await _show(visit, scope, command, door_to=None if private else text)
    return Toast(await _do(visit, scope, command))


async def own_lists(visit: Visit) -> Answer:
    office = visit.office

    def load(connection: Connection) -> list[Plan]:
        ids = conversations.lists_with_tasks(connection, office.platform, visit.visitor.user, office.room.items)
        return [plan for list_id in ids if (plan := office.lists.load(connection, list_id)) and plan.tasks]

    plans = await office.lists.database.read(load)
    if len(plans) > 1:
        return lists_screen(plans, office.words, office.room)
    return await presses.open_panel(visit, plans[0] if plans else None)


async def add(visit: Visit, scope: Scope, text: str) -> str:
    _, ids = await visit.steering(Address(scope)).add(commands.read_subjects(text))
    return presses.added(ids, visit.office.words)


async def _show(visit: Visit, scope: Scope, command: Command, door_to: str | None) -> Answer:
    office, visitor = visit.office, visit.visitor
    plan = await office.lists.read(Address(scope)) or Plan("", scope)
    command = _within(plan, command)
    named = [existing(plan, task_id) for task_id in command.ids]
    if command.verb == "connect" and office.connector is None:
        raise _not_offered(visit)
    if not plan.tasks and command.verb not in ("add", "connect") and (command.verb or not plan.id):
        return await presses.open_panel(visit, None)
    if door_to is not None:
        if not command.verb and isinstance(notice := await presses.open_panel(visit, plan), Toast):
            return notice
        key = await visit.remember(scope, command=door_to, groups=visitor.groups)
        # A form has to be the first answer to a click, so its door is the form's own button.
        action = Action(Verb.ADD if command.verb == "add" else Verb.ENTER, key=key)
        return Door(
            office.words.say("This is for you alone."), Button(office.words.say("Open"), action.data, "primary")
        )
    panel = presses.new_panel(visit, plan)
    match command.verb:
        case "add":
            key = await visit.remember(scope, command="add", groups=visitor.groups)
            return add_form(office.words, Action(Verb.ADD, place=Place.CARD, key=key).data)
        case "connect" if office.connector:
            return await office.connector.connect(scope, visitor.person.name, visitor.groups)
        case "delete":
            return await presses.ask_to_delete(visit, panel, named)
        case "clear" | "prune":
            return await presses.ask_to_clear(visit, panel, only_completed=command.verb == "prune")
    return await presses.open_panel(visit, plan)


async def _do(visit: Visit, scope: Scope, command: Command) -> str:
    office, say = visit.office, visit.office.words.say
    steering = visit.steering(Address(scope))
    match command.verb:
        case "add":
            return await add(visit, scope, command.text)
        case "rename":
            await steering.update(command.ids[0], subject=command.text)
            return say("Renamed {ids}.", ids=id_list(command.ids))
        case verb if verb in commands.STATE_VERBS:
            ids = _within(await office.lists.read(Address(scope)), command).ids
            await steering.set_state(Verb(verb), ids)
            return help.receipt(verb, id_list(ids), office.words)
        case "share" if office.cards:
            await steering.share(True)
            return say(
                "Shared. Others here can now use Done, Hold and Release on your card. {command} unshare ends it.",
                command=office.command,
            )
        case "unshare" if office.cards:
            await steering.share(False)
            return say("Only you can use your card now.")
        case "stop":
            if not await steering.stop():
                raise Declined(presses.nothing_to_stop(office.words).text)
            return say("The agent is stopping…")
        case "card" if office.cards:
            plan = await office.lists.read(Address(scope))
            if plan is None or not plan.has_open_work:
                raise Declined(say("There is no card, because no task is open."))
            await office.cards.repost(plan.id)
            return say("The card is moving to the bottom of the chat.")
        case "new" if office.turns:
            await office.turns.forget(scope)
            return say(
                "The agent starts afresh, with no memory of this conversation. "
                "Your tasks stay; {command} clear deletes them.",
                command=office.command,
            )
        case "disconnect" if office.connector:
            revoked = await office.connector.disconnect(scope)
            return say("Disconnected. The token no longer works.") if revoked else say("No agent is connected here.")
        case "help":
            return help.overview(office.command, offered(visit), office.words)
    raise _not_offered(visit)


def offered(visit: Visit) -> list[str]:
    office = visit.office
    needs = {
        **dict.fromkeys(("card", "share", "unshare"), office.cards),
        **dict.fromkeys(("connect", "disconnect"), office.connector),
        "new": office.turns,
    }
    return [verb for verb in commands.VERBS if needs.get(verb, True) and verb not in office.withheld]


def _within(plan: Plan | None, command: Command) -> Command:
    """A range may span the gaps that deleted tasks left. An id that was typed by itself must exist."""
    ids = tuple(i for i in command.ids if i not in command.spanned or (plan and i in plan.tasks))
    return Command(command.verb, ids, command.text)


def _not_offered(visit: Visit) -> Declined:
    return Declined(visit.office.words.say("That command is not available here."))
