"""The operator's MCP servers: each is kept connected in the background, and its failure is nobody else's."""

import asyncio
import hashlib
import json
import logging
from functools import partial

from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from pydantic_ai import ToolDefinition, ToolFailed

from taskcard_agent.config import McpServer, names_tool, tool_prefix
from taskcard_agent.mcp_transport import McpTransport
from taskcard_agent.sanitize import NAME_CHARACTERS, sendable_name
from taskcard_agent.tool_schemas import sendable_schema
from taskcard_agent.toolset import PlainTool, object_in

log = logging.getLogger(__name__)

CONNECT_SECONDS = 60.0
LIST_SECONDS = 5.0
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 60.0
_PAGES = 100


class ToolServer:
    def __init__(self, name: str, config: McpServer) -> None:
        self.name, self.prefix = name, tool_prefix(name)
        self.problem: str | None = None
        self._config = config
        self._client: Client | None = None
        self._listed: list[types.Tool] = []
        self._settled = asyncio.Event()  # clear while a server that is not known to be down connects
        self._broken = asyncio.Event()

    async def keep(self) -> None:
        """Until cancelled. The SDK wants one task to open and close a connection, so no turn can own it."""
        pause = FIRST_RETRY_SECONDS
        while True:
            transport = McpTransport(self._config)
            problem = await self._problem_with(transport)
            if problem and transport.may_be_sse:
                older = McpTransport(self._config.model_copy(update={"type": "sse"}))
                problem = await self._problem_with(older) and problem
            if problem:
                self._report(problem)
            if self._client is None:
                await asyncio.sleep(pause)
                pause = min(pause * 2, LAST_RETRY_SECONDS)
            else:
                log.warning("The MCP server %s was lost. Connecting again.", self.name)
                self._client, pause = None, FIRST_RETRY_SECONDS
                self._settled.clear()
                await asyncio.sleep(0.1)

    async def refresh(self) -> None:
        """Before a turn: learn of new tools, and replace a connection that died while idle."""
        await self._settled.wait()
        if client := self._client:
            try:
                async with asyncio.timeout(LIST_SECONDS):
                    self._listed = await _tools_of(client)
            except TimeoutError:
                pass  # it may be busy with someone else's call
            except Exception:
                self._give_up(client)
                await self._settled.wait()

    def tools(self, *, read_only: bool = False) -> list[PlainTool]:
        """By name, so that the prompt stays the same however the server orders them."""
        tools: dict[str, PlainTool] = {}
        for tool in sorted(self._listed, key=lambda tool: tool.name):
            if not self._config.offers(tool.name):
                continue
            schema, real_names = sendable_schema(tool.input_schema)
            name = self.prefix + sendable_name(tool.name)
            if len(name) > NAME_CHARACTERS or name in tools:
                digest = hashlib.sha256((self.prefix + tool.name).encode()).hexdigest()[:8]
                name = f"{name[: NAME_CHARACTERS - 9]}-{digest}"
            definition = ToolDefinition(
                name=name,
                description=tool.description,
                parameters_json_schema=schema,
                strict=False,
                metadata={"read_only": bool(tool.annotations and tool.annotations.read_only_hint)},
            )
            tools[name] = PlainTool(definition, partial(self._call, tool.name, real_names))
        return [tool for tool in tools.values() if not read_only or (tool.definition.metadata or {})["read_only"]]

    def unknown_tools(self) -> list[str]:
        """Those that the entry names and the server lacks. A misspelt one would exclude nothing."""
        named = [*(self._config.include_tools or ()), *self._config.exclude_tools]
        return [each for each in named if not any(names_tool(each, tool.name) for tool in self._listed)]

    async def _problem_with(self, transport: McpTransport) -> str | None:
        """Holds the connection while it lasts. None if it came up."""
        try:
            await self._hold(transport)
        except Exception as error:
            if self._client is None:
                return transport.why_not(error)
        return None

    async def _hold(self, transport: McpTransport) -> None:
        async with asyncio.timeout(CONNECT_SECONDS) as limit, transport.connected() as client:
            self._listed = await _tools_of(client)
            limit.reschedule(None)
            log.info("The MCP server %s is up, with %d tools.", self.name, len(self._listed))
            if unknown := self.unknown_tools():
                log.warning("The MCP server %s has no tool %s, which its entry names.", self.name, ", ".join(unknown))
            self._client, self.problem = client, None
            self._broken.clear()
            self._settled.set()
            await self._broken.wait()

    def _report(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("The MCP server %s is down: %s. The agent goes on without it.", self.name, problem)
        self.problem, self._listed = problem, []
        self._settled.set()

    def _give_up(self, client: Client) -> None:
        if client is self._client:
            self._settled.clear()
            self._broken.set()

    async def _call(self, tool: str, real_names: dict[str, str], _call_id: str, arguments: object) -> str:
        given = {real_names.get(name, name): value for name, value in object_in(arguments).items()}
        await self._settled.wait()
        if (client := self._client) is None:
            raise ToolFailed(f"Nothing was run: the tool server {self.name} is down.")
        try:
            async with asyncio.timeout(self._config.timeout):
                result = await client.call_tool(tool, given)
        except TimeoutError:
            raise ToolFailed(f"The tool server {self.name} took too long. The call may have taken effect.") from None
        except (ConnectionClosedError, SessionNotFoundError):
            self._give_up(client)
            raise ToolFailed(
                f"The tool server {self.name} was lost, so this call may or may not have taken effect."
            ) from None
        except MCPError as error:
            raise ToolFailed(f"The tool server {self.name} refused the call: {error}") from None
        except Exception as error:
            log.warning("A call to the MCP server %s failed with %s.", self.name, type(error).__name__)
            raise ToolFailed(
                f"The tool server {self.name} gave no usable answer. The call may have taken effect."
            ) from None
        if result.is_error:
            raise ToolFailed(_text_of(result))
        return _text_of(result)


async def _tools_of(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


def _text_of(result: types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(map(_text_in, result.content)) or "(no output)"


def _text_in(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return str(block.uri)
        case _:
            return f"({block.type} left out: only text is passed on)"
