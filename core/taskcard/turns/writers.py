"""Whose rights a turn runs with, and whose daily turns it uses."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from taskcard.access.allow import Admission
from taskcard.access.permissions import Permissions, Rights
from taskcard.service.lists import Change
from taskcard.store import chats
from taskcard.store.inbox import InboxMessage
from taskcard.tasks import people
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import TaskList


def scope_of(task_list: TaskList, teammate: str | None) -> Scope:
    return replace(task_list.scope, user=teammate) if teammate else task_list.scope


def turn_rights(permissions: Permissions, task_list: TaskList) -> Rights:
    """The user's, narrowed by those of every teammate whom the agent may be acting for."""

    def rights(user: str | None, admission: str | None) -> Rights:
        return permissions.for_user(scope_of(task_list, user), Admission(admission or Admission.BROAD))

    members = {user: people.find(task_list, user) for user in task_list.heard_from}
    teammates = tuple(rights(user, member.admission if member else None) for user, member in members.items())
    return replace(rights(None, task_list.turn.admission), teammates=teammates)


def start_afresh(task_list: TaskList, messages: Sequence[InboxMessage]) -> None:
    """Only the user's own word ends a teammate's say. A turn that goes on by itself still does what they asked."""
    if any(each.teammate is None and each.text is not None for each in messages):
        still = {each.teammate for each in messages} | {n.record.user for n in task_list.notices if n.record}
        task_list.heard_from = tuple(user for user in task_list.heard_from if user in still)


def charge(permissions: Permissions, change: Change, writers: Iterable[tuple[str | None, str]]) -> int | None:
    """Count a turn for each writer, given with their admission. Returns a cap if none of them had a turn left."""
    caps: list[int | None] = []
    for teammate, admission in dict(writers).items():
        scope = scope_of(change.task_list, teammate)
        cap = permissions.for_user(scope, Admission(admission)).daily_turns
        caps.append(None if cap is None or chats.spend_turn(change.connection, scope, cap, change.now) else cap)
    return None if None in caps or not caps else caps[-1]
