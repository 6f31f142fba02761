"""Reaching an MCP server, and saying why that failed without giving away its secrets."""

import asyncio
import os
import shlex
import shutil
import threading
from collections import deque
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import TextIO

import httpx2
from dotenv import dotenv_values
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from taskcard.errors import SetupError
from taskcard.text import one_line
from taskcard_agent.config import McpServer
from taskcard_agent.mcp_variables import filled

HTTP_CONNECT_SECONDS = 30.0
_LINE_CHARACTERS = 2_000
_SHORTEST_SECRET = 8
_LAST_WORDS_SECONDS = 2.0


class McpTransport:
    """One attempt at one server."""

    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._secrets = {*server.env.values(), *server.args}
        self._last_line: deque[str] = deque(maxlen=1)  # of the program's standard error
        self._status: int | None = None  # of the last HTTP response

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Client]:
        server, fill = self._server, self._filled
        headers = {name: fill(value) for name, value in server.headers.items()}
        async with AsyncExitStack() as stack:
            if server.command:
                transport = stdio_client(
                    self._program(server.command), await stack.enter_async_context(self._error_output())
                )
            elif server.type == "sse":
                transport = sse_client(fill(server.url or ""), headers)
            else:
                # A tool may be silent for long, and the turn has a time limit of its own.
                timeout = httpx2.Timeout(HTTP_CONNECT_SECONDS, read=None)
                http = httpx2.AsyncClient(headers=headers, timeout=timeout, event_hooks={"response": [self._saw]})
                transport = streamable_http_client(
                    fill(server.url or ""), http_client=await stack.enter_async_context(http)
                )
            yield await stack.enter_async_context(Client(transport, cache=None))

    @property
    def may_be_sse(self) -> bool:
        """Whether it refused as a server on the older transport does. Many clients write no type for one."""
        return self._server.type is None and self._status in (400, 404, 405)

    def why_not(self, error: BaseException) -> str:
        """Why the server did not come up. A library's own text is left out, since it may hold the URL."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, SetupError):
            return str(error)
        if isinstance(error, TimeoutError):
            return "it does not answer"
        if not self._server.command:
            refused = self._status is not None and self._status >= 400
            return (
                f"it answers with HTTP {self._status}"
                if refused
                else f"its url is out of reach ({type(error).__name__})"
            )
        if isinstance(error, OSError):
            return f"its command cannot be started ({error.strerror})"
        said = "".join(self._last_line)
        for secret in sorted(self._secrets, key=len, reverse=True):
            said = said.replace(secret, "***") if len(secret) >= _SHORTEST_SECRET else said
        return f"its program ended with: {one_line(said)}" if said else "its program ended, or does not speak MCP"

    def _filled(self, text: str) -> str:
        return filled(text, self._secrets)

    def _program(self, command: str) -> StdioServerParameters:
        server, fill = self._server, self._filled
        words = [fill(command), *(filled(each, self._secrets, may_be_script=" " in each) for each in server.args)]
        if " " in command and not server.args and not shutil.which(words[0]):  # a whole command line
            words = list(map(fill, shlex.split(command, posix=os.name == "posix")))
            self._secrets.update(words[1:])
        env = self._env_file() | {name: fill(value) for name, value in server.env.items()}
        return StdioServerParameters(command=words[0], args=words[1:], env=env, cwd=server.cwd and fill(server.cwd))

    def _env_file(self) -> dict[str, str]:
        if not self._server.env_file:
            return {}
        if not os.path.isfile(path := self._filled(self._server.env_file)):
            raise SetupError("its envFile does not exist")
        values = {name: value or "" for name, value in dotenv_values(path, encoding="utf-8-sig").items()}
        self._secrets.update(values.values())
        return values

    async def _saw(self, response: httpx2.Response) -> None:
        self._status = response.status_code

    @asynccontextmanager
    async def _error_output(self) -> AsyncIterator[TextIO]:
        """Ours will not do: the program's chatter would spoil the log, or the terminal chat's screen."""
        reading, writing = os.pipe()

        def drain() -> None:
            with open(reading, errors="replace") as lines:
                self._last_line.extend(filter(str.strip, iter(partial(lines.readline, _LINE_CHARACTERS), "")))

        draining = threading.Thread(target=drain, name="taskcard-mcp-stderr", daemon=True)
        draining.start()
        try:
            with os.fdopen(writing, "w") as output:
                yield output
        except Exception:
            await asyncio.to_thread(draining.join, _LAST_WORDS_SECONDS)
            raise
