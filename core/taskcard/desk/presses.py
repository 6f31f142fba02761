"""What each button and form of a card or panel means."""

from dataclasses import replace

from sqlalchemy import Connection

from taskcard.chat.protocol import Prompt
from taskcard.desk.steering import WANTED_STATE
from taskcard.desk.visit import Declined, Visit
from taskcard.store import conversations
from taskcard.tasks import turns
from taskcard.tasks.changes import existing
from taskcard.tasks.model import Plan, Status, Task
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tools.calls import check_access
from taskcard.views import commands
from taskcard.views.actions import FORMS, Action, Place, Verb
from taskcard.views.card import id_list
from taskcard.views.panel import Panel
from taskcard.views.parts import Answer, Screen, Toast
from taskcard.views.words import Words

FILTER_CHARACTERS = 200


async def press(visit: Visit, action: Action) -> Answer:
    plan = await _admitted_to(visit, action)
    if action.verb in WANTED_STATE:
        if action.place is Place.CARD and action.task not in plan.tasks:
            say = visit.office.words.say
            raise Declined(
                say("There is no task #{id} now. This card is outdated, so nothing changed.", id=action.task)
            )
        plan = await visit.steering(plan.id).set_state(action.verb, [action.task])
        return (
            None if action.place is Place.CARD else await _return_to(visit, await _panel(visit, plan, action), action)
        )
    panel = await _panel(visit, plan, action)
    match action.verb:
        case Verb.STOP:
            return None if await visit.steering(plan.id).stop() else nothing_to_stop(panel.words)
        case Verb.CONTINUE:
            return await _continue(visit, plan)
        case Verb.MANAGE:
            return await open_panel(visit, plan)
        case Verb.SHOW:
            return await list_screen(visit, panel, action.page)
        case Verb.TASK:
            return panel.task_screen(existing(plan, action.task), action.page)
        case Verb.DELETE:
            return await ask_to_delete(visit, panel, [existing(plan, action.task)])
        case Verb.PRUNE | Verb.CLEAR:
            return await ask_to_clear(visit, panel, only_completed=action.verb is Verb.PRUNE)
        case Verb.CONFIRM:
            return await _delete(visit, plan, action)
        case Verb.HELPERS:
            return await _helpers_screen(visit, panel, action.page)
        case Verb.HELPER if plan.subagent:
            return panel.helper_screen(action.page)
        case verb if verb in FORMS:
            if verb not in (Verb.ADD, Verb.FILTER):
                existing(plan, action.task)
            return panel.form(action)
    raise visit.outdated()


async def submit(visit: Visit, action: Action, text: str) -> Answer:
    plan = await _admitted_to(visit, action)
    panel, steering = await _panel(visit, plan, action), visit.steering(plan.id)
    match action.verb:
        case Verb.ADD:
            plan, ids = await steering.add(commands.read_subjects(text))
            # Unfiltered, or the new tasks might not show.
            panel = new_panel(visit, plan, added(ids, panel.words))
            return await list_screen(visit, panel, panel.page_of(ids[0]))
        case Verb.FILTER:
            query = " ".join(text.split())
            if len(query) > FILTER_CHARACTERS:
                raise Refusal("The filter is too long.", Reason.TOO_LONG, limit=FILTER_CHARACTERS, length=len(query))
            key = await visit.remember(plan.scope, query=query) if query else ""
            return await list_screen(visit, replace(panel, query=query, query_key=key))
        case Verb.RENAME:
            plan = await steering.update(action.task, subject=text)
        case Verb.OWNER:
            plan = await steering.update(action.task, owner=text)
        case Verb.BLOCKERS:
            named = commands.read_ids(text)
            gaps = commands.spanned(named, text).difference(plan.tasks)
            plan = await steering.set_blockers(action.task, [i for i in named if i not in gaps])
        case _:
            raise visit.outdated()
    return await _return_to(visit, replace(panel, plan=plan), action)


def new_panel(visit: Visit, plan: Plan, note: str = "") -> Panel:
    return Panel(plan, visit.office.words, visit.office.room, note=note)


async def open_panel(visit: Visit, plan: Plan | None) -> Answer:
    if plan is None or not (plan.tasks or await _helper_ids(visit, plan)):
        command = visit.office.command
        return Toast(visit.office.words.say("There are no tasks here. Add one with {command} add.", command=command))
    panel = new_panel(visit, plan)
    first_open = next((task.id for task in plan.tasks.values() if task.is_open), 0)
    return await list_screen(visit, panel, panel.page_of(first_open))


