"""Who may do what to a list."""

from dataclasses import replace
from enum import Flag, auto

from taskcard.tasks import requests
from taskcard.tasks.changes import Update
from taskcard.tasks.identity import Person
from taskcard.tasks.model import Status, TaskList
from taskcard.tasks.quoting import quoted
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tools.arguments import Create, Get, List, Request


class Right(Flag):
    LOOK = auto()  # the panel and the log, with nothing private
    READ = auto()  # private fields too
    TICK = auto()  # complete a task
    UNDO = auto()  # one's own last change
    STEER = auto()  # change a task's status, hold, release, retry or skip it
    SIGN_OFF = auto()  # end a task's wait for approval, in any way
    EDIT = auto()  # add, rename, take and assign
    TALK = auto()  # to the hosted agent
    STOP = auto()
    CLOSE = auto()  # the card
    MANAGE = auto()  # everything else


NOTHING = Right(0)
EVERYTHING = ~NOTHING
ASSIGNEE = Right.TICK | Right.UNDO
SHARED = ASSIGNEE | Right.STEER | Right.SIGN_OFF
TEAM = ASSIGNEE | Right.LOOK | Right.STEER | Right.EDIT | Right.TALK | Right.STOP
MODERATOR = Right.LOOK | Right.STOP | Right.CLOSE


def rights_of(task_list: TaskList, person: Person, task_id: int = 0) -> Right:
    """For someone who may use the bot and is in the conversation. `task_id` is the task that they act on."""
    if person.user in (None, task_list.scope.user):
        return EVERYTHING
    rights = TEAM if task_list.team else SHARED if task_list.shared else NOTHING
    if task := task_list.tasks.get(task_id):
        return rights | ASSIGNEE if task.assignee == person.user else rights
    return rights | Right.UNDO if any(task.assignee == person.user for task in task_list.tasks.values()) else rights


def authorize(task_list: TaskList, person: Person, right: Right, task_id: int = 0, *, moderates: bool = False) -> None:
    if right not in rights_of(task_list, person, task_id) | (MODERATOR if moderates else NOTHING):
        raise not_yours(task_list)
    if task_list.subagent and right is not Right.READ:
        raise Refusal("A sub-agent's list is read-only for people. Change its parent's list.", Reason.READ_ONLY)


def authorize_request(task_list: TaskList, person: Person, request: Request) -> None:
    if person.user == task_list.scope.user and not task_list.subagent:
        return  # they have every right, and one command may hold 2,000 requests
    task_id = request.task_id if isinstance(request, Update) else 0
    authorize(task_list, person, _right_for(task_list, request), task_id)


def not_yours(task_list: TaskList) -> Refusal:
    others = "change a task's status, and hold or release it" if task_list.shared else "only look at the card"
    others = "add, take, rename, hold and complete tasks" if task_list.team else others
    name = task_list.user_name
    return Refusal(f"This list belongs to {quoted(name)}. Other people can {others}.", Reason.NOT_YOURS, name=name)


def may_answer(task_list: TaskList, request: requests.Request, person: Person) -> bool:
    if request.tool is None and task_list.team and task_list.driver.is_hosted:
        return True  # whoever may write to the agent may answer its question
    user = (person.user or task_list.scope.user).lower()
    return user in map(str.lower, answerers(task_list, request))


def answerers(task_list: TaskList, request: requests.Request) -> tuple[str, ...]:
    return (task_list.scope.user,) if request.approvers is None else request.approvers


def _right_for(task_list: TaskList, request: Request) -> Right:
    match request:
        case Get() | List():
            return Right.READ
        case Create(batch, ""):
            return (
                Right.EDIT
                if all(new.description == new.subject and new.metadata == "{}" for new in batch)
                else Right.MANAGE
            )
        # Clearing a failure is Retry. Setting one would put a teammate's text on the card.
        case Update() if not request.failure:
            return right_to_update(task_list, request)
    return Right.MANAGE


def right_to_update(task_list: TaskList, wanted: Update) -> Right:
    task, nothing = task_list.tasks.get(wanted.task_id), Update(wanted.task_id)
    texts = replace(wanted, status=None, held=None, failure=None, skipped=None)
    if replace(texts, subject=None, owner=None, assignee=None) != nothing:
        return Right.MANAGE
    right = Right.TICK if wanted == replace(nothing, status=Status.COMPLETED) else Right.STEER
    if task and task.held_by is not None:
        right |= Right.STEER  # ticking it would end the hold
    if task and task.sign_off and (wanted.held is False or wanted.skipped or wanted.status not in (None, task.status)):
        right |= Right.SIGN_OFF
    return right if texts == nothing else right | Right.EDIT
