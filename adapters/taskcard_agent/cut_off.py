"""A message that the model could not finish."""

import re
from dataclasses import dataclass, field
from typing import Any

from pydantic_ai import RunContext, ToolDefinition, ToolFailed
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import OutputTokenLimitExceeded
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestContext

MOST_IN_A_ROW = 3
NOT_RUN = "Nothing was run: your message was cut off at the length limit. Send fewer or shorter calls at a time."
_FENCE = re.compile(r"^( *)(`{3,}|~{3,})([^`\n]*)$", re.MULTILINE)


def is_cut_off(response: ModelResponse) -> bool:
    return response.finish_reason in ("length", "content_filter")


def with_note(markdown: str, note: str) -> str:
    """After the end of a code block that was left open."""
    indent = fence = ""
    for match in _FENCE.finditer(markdown):
        if not fence:
            indent, fence = match[1], match[2]
        elif match[2].startswith(fence) and not match[3].strip():
            fence = ""
    return markdown.rstrip() + (f"\n{indent}{fence}" if fence else "") + f"\n\n*{note}*"


@dataclass
class CutOffCalls(AbstractCapability[Any]):
    """No call of such a message runs, even if it parses. It goes before the guard, so that nobody is asked either."""

    _in_a_row: int = field(default=0, init=False)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if self._in_a_row == MOST_IN_A_ROW:
            raise OutputTokenLimitExceeded("The model's calls keep being cut off.")
        return request_context

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        self._in_a_row = self._in_a_row + 1 if is_cut_off(response) else 0
        return response

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        if self._in_a_row:
            raise ToolFailed(NOT_RUN)
        return args