async def list_screen(visit: Visit, panel: Panel, page: int = 0) -> Screen:
    return panel.list_screen(page, has_helpers=bool(await _helper_ids(visit, panel.plan)))


async def ask_to_clear(visit: Visit, panel: Panel, *, only_completed: bool) -> Answer:
    tasks = panel.plan.with_status(Status.COMPLETED) if only_completed else list(panel.plan.tasks.values())
    return await ask_to_delete(visit, panel, tasks, only_completed=only_completed)


async def ask_to_delete(visit: Visit, panel: Panel, tasks: list[Task], *, only_completed: bool = False) -> Answer:
    if not tasks:
        return Toast(panel.words.say("There is nothing to delete."))
    named = {"list": panel.plan.id, "ids": [task.id for task in tasks], "only_completed": only_completed}
    return panel.confirmation(tasks, await visit.remember(panel.plan.scope, **named, query_key=panel.query_key))


def added(ids: list[int], words: Words) -> str:
    return words.plural("Added {n} task: {ids}.", "Added {n} tasks: {ids}.", len(ids), ids=id_list(ids))


def nothing_to_stop(words: Words) -> Toast:
    return Toast(words.say("No agent that can be stopped from here is working on this list."), refused=True)


async def _admitted_to(visit: Visit, action: Action) -> Plan:
    """The list that the button names, if the visitor may use this button on it."""
    plan = await visit.office.lists.read(action.list_id)
    if plan is None or plan.scope.platform != visit.office.platform:
        raise visit.outdated()
    visitor = visit.visitor
    # Sharing reaches only the card's own buttons, pressed in the card's own conversation.
    on_card = action.place is Place.CARD and visitor.conversation == plan.scope.conversation
    if not (plan.shared and on_card and action.verb in WANTED_STATE):
        check_access(plan, visitor.person, changing=action.verb is not Verb.HELPER)
    root = await visit.office.lists.read(plan.root_id) if plan.root_id else plan
    visit.admit(root.groups if root else ())
    return plan


async def _panel(visit: Visit, plan: Plan, action: Action) -> Panel:
    """A filter that has expired is simply off."""
    panel = new_panel(visit, plan)
    if action.key and (prompt := await visit.recall(action.key, "query")):
        return replace(panel, query=prompt.payload["query"], query_key=action.key)
    return panel


async def _return_to(visit: Visit, panel: Panel, action: Action) -> Screen:
    if action.place is Place.TASK and action.task in panel.plan.tasks:
        return panel.task_screen(panel.plan.tasks[action.task])
    return await list_screen(visit, panel, action.page)


async def _delete(visit: Visit, plan: Plan, action: Action) -> Screen:
    prompt = await visit.recall(action.key, "ids")
    if prompt is None or prompt.payload["list"] != plan.id:
        raise visit.expired()
    ids = prompt.payload["ids"]
    plan, count = await visit.steering(plan.id).delete(ids, only_completed=prompt.payload["only_completed"])
    panel = await _panel(visit, plan, replace(action, key=prompt.payload["query_key"]))
    note = panel.words.plural("Deleted {n} task.", "Deleted {n} tasks.", count)
    return await list_screen(visit, replace(panel, note=note), panel.page_of(ids[0]))


async def _continue(visit: Visit, plan: Plan) -> Answer:
    office, visitor, now = visit.office, visit.visitor, visit.office.lists.now()
    if plan.in_turn(now):
        return Toast(office.words.say("The agent is working."))
    if office.turns is None or not turns.can_continue(plan, now):
        raise Declined(office.words.say("There is nothing that the agent could continue from here."))
    groups = visitor.groups if visitor.conversation else plan.groups
    await office.turns.submit(Prompt(plan.scope, visitor.person.name, None, visit.admit(plan.groups), groups))
    return None


async def _helper_ids(visit: Visit, plan: Plan) -> list[str]:
    return await visit.office.lists.database.read(lambda c: conversations.subagents_with_tasks(c, plan.id))


async def _helpers_screen(visit: Visit, panel: Panel, page: int) -> Screen:
    lists, size = visit.office.lists, visit.office.room.items

    def screen(connection: Connection) -> Screen:
        ids = conversations.subagents_with_tasks(connection, panel.plan.id)
        shown = min(page, max(0, len(ids) - 1) // size)
        helpers = [lists.load(connection, list_id) for list_id in ids[shown * size : (shown + 1) * size]]
        return panel.helpers_screen([helper for helper in helpers if helper], shown, len(ids))

    return await lists.database.read(screen)
