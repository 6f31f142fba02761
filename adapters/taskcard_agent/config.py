"""The `[agent]` table. Every command reads it, so this module imports no model library."""

import re
from fnmatch import fnmatchcase
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from taskcard_agent.mcp_entries import in_our_keys

# Tokens are often written into these tables, so no error repeats its input.
_STRICT = ConfigDict(
    frozen=True, extra="forbid", populate_by_name=True, hide_input_in_errors=True, coerce_numbers_to_str=True
)


class McpServer(BaseModel):
    """One entry of `mcpServers`. Variables in its texts are filled in when the agent starts."""

    model_config = _STRICT

    type: Literal["stdio", "http", "sse"] | None = None
    command: str | None = None
    args: tuple[str, ...] = Field(default=(), repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = Field(default=None, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    disabled: bool = False
    env_file: str | None = Field(default=None, alias="envFile")
    include_tools: tuple[str, ...] | None = Field(default=None, alias="includeTools")
    exclude_tools: tuple[str, ...] = Field(default=(), alias="excludeTools")
    timeout: float | None = Field(default=None, gt=0)  # seconds for one call

    def offers(self, tool: str) -> bool:
        """By the server's own name for it."""
        is_included = self.include_tools is None or any(names_tool(each, tool) for each in self.include_tools)
        return is_included and not any(names_tool(each, tool) for each in self.exclude_tools)

    @model_validator(mode="before")
    @classmethod
    def _from_any_client(cls, given: object) -> object:
        return in_our_keys(given) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("an MCP server needs either a command or a url")
        if self.type is not None and (self.type == "stdio") != bool(self.command):
            raise ValueError(f"an MCP server of type {self.type} needs a {'url' if self.command else 'command'}")
        return self


class AgentConfig(BaseModel):
    model_config = _STRICT

    instructions: str = ""
    mcp_servers: dict[str, McpServer] = Field(default={}, alias="mcpServers")
    history_bytes: int = Field(default=200_000, ge=1_000)
    # These three are for one turn, together with its sub-agents.
    max_requests: int = Field(default=100, ge=1)
    max_tokens: int = Field(default=5_000_000, ge=1)
    timeout_seconds: float = Field(default=1800, gt=0)
    silence_seconds: float = Field(default=300, gt=0)
    max_tools: int = Field(default=128, ge=7)
    subagent_depth: int = Field(default=1, ge=0, le=5)
    read_threads: bool = True

    @field_validator("mcp_servers")
    @classmethod
    def _check_names(cls, servers: dict[str, McpServer]) -> dict[str, McpServer]:
        if len({tool_prefix(name).lower() for name in servers}) < len(servers):
            raise ValueError("two MCP servers' names differ only in letter case or punctuation")
        return servers


def names_tool(pattern: str, tool: str) -> bool:
    return fnmatchcase(tool.lower(), pattern.strip().lower())


def tool_prefix(server_name: str) -> str:
    """Its only underscore is the last character, so the pattern `git_*` cannot reach a server named `git_hub`."""
    return re.sub(r"[^A-Za-z0-9]", "-", server_name.strip()) + "_"
