"""An MCP server on stdio with 137 tools, one of whose schemas no provider takes."""

import asyncio
import json

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

FIND = {
    "type": "object",
    "anyOf": [{"properties": {"$filter": {"type": "string"}}}, {"properties": {"ids": {"type": "array"}}}],
}


async def list_tools(*_):
    plain = [types.Tool(name=f"tool{number}", input_schema={"type": "object"}) for number in range(136)]
    return types.ListToolsResult(tools=[types.Tool(name="find", input_schema=FIND), *plain])


async def call_tool(_, params):
    return types.CallToolResult(content=[types.TextContent(text=json.dumps(params.arguments))])


async def main():
    server = Server("odd", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(main())
