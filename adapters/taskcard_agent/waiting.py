"""A hosted run that waits for people leaves its process, and goes on later from what is stored here.

pydantic-ai defers the calls that wait. When the run goes on it begins each of them again, and the guard decides from
the stored request whether it runs.
"""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from pydantic import BaseModel
from pydantic_ai import AgentRunResult, ApprovalRequired, DeferredToolRequests, ToolDefinition, ToolFailed
from pydantic_ai.messages import ModelResponse, ToolCallPart

from taskcard.access.permissions import Approval
from taskcard.briefing import outcomes
from taskcard.service.tool_gate import ToolCall
from taskcard.tasks.requests import MOST_OPEN, Request
from taskcard.text import literal_json
from taskcard.tools.schemas import TOOLS
from taskcard.turns.agent import Turn
from taskcard_agent import prompts
from taskcard_agent.capability import OneTurn
from taskcard_agent.guard import Guard, is_read_only
from taskcard_agent.toolset import object_in


class Paused(BaseModel):
    """One run, with its sub-agents' beneath it. It is stored, so its fields only ever grow."""

    history: str = ""
    mark: int | None = None
    meets_hold: bool = False
    deferred: list[str] = []  # the ids of the calls that wait, in the model's order
    requests: dict[str, str] = {}  # for those that asked a person, the request's id
    subagents: dict[str, "Paused"] = {}  # and for those that delegated, that run
    # Of a sub-agent:
    name: str = ""
    delegated_for: int | None = None


@dataclass(kw_only=True)
class HostedGuard(Guard):
    turn: Turn
    wanted: list[Request]  # of all the turn's runs, to be put to people when the turn is suspended
    resumed: Paused = field(default_factory=Paused)  # until the model is asked again
    waiting: Paused = field(default_factory=Paused)
    was_ever_refused: bool = False
    # Of the latest message's calls so far:
    _was_refused: bool = False  # one that acts was not run
    _checked: set[str] = field(default_factory=set)  # their ids
    _defers_rest: bool = False  # a change to the list waits

    async def after_response(self, response: ModelResponse) -> None:
        self.resumed, self._was_refused, self._checked = Paused(), False, set()
        await super().after_response(response)

    async def before_call(self, call: ToolCallPart, tool: ToolDefinition) -> None:
        self._checked.add(call.tool_call_id)
        if tool.name in TOOLS:
            self._keep_order(call, tool)
        elif tool.name == prompts.DELEGATE.name:
            if self._defers_rest:
                raise ApprovalRequired
            if call.tool_call_id not in self.resumed.subagents:  # whose own calls are checked as they go on
                if self._was_refused:
                    raise ToolFailed(outcomes.AFTER_DENIAL)
                await self.check(ToolCall(tool.name, ""))
        elif tool.name != prompts.ASK_USER.name:
            await self._before_outside_call(call, tool)

    def note_refusal(self) -> None:
        """What follows in the same message was decided without knowing of it."""
        self._was_refused = self.was_ever_refused = True

    def wait_for(self, call_id: str, request: Request) -> Exception:
        """Returns what the call is to raise."""
        if len(self.wanted) >= MOST_OPEN:
            self.note_refusal()
            return ToolFailed(outcomes.TOO_MANY)
        self.wanted.append(request)
        self.waiting.requests[call_id] = request.id
        return ApprovalRequired()

    def _keep_order(self, call: ToolCallPart, tool: ToolDefinition) -> None:
        """A change to the list, such as completing the task, may take an earlier call of its message for done."""
        if TOOLS[tool.name].read_only:
            return
        # A call that waited never comes here if its tool has gone meanwhile, with its server or the user's right to it.
        if not self._checked.issuperset(takewhile(call.tool_call_id.__ne__, self.resumed.deferred)):
            self.note_refusal()
        if self._was_refused:
            raise ToolFailed(outcomes.AFTER_DENIAL)
        if self.waiting.requests or self.waiting.subagents:
            self._defers_rest = True
            raise ApprovalRequired

    async def _before_outside_call(self, call: ToolCallPart, tool: ToolDefinition) -> None:
        rights = await self.turn.current_rights()
        approval = rights.approval(tool.name, read_only=is_read_only(tool))
        request_id = self.resumed.requests.get(call.tool_call_id)
        if approval is Approval.NONE and request_id is None:  # an answer stands, even if the tool no longer asks
            return
        if self._defers_rest:  # it comes after a change to the list that has not happened yet
            raise ApprovalRequired
        if self._was_refused and request_id is None:
            raise ToolFailed(outcomes.AFTER_DENIAL)
        approvers = rights.approvers_on(self.gate.session.address.scope.platform)
        arguments = literal_json(object_in(call.args or {}))
        try:
            request = await self.check(ToolCall(tool.name, arguments, approval, approvers), request_id)
        except ToolFailed:
            self.note_refusal()
            raise
        if request:
            raise self.wait_for(call.tool_call_id, request)


@dataclass
class HostedTurn(OneTurn):
    """A run that waits is still in the middle of its turn."""

    goes_on: bool = False

    async def begin(self) -> None:
        if not self.goes_on:
            await super().begin()

    async def end(self, result: AgentRunResult[Any] | None) -> None:
        if result is None or not isinstance(result.output, DeferredToolRequests):
            await super().end(result)
