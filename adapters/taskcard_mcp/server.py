"""The five tools as an MCP server, whatever the transport."""

import json
import logging
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, Protocol

from mcp import types
from mcp.server import Server, ServerRequestContext

from taskcard.briefing.instructions import INSTRUCTIONS
from taskcard.errors import StoreUnavailable, TaskcardError
from taskcard.tools.schemas import TOOLS, Tool
from taskcard_mcp.codex_scripts import Scripts
from taskcard_mcp.hook import MARKER

log = logging.getLogger(__name__)

STORE_AWAY = "The task database is not available. Try again in a moment."
# Without it, Claude Code shows the model only the tools' names until it searches for them.
_ALWAYS_LOAD = {"anthropic/alwaysLoad": True}


class Toolbox(Protocol):
    """The tools of one list, here or on a server."""

    async def tools(self) -> list[str]: ...

    async def call(self, tool: str, arguments: object, subagent: str | None) -> tuple[dict[str, Any], str | None]: ...


def task_server(toolbox_for: Callable[[ServerRequestContext[Any]], Awaitable[Toolbox]]) -> Server[Any]:
    scripts = Scripts()

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        try:
            names = await (await toolbox_for(context)).tools()
        except TaskcardError as error:
            # Agents list tools once, at their start. Each call will say what is wrong for as long as it is.
            log.warning("%s", error)
            names = list(TOOLS)
        return types.ListToolsResult(tools=[_described(tool) for tool in TOOLS.values() if tool.name in names])

    async def call_tool(context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = dict(call.arguments or {})
        # Anything but a name stays among the arguments, and is refused like any unknown field.
        subagent = arguments.pop(MARKER) if isinstance(arguments.get(MARKER), str) else None
        try:
            toolbox = await toolbox_for(context)
            data, note = await scripts.call(context, lambda: toolbox.call(call.name, arguments, subagent))
        except StoreUnavailable as error:
            log.error("%s", error)
            data, note = {"success": False, "error": STORE_AWAY}, None
        except TaskcardError as error:
            data, note = {"success": False, "error": str(error)}, None
        # No structured content: clients that find it show it to the model in place of the text, and so lose the note.
        texts = [json.dumps(data, ensure_ascii=False), *([note] if note else [])]
        return types.CallToolResult(content=[types.TextContent(text=t) for t in texts], is_error=not data["success"])

    return Server(
        "taskcard",
        version=version("taskcard"),
        instructions=INSTRUCTIONS,
        get_tool_input_schema=lambda name: TOOLS[name].schema if name in TOOLS else None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only,
        # Codex asks before each destructive call, and `codex exec` cancels it. An update only reports progress.
        destructive_hint=tool.name == "TaskDelete",
        open_world_hint=False,
    )
    return types.Tool(
        name=tool.name, description=tool.description, input_schema=tool.schema, annotations=hints, _meta=_ALWAYS_LOAD
    )
