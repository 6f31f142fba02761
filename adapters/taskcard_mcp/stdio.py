"""`taskcard mcp`: the MCP server on standard input and output."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from mcp.server.stdio import stdio_server

from taskcard_mcp import client
from taskcard_mcp.server import Toolbox, task_server

# An agent waits for the list of tools before it starts.
_LISTING_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class RemoteToolbox:
    """A list on a server, for a machine that has no database."""

    url: str
    token: str = field(repr=False)

    async def tools(self) -> list[str]:
        answer = await asyncio.to_thread(
            client.post, self.url, self.token, "tools", "", _LISTING_SECONDS, expecting="tools"
        )
        return list(answer["tools"])

    async def call(self, tool: str, arguments: object, subagent: str | None) -> tuple[dict[str, Any], str | None]:
        text = json.dumps(arguments, ensure_ascii=False)
        return await asyncio.to_thread(client.call, self.url, self.token, tool, text, subagent=subagent)


async def serve(toolbox: Callable[[], Awaitable[Toolbox]]) -> None:
    """Until standard input ends. `toolbox` is asked on every request."""
    server = task_server(lambda _: toolbox())
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
