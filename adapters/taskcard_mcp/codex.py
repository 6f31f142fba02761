"""The command line that gives Codex a run's tools, instructions and hooks. No configuration is written."""

import hashlib
import json
import os
import re
import shlex
import sys
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from taskcard_mcp.client import base_of

# These start no session here.
_SUBCOMMANDS = (
    *("agents", "app-server", "archive", "completion", "debug", "delete", "doctor", "exec-server", "features", "help"),
    *("login", "logout", "mcp", "plugin", "queue", "remote-control", "sandbox", "unarchive", "update"),
)
_HOOKS: dict[str, dict[str, Any]] = {
    "SessionStart": {"timeout": 15},
    "UserPromptSubmit": {"timeout": 15},
    "PreToolUse": {"timeout": 15},
    "PostToolUse": {"timeout": 15},
    "Stop": {"timeout": 15},
    "SubagentStart": {"timeout": 15},
    "SubagentStop": {"timeout": 15},
    # Codex cuts a longer time to this, and would then not find the hook's hash.
    "Interrupt": {"timeout": 3},
    "SessionEnd": {"timeout": 3},
}
_PERMISSION_HOOK = {
    "timeout": 25 * 3600,  # longer than a request lives
    "statusMessage": "Waiting for approval in the chat. To answer here, press Esc and tell Codex to try again",
}
# Where Codex says that a hook from the command line is defined.
_HOOK_SOURCE = "/<session-flags>/config.toml"


def prepare(command: list[str], url: str, *, approvals: bool) -> list[str]:
    """Start the result with TASKCARD_URL and TASKCARD_TOKEN set."""
    program, *arguments = command
    if arguments and arguments[0] in _SUBCOMMANDS:
        return command
    settings = {
        **_server(url),
        # By default the first request goes without the tools of a server that took over a second to answer.
        "mcp_optional_startup_grace_ms": 10_000,
        **_hooks(approvals),
        "features.hooks": True,
        # What the model types into a terminal that it has opened passes no hook, and so would run after Stop.
        "features.unified_exec_tty": False,
        "tools.update_plan.enabled": False,
    }
    options = [word for key, value in settings.items() for word in ("-c", f"{key}={_toml(value)}")]
    # The daemon keeps the environment of its first start, and so another run's token.
    return [program, *([] if "--no-daemon" in arguments else ["--no-daemon"]), *options, *arguments]


def _server(url: str) -> dict[str, Any]:
    server = {
        "url": f"{base_of(url)}/mcp",
        "bearer_token_env_var": "TASKCARD_TOKEN",
        "enabled": True,
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
    }
    # Codex merges entries of one name, so the user's own could bring another transport or another token.
    own = _configured_server()
    if own.keys() & {"command", "http_headers", "env_http_headers"}:
        transport = {"command": "taskcard"} if "command" in own else {"url": server["url"]}
        return {"mcp_servers.taskcard": {**transport, "enabled": False}, "mcp_servers.taskcard_run": server}
    return {"mcp_servers.taskcard": server}


def _configured_server() -> dict[str, Any]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    entry: dict[str, Any] = {}
    for folder in (home, *(each / ".codex" for each in (Path.cwd(), *Path.cwd().parents))):
        with suppress(OSError, ValueError, KeyError, TypeError):  # Codex itself says what is wrong with its files
            entry |= tomllib.loads((folder / "config.toml").read_text("utf-8"))["mcp_servers"]["taskcard"]
    return entry


def _hooks(approvals: bool) -> dict[str, Any]:
    """Each is trusted by its hash. --dangerously-bypass-hook-trust would let a project's hooks run too."""
    # -P keeps a project's own modules from being imported in place of ours.
    command = shlex.join([sys.executable, "-P", "-m", "taskcard_mcp.codex_hook"])
    settings: dict[str, Any] = {"hooks.state": {}}
    for event, options in (_HOOKS | ({"PermissionRequest": _PERMISSION_HOOK} if approvals else {})).items():
        group = {"hooks": [{"type": "command", "command": command, "async": False, **options}]}
        name = re.sub(r"\B([A-Z])", r"_\1", event).lower()
        identity = json.dumps({"event_name": name, **group}, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        trust = {"enabled": True, "trusted_hash": f"sha256:{hashlib.sha256(identity.encode()).hexdigest()}"}
        settings["hooks.state"][f"{_HOOK_SOURCE}:{name}:0:0"] = trust
        settings[f"hooks.{event}"] = [group]
    return settings


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
