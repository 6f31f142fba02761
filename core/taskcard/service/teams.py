"""A conversation's team list: making one, and which list a person's words reach."""

from dataclasses import replace

from taskcard.access.authorization import Right
from taskcard.service.edits import Editor
from taskcard.service.lists import Change, ListService
from taskcard.store import outbox, teams
from taskcard.store.teams import Neighbour
from taskcard.tasks import people, turn_state
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Member
from taskcard.tasks.refusal import Reason, Refusal

__all__ = [
    "Neighbour",
    "check_free",
    "disband",
    "make",
    "neighbours",
    "scope_for",
    "set_apart",
    "team_in",
    "team_reached",
    "unheard_by",
]

_NEIGHBOURS = people.MEMBERS_KEPT - 1


async def team_in(lists: ListService, scope: Scope) -> teams.Team | None:
    return None if scope.is_local else await lists.database.read(lambda connection: teams.team_in(connection, scope))


async def team_reached(lists: ListService, own: Scope) -> teams.Team | None:
    """The team list there, unless this person keeps to their own."""
    team = await team_in(lists, own)
    member = people.find(team, own.user) if team else None
    return None if member and member.apart else team


async def scope_for(lists: ListService, own: Scope) -> Scope:
    team = await team_reached(lists, own)
    return replace(own, user=team.user) if team else own


async def neighbours(lists: ListService, scope: Scope) -> list[Neighbour]:
    return await lists.database.read(lambda connection: teams.neighbours(connection, scope, lists.now(), _NEIGHBOURS))


def check_free(change: Change) -> None:
    team = teams.team_in(change.connection, change.task_list.scope)
    if team and team.list_id != change.task_list.id:
        raise Refusal("This conversation has a team list.", Reason.OTHER_TEAM_LIST, name=team.name)


def make(editor: Editor) -> bool:
    """Returns whether it was no team list before."""
    change, task_list = editor.change, editor.task_list
    editor.require(Right.MANAGE)
    if task_list.team:
        return False
    outbox.lock_platform(change.connection, task_list.scope.platform)  # or two could be confirmed at once
    check_free(change)
    editor.share(False)
    task_list.team = True
    task_list.people = tuple(member._replace(apart=False) for member in task_list.people)
    for other in teams.neighbours(change.connection, task_list.scope, change.now, _NEIGHBOURS):
        known = people.find(task_list, other.user) or Member(other.user, other.name)
        people.put(task_list, known._replace(apart=True))
    if editor.admission:  # a teammate may write before the user does
        turn_state.remember_admission(task_list, editor.admission)
    editor.log_setting("team")
    return True


def disband(change: Change) -> None:
    change.task_list.team = False


def set_apart(editor: Editor, apart: bool) -> None:
    editor.require(Right.TALK)
    if member := people.find(editor.task_list, str(editor.actor.user)):
        people.put(editor.task_list, member._replace(apart=apart))


def unheard_by(change: Change) -> Neighbour | None:
    """Another's agent that works here and does not hear this list's user, if they have yet to be told of one."""
    task_list = change.task_list
    if task_list.told_apart or task_list.team or task_list.is_direct or task_list.scope.is_local:
        return None
    others = teams.neighbours(change.connection, task_list.scope, change.now, _NEIGHBOURS)
    other = next((each for each in others if each.at_work), None)
    task_list.told_apart = other is not None
    return other
