"""Whether a call of a tool that is not ours may run now. It is asked in a transaction, just before the call begins."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from taskcard.access.permissions import Approval
from taskcard.briefing import notices, outcomes
from taskcard.errors import StoreUnavailable
from taskcard.service import requests
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import Change
from taskcard.store import inbox
from taskcard.store import requests as stored
from taskcard.tasks import interventions
from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.tasks.requests import ARGUMENTS_CHARACTERS, Decision, Request, RequestKind, Result, grant_of
from taskcard.tools import calls
from taskcard.tools.arguments import read_request

UNHEARD = -1  # the mark of a model request that is already behind what people have said


class ToolCall(NamedTuple):
    tool: str
    arguments: str  # as people are shown them
    approval: Approval = Approval.NONE
    approvers: tuple[str, ...] | None = None


@dataclass(frozen=True, slots=True)
class ToolGate:
    """For one run of an agent or sub-agent. It looks at the conversation's own list, which people steer."""

    session: AgentSession
    delegated_for: int | None = None  # the task of that list for which a sub-agent works

    async def before_request(self, last_mark: int | None) -> tuple[int, str | None]:
        """The mark for the calls of the next model request, and for a sub-agent what people have said since."""
        root = self.session.root

        def read(connection: Connection) -> tuple[int, str | None]:
            task_list = root.lists.load(connection, root.address) or TaskList("", root.address.scope)
            mark, is_unread = (
                task_list.interventions,
                task_list.driver.is_hosted and task_list.turn.queued_at is not None,
            )
            if root is self.session:
                return UNHEARD if is_unread and root.holder else mark, None
            if mark == last_mark:
                return mark, None
            unread = inbox.messages(connection, task_list.id) if root.holder else []
            return mark, notices.for_subagent(task_list, [(each.teammate, each.text) for each in unread if each.text])

        return await root.read(read)

    async def running_task(self) -> int | None:
        root = self.session.root
        task_list = await root.read(lambda connection: root.lists.load(connection, root.address))
        task = task_list.running_task() if task_list else None
        return task.id if task else None

    async def would_meet_hold(self, task_calls: Sequence[tuple[str, object]]) -> bool:
        """Whether one of a message's task calls will be refused for a hold, wherever in the message it stands."""
        session = self.session

        def rehearse(connection: Connection) -> bool:
            task_list = session.lists.load(connection, session.address) or TaskList("", session.address.scope)
            for tool, arguments in task_calls:
                trial = copy(task_list)
                trial.tasks = task_list.tasks.copy()
                try:
                    calls.run(trial, read_request(tool, arguments, by_person=False), None, session.lists.now())
                    task_list = trial
                except Refusal as refusal:
                    if refusal.reason is Reason.HELD:
                        return True
            return False

        return bool(task_calls) and await session.read(rehearse)

    async def check(self, call: ToolCall, mark: int, request_id: str | None = None) -> Request | None:
        """None if the call may run, or else the request to put to a person first. Raises Refusal if it must not run.

        `request_id` names the request that was put for it. An approval is used up here.
        """

        def edit(change: Change) -> Request | None:
            task_list = change.task_list
            request = stored.get(change.connection, request_id) if request_id else None
            decision = request and request.decision_at(change.now)
            if decision and decision.result in (Result.DENIED, Result.EXPIRED):
                raise Refusal(outcomes.not_approved(decision))
            if task_list.interventions != mark:
                raise Refusal(outcomes.OVERTAKEN)
            if self.delegated_for is not None and interventions.was_taken_away(task_list, self.delegated_for):
                raise Refusal(outcomes.TAKEN_AWAY)
            if request_id is None:
                return _request_for(task_list, call, mark) or _log_call(change, call)
            if not (request and decision and decision.result.approves and (request.tool, request.text) == call[:2]):
                raise Refusal(outcomes.not_approved(Decision(Result.WITHDRAWN)))
            if request.approvers != call.approvers:  # the table changed while it waited
                raise Refusal(outcomes.OTHER_APPROVERS)
            if request.used:
                raise Refusal(outcomes.USED)
            stored.use(change.connection, request.id)
            return _log_call(change, call)

        return await self.session.root.change(edit)

    async def ask(self, wanted: Sequence[Request], seconds: float) -> list[Decision]:
        """Put requests to people together, and wait here for their answers."""
        root = self.session.root

        def put(change: Change) -> list[Request]:
            if any(each.tool and each.mark != change.task_list.interventions for each in wanted):
                raise Refusal(outcomes.OVERTAKEN)
            return [requests.open_request(change, each, seconds=seconds, in_process=True) for each in wanted]

        storing = asyncio.create_task(root.change(put, create=True))
        try:
            opened = await asyncio.shield(storing)
            return await asyncio.gather(*(requests.wait(root.lists, root.address, each) for each in opened))
        except asyncio.CancelledError:  # perhaps with the requests stored and no wait begun
            # On PostgreSQL the withdrawal runs on another thread, and must not overtake what it withdraws.
            await asyncio.gather(storing, return_exceptions=True)
            await requests.withdraw(root.lists, root.address, {each.id for each in wanted})
            raise

    async def until_taken_away(self, task_id: int) -> None:
        root = self.session.root
        with root.lists.watch(root.address.scope) as watch:
            while True:
                with suppress(StoreUnavailable):
                    task_list = await root.lists.read(root.address)
                    if task_list is None or interventions.was_taken_away(task_list, task_id):
                        return
                await watch.wait(requests.LOOK_SECONDS)


def _log_call(change: Change, call: ToolCall) -> Request | None:
    """The name alone, since arguments may be private."""
    if call.approval is not Approval.NONE:
        task = change.task_list.running_task()
        change.task_list.records.append(Record.by(None, Kind.CALLED, change.now, tool=call.tool, task=task and task.id))
    return None


def _request_for(task_list: TaskList, call: ToolCall, mark: int) -> Request | None:
    running = task_list.running_task()
    is_granted = running is not None and grant_of(call.tool, call.approvers) in running.granted
    # With nothing in progress beside a hold, the call may well be the held work itself.
    is_auto = call.approval is Approval.AUTO and (
        running is not None or not any(t.is_off_limits for t in task_list.tasks.values())
    )
    if call.approval is Approval.NONE or is_auto or (is_granted and call.approval is not Approval.ALWAYS):
        return None
    if len(call.arguments) > ARGUMENTS_CHARACTERS:
        raise Refusal(outcomes.TOO_LONG)
    may_grant = call.approval is not Approval.ALWAYS
    return Request(
        RequestKind.APPROVAL, call.arguments, call.tool, may_grant=may_grant, approvers=call.approvers, mark=mark
    )
