"""The people around a list: who they are, whom its agent has heard, and whose tasks are ready."""

from typing import Protocol

from taskcard.tasks import graph
from taskcard.tasks.model import Member, Task, TaskList
from taskcard.text import folded

MEMBERS_KEPT = 50
# Where a platform cannot say where a click came from, someone who was in the conversation this recently still is.
PRESENT_SECONDS = 3600.0
SEEN_RESOLUTION_SECONDS = 300.0
_CALLS_KEPT = 2_000


class HasPeople(Protocol):
    @property
    def people(self) -> tuple[Member, ...]: ...


def find(task_list: HasPeople, user: str) -> Member | None:
    return next((member for member in task_list.people if member.user == user), None)


def name_of(task_list: TaskList, user: str | None) -> str:
    if user is None or user == task_list.scope.user:
        return task_list.user_name
    member = find(task_list, user)
    return member.name if member else user


def named(task_list: TaskList, name: str) -> Member | None:
    """The one person here whom this names. Anyone can take another's name, so a name that two have names nobody."""
    wanted = folded(name.strip().removeprefix("@"))
    found = [m for m in task_list.people if m.seen_at and wanted in (folded(m.name), folded(m.handle or m.name))]
    return found[0] if len(found) == 1 else None


def put(task_list: TaskList, member: Member) -> None:
    """Past the limit, whoever was seen longest ago is forgotten. Those who keep apart go last."""
    if member in task_list.people:
        return
    others = [each for each in task_list.people if each.user != member.user]
    others.sort(key=lambda each: (each.apart, each.seen_at))
    task_list.people = (*others[1 - MEMBERS_KEPT :], member)


def is_in(task_list: TaskList, conversation: str | None) -> bool:
    """Whether someone who acts there can see the list's conversation, which may be a thread of it."""
    own = task_list.scope.conversation
    return conversation is not None and (own == conversation or own.startswith(conversation + "/"))


def hear(task_list: TaskList, user: str | None) -> None:
    """This person's words are on their way to the agent."""
    if user is not None and user != task_list.scope.user and user not in task_list.heard_from:
        task_list.heard_from = (*task_list.heard_from, user)


def is_ready_for_assignee(task_list: TaskList, task: Task) -> bool:
    return task.is_assigned and not task.is_held and not graph.open_blockers(task_list, task)


def ready_for(task_list: TaskList, user: str) -> list[Task]:
    return [t for t in task_list.tasks.values() if t.assignee == user and is_ready_for_assignee(task_list, t)]


def call_assignees(task_list: TaskList, actor: str | None) -> None:
    """One mention for each task and person, and none for whoever has just made their own task ready."""
    tasks = task_list.tasks
    ready = [(t.id, t.assignee) for t in tasks.values() if t.assignee and is_ready_for_assignee(task_list, t)]
    if ready or task_list.called:
        known = set(task_list.called)
        new = [each for each in ready if each not in known]
        kept = (each for each in task_list.called if each[0] in tasks and tasks[each[0]].is_open)
        task_list.called = (*kept, *new)[-_CALLS_KEPT:]
        task_list.to_call = tuple({*task_list.to_call, *(user for _, user in new if user != actor)})
