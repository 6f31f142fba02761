"""Tools that read their own arguments, so that a malformed call is a refusal and never the end of a run."""

import json
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any

from pydantic_ai import RunContext, ToolDefinition, ToolFailed
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool


@dataclass(frozen=True, slots=True)
class PlainTool:
    """`run` gets the call's id and whatever the model sent, parsed or as text. It raises ToolFailed to refuse."""

    definition: ToolDefinition
    run: Callable[[str, object], Awaitable[object]]


def object_in(arguments: object) -> dict[str, Any]:
    try:
        parsed = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ToolFailed("Nothing was run. The input must be one JSON object that fits the tool's schema.")
    return parsed


class _Unchecked:
    def validate_python(self, input: Any, **_: Any) -> Any:
        return {"arguments": input}

    validate_json = validate_python


class PlainToolset(AbstractToolset[Any]):
    def __init__(self, name: str, tools: Iterable[PlainTool]) -> None:
        self._name = name
        self._tools = {tool.definition.name: tool for tool in tools}

    @property
    def id(self) -> str:
        return self._name

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {
            name: ToolsetTool(toolset=self, tool_def=tool.definition, max_retries=1, args_validator=_Unchecked())
            for name, tool in self._tools.items()
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> object:
        return await self._tools[name].run(ctx.tool_call_id or "", tool_args["arguments"])
