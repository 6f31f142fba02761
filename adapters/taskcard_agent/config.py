"""The `[agent]` table. Every command reads it, so this module imports no model library."""

import re
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

# Tokens are often written into these tables, so no error repeats its input.
_STRICT = ConfigDict(
    frozen=True, extra="forbid", populate_by_name=True, hide_input_in_errors=True, coerce_numbers_to_str=True
)


class McpServer(BaseModel):
    """One entry of `mcpServers`. `${VAR}` in its texts is filled in when the agent starts."""

    model_config = _STRICT

    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None
    command: str | None = None
    args: tuple[str, ...] = Field(default=(), repr=False)
    env: dict[str, str] = Field(default={}, repr=False)
    cwd: str | None = None
    url: str | None = Field(default=None, repr=False)
    headers: dict[str, str] = Field(default={}, repr=False)
    disabled: bool = False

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
    subagent_depth: int = Field(default=1, ge=0, le=5)
    read_threads: bool = True

    @field_validator("mcp_servers")
    @classmethod
    def _check_names(cls, servers: dict[str, McpServer]) -> dict[str, McpServer]:
        if len({tool_prefix(name).lower() for name in servers}) < len(servers):
            raise ValueError("two MCP servers' names differ only in letter case or punctuation")
        return servers


def tool_prefix(server_name: str) -> str:
    """Its only underscore is the last character, so the pattern `git_*` cannot reach a server named `git_hub`."""
    return re.sub(r"[^A-Za-z0-9]", "-", server_name.strip()) + "_"
