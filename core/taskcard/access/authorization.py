"""Who may do what to a list."""

from dataclasses import replace
from enum import Enum, auto

from taskcard.tasks import requests
from taskcard.tasks.changes import Update
from taskcard.tasks.identity import Person
from taskcard.tasks.model import TaskList
from taskcard.tasks.quoting import quoted
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tools.arguments import Get, List, Request


class Right(Enum):
    READ = auto()  # private fields too
    STEER = auto()  # change a task's status, hold, release, retry or skip it
    MANAGE = auto()  # everything else


def authorize(task_list: TaskList, person: Person, right: Right) -> None:
    if person.user not in (None, task_list.scope.user) and not (task_list.shared and right is Right.STEER):
        others = "change a task's status, and hold or release it" if task_list.shared else "only look at the card"
        raise Refusal(
            f"This list belongs to {quoted(task_list.user_name)}. Other people can {others}.", Reason.NOT_YOURS
        )
    if task_list.subagent and right is not Right.READ:
        raise Refusal("A sub-agent's list is read-only for people. Change its parent's list.", Reason.READ_ONLY)


def may_answer(task_list: TaskList, request: requests.Request, person: Person) -> bool:
    user = (person.user or task_list.scope.user).lower()
    return user in map(str.lower, answerers(task_list, request))


def answerers(task_list: TaskList, request: requests.Request) -> tuple[str, ...]:
    return (task_list.scope.user,) if request.approvers is None else request.approvers


def right_for(request: Request) -> Right:
    if isinstance(request, Get | List):
        return Right.READ
    # Clearing a failure is Retry. Setting one would put a teammate's text on the card.
    if isinstance(request, Update) and not request.failure:
        state = replace(request, status=None, held=None, failure=None, skipped=None)
        return Right.STEER if state == Update(request.task_id) else Right.MANAGE
    return Right.MANAGE
