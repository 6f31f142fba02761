"""Opening, answering and waiting for requests."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from taskcard.access.authorization import may_answer
from taskcard.errors import ListGone, StoreUnavailable, TaskcardError
from taskcard.service.lists import Change, ListService
from taskcard.store import requests as stored
from taskcard.tasks import people, turn_state
from taskcard.tasks.identity import Address, Person
from taskcard.tasks.model import Status, TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tasks.requests import LIFETIME_SECONDS, MOST_OPEN, Decision, OpenRequest, Request, Result, grant_of

# A process that waits for an answer says so this often. Once it has missed a few times, nobody can approve in vain.
RENEW_SECONDS = 20.0
ALIVE_SECONDS = 3 * RENEW_SECONDS
LOOK_SECONDS = 1.0


def open_request(change: Change, request: Request, *, seconds: float = LIFETIME_SECONDS, in_process: bool) -> Request:
    """`in_process` says that a running program waits for the answer, rather than a stored turn."""
    task_list, now = change.task_list, change.now
    close_expired(change)
    if len(task_list.requests) >= MOST_OPEN:
        raise Refusal(f"At most {MOST_OPEN} requests can wait at once. Ask again when those are answered.")
    task, deadline = task_list.running_task(), now + min(seconds, LIFETIME_SECONDS)
    request = replace(
        request,
        list_id=task_list.id,
        task_id=task.id if task else None,
        task_subject=task.subject if task else "",
        may_grant=request.may_grant and task is not None,
        created_at=now,
        deadline=deadline,
        expires_at=min(deadline, now + ALIVE_SECONDS) if in_process else deadline,
    )
    stored.add(change.connection, request, in_chat=not task_list.scope.is_local)
    for_others = not may_answer(task_list, request, Person(task_list.user_name))
    opened = OpenRequest(request.id, request.tool, request.task_id, request.expires_at, for_others)
    task_list.requests = (*task_list.requests, opened)
    task_list.records.append(Record.by(None, Kind.ASKED, now, tool=request.tool, task=request.task_id))
    return request


def close_expired(change: Change) -> None:
    task_list, now = change.task_list, change.now
    for each in task_list.requests:
        if each.expires_at <= now:
            request = stored.get(change.connection, each.id)
            task_list.close_requests([each], (request and request.decision_at(now)) or Decision(Result.WITHDRAWN))
    turn_state.go_on_if_answered(task_list, now)


def withdraw_unused_approvals(change: Change) -> None:
    """The turn that asked is over, so a message that says "approved" would be taken for "done"."""
    for request_id in stored.unused_approvals(change.connection, change.task_list.id):
        change.task_list.decisions[request_id] = Decision(Result.WITHDRAWN)


def answerable(task_list: TaskList, request: Request | None, person: Person, now: float) -> Request:
    """The request, if it is open and this person's to answer."""
    if request is None or request.list_id != task_list.id:
        raise Refusal("There is no such request.", Reason.REQUEST_CLOSED, decision=Decision(Result.WITHDRAWN))
    if not may_answer(task_list, request, person):
        raise Refusal("That is for someone else to answer.", Reason.NOT_YOURS_TO_ANSWER)
    if decision := request.decision_at(now):
        raise Refusal("That request is closed.", Reason.REQUEST_CLOSED, decision=decision)
    return request


def answer(change: Change, request_id: str, person: Person, result: Result, text: str = "") -> Request:
    """The first answer wins. Returns the request with its decision."""
    task_list, now = change.task_list, change.now
    request = answerable(task_list, stored.get(change.connection, request_id), person, now)
    if (result is Result.ANSWERED) != (request.tool is None) or (result is Result.GRANTED and not request.may_grant):
        raise Refusal("That is no answer to this request.")
    closing = [each for each in task_list.requests if each.id == request.id]
    task = task_list.tasks.get(request.task_id or 0)
    if result is Result.GRANTED and request.tool and task and task.status is Status.IN_PROGRESS:
        task_list.put(task._replace(granted=(*task.granted, grant_of(request.tool, request.approvers))))
        closing = [
            each for each in task_list.open_requests(now) if (each.tool, each.task_id) == (request.tool, task.id)
        ]
    elif result is Result.GRANTED:
        result = Result.APPROVED
    decision = Decision(result, person.at(task_list.scope).user, person.name, text)
    task_list.close_requests(closing, decision)
    people.hear(task_list, person.user if result is Result.ANSWERED else None)
    turn_state.go_on_if_answered(task_list, now)
    return replace(request, decision=decision)


async def get(lists: ListService, request_id: str) -> Request | None:
    return await lists.database.read(lambda connection: stored.get(connection, request_id))


async def wait(lists: ListService, address: Address, request: Request) -> Decision:
    """For a request that was opened `in_process`."""

    def renew(change: Change) -> None:
        task_list, until = change.task_list, min(request.deadline, change.now + ALIVE_SECONDS)
        close_expired(change)
        if any(each.id == request.id for each in task_list.requests):
            stored.renew(change.connection, request.id, until)
            task_list.requests = tuple(
                r._replace(expires_at=until) if r.id == request.id else r for r in task_list.requests
            )
        turn_state.heard(task_list, change.now)

    renewed_at = request.created_at
    try:
        with lists.watch(address.scope) as watch:
            while True:
                with suppress(StoreUnavailable):
                    if abs((now := lists.now()) - renewed_at) >= RENEW_SECONDS or now >= request.deadline:
                        await lists.change(request.list_id, renew)
                        renewed_at = now
                    current = await get(lists, request.id)
                    if current is None or current.decision:
                        return (current and current.decision) or Decision(Result.WITHDRAWN)
                await watch.wait(min(LOOK_SECONDS, max(request.deadline - lists.now(), 0.01)))
    except ListGone:
        return Decision(Result.WITHDRAWN)


async def withdraw(lists: ListService, address: Address, request_ids: Collection[str]) -> None:
    """Nobody waits for these any longer. If that cannot be stored, they lapse by themselves."""

    def edit(change: Change) -> None:
        mine = [each for each in change.task_list.open_requests(change.now) if each.id in request_ids]
        change.task_list.close_requests(mine, Decision(Result.WITHDRAWN))
        close_expired(change)

    with suppress(TaskcardError):
        await lists.change(address, edit)
