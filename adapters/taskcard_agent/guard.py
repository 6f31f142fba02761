"""Holding one run's tool calls to what people have said. The rules are the core's: see `ToolGate`."""

from dataclasses import dataclass

from pydantic_ai import ToolDefinition, ToolFailed
from pydantic_ai.messages import ModelResponse, ToolCallPart

from taskcard.briefing import outcomes
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.tasks.refusal import Refusal
from taskcard.tasks.requests import Request
from taskcard.tools.schemas import TOOLS


def is_read_only(tool: ToolDefinition) -> bool:
    """By our own mark, or by an MCP server's as pydantic-ai passes it on."""
    metadata = tool.metadata or {}
    annotations = metadata.get("annotations") or {}
    return True in (metadata.get("read_only"), annotations.get("readOnlyHint"))


@dataclass
class Guard:
    """It lets no stale decision run, and asks for no approval."""

    gate: ToolGate
    mark: int | None = None
    meets_hold: bool = False  # one of the latest message's task calls does

    async def before_request(self) -> str | None:
        """Returns what a sub-agent is to be told."""
        self.mark, news = await self.gate.before_request(self.mark)
        return news

    async def after_response(self, response: ModelResponse) -> None:
        calls = response.tool_calls
        changes = [(call.tool_name, call.args) for call in calls if call.tool_name in TOOLS]
        self.meets_hold = len(changes) < len(calls) and await self.gate.would_meet_hold(changes)

    async def before_call(self, call: ToolCallPart, tool: ToolDefinition) -> None:
        """Raises ToolFailed for a call that must not run."""
        if tool.name not in TOOLS and not is_read_only(tool):
            await self.check(ToolCall(tool.name, ""))

    async def check(self, call: ToolCall, request_id: str | None = None) -> Request | None:
        if self.meets_hold:
            raise ToolFailed(outcomes.BESIDE_HOLD)
        try:
            return await self.gate.check(call, self.mark or 0, request_id)
        except Refusal as refusal:
            raise ToolFailed(str(refusal)) from None
