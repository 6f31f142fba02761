"""What holds for all the runs of one turn together: its user's rights, and its number of requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic_ai import RunContext, ToolDefinition, ToolFailed
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import UsageLimitExceeded
from pydantic_ai.messages import ToolCallPart
from pydantic_ai.models import ModelRequestContext

from taskcard.tools.schemas import TOOLS
from taskcard.turns.agent import Turn
from taskcard_agent import prompts


@dataclass
class TurnLimits(AbstractCapability[Any]):
    turn: Turn
    requests_left: int
    all_tools: Sequence[str]  # the bot's

    def get_instructions(self) -> str | None:
        denied = [name for name in TOOLS if not self.turn.rights.allows(name)]
        lines = [prompts.TOOLS_DENIED.format(", ".join(denied))] if denied else []
        lines += [] if all(map(self.turn.rights.allows, self.all_tools)) else [prompts.FEWER_TOOLS]
        return " ".join(lines) or None

    async def prepare_tools(self, ctx: RunContext[Any], tool_defs: list[ToolDefinition]) -> list[ToolDefinition]:
        rights = await self.turn.current_rights()
        return [tool for tool in tool_defs if tool.name == prompts.ASK_USER.name or rights.allows(tool.name)]

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        # The library counts a request once it is answered, so sub-agents side by side would pass its limit.
        if not self.requests_left:
            raise UsageLimitExceeded("The turn has no request left.")
        self.requests_left -= 1
        return request_context

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        rights = await self.turn.current_rights()
        if call.tool_name != prompts.ASK_USER.name and (denied := rights.denied_tool(call.tool_name, call.args)):
            raise ToolFailed(f"Nothing changed. This user may not use {denied}.")
        return args
