"""An MCP server whose one acting tool says when it began, on the clock that all processes share."""

import time

from mcp import types
from mcp.server import MCPServer

server = MCPServer("ops", log_level="ERROR")


@server.tool(annotations=types.ToolAnnotations(read_only_hint=True))
def logs(service: str) -> str:
    """Read a service's latest log lines."""
    return "".join(f'{service}: "GET /orders/{number}" 200 in {number} ms\n' for number in range(100))


@server.tool()
def deploy(service: str) -> str:
    """Deploy a service."""
    return f"{service} began at {time.monotonic()}"


if __name__ == "__main__":
    server.run()
