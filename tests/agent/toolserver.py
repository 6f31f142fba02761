"""A real MCP server for the agent's tests. Given a port and a key it serves HTTP, and otherwise stdio."""

import asyncio
import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from starlette.responses import Response

READ_ONLY = types.ToolAnnotations(read_only_hint=True)

server = MCPServer("files", log_level="ERROR")


@server.tool()
def write(path: str, text: str) -> str:
    """Append to a file."""
    with open(path, "a") as file:
        file.write(text)
    return "written"


@server.tool(annotations=READ_ONLY)
def read(path: str) -> str:
    """Read a file."""
    if not os.path.exists(path):
        raise ToolError("there is no such file")
    return Path(path).read_text()


@server.tool(annotations=READ_ONLY)
def variable(name: str) -> str:
    """Read a variable of the server's environment."""
    return os.environ.get(name, "not set")


@server.tool()
async def slow(path: str) -> str:
    """Notes in a file that it began, and that it was cancelled. It never finishes."""
    write(path, "began;")
    try:
        await asyncio.Future()
    finally:
        write(path, "cancelled;")


@server.tool()
def crash() -> str:
    """End the server's process."""
    os._exit(1)


def serve_http(port, key):
    streamable, legacy = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        refused = scope["type"] == "http" and (b"authorization", f"Bearer {key}".encode()) not in scope["headers"]
        inner = legacy if scope.get("path", "/mcp") != "/mcp" else streamable
        await (Response(status_code=401) if refused else inner)(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", port))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="critical", ws="none")).run([listener])


if __name__ == "__main__":
    serve_http(int(sys.argv[1]), sys.argv[2]) if sys.argv[1:] else server.run()
