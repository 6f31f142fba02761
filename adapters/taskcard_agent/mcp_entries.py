"""An entry of `mcpServers` as other clients write it, in our own keys."""

import re
from typing import Any

# By the key in lower case and without punctuation.
_SPELLINGS = {
    "type": ("type", "transport", "transporttype"),
    "url": ("url", "serverurl", "httpurl"),
    "env": ("env", "environment"),
    "envFile": ("envfile",),
    "headers": ("headers", "httpheaders"),
    "includeTools": ("includetools", "enabledtools", "allowedtools", "tools"),
    "excludeTools": ("excludetools", "disabledtools"),
}
_KEYS = {spelling: key for key, spellings in _SPELLINGS.items() for spelling in spellings}
_TYPES = {"local": "stdio", "streamablehttp": "http", "remote": None}
# Labels, and leave to run unasked, which only [permissions] gives. Neither restricts anything.
_IGNORED = {
    *("name", "description", "icon", "iconpath", "version", "gallery", "source", "dev", "comment", "schema"),
    *("watchpaths", "autoapprove", "alwaysallow", "trust"),
}
_SIGN_IN = "taskcard does not sign in to servers; put a token in headers"
_SANDBOX = "taskcard has no sandbox; let command start one, such as a container"
_UNSUPPORTED = {
    **dict.fromkeys(("oauth", "auth", "authprovidertype", "headershelper"), _SIGN_IN),
    **dict.fromkeys(("sandbox", "sandboxenabled"), _SANDBOX),
}
_LEAST_MILLISECONDS = 1000


def in_our_keys(given: dict[str, Any]) -> dict[str, Any]:
    """A key that is not known stays, and is refused: it may be meant to restrict something."""
    entry: dict[str, Any] = {}

    def put(key: str, value: object) -> None:
        if entry.setdefault(key, value) != value:
            raise ValueError(f"an MCP server gives {key} twice, with different values")

    for key, value in given.items():
        plain = _plain(key)
        if value is None or plain in _IGNORED:
            continue
        if plain in _UNSUPPORTED:
            if value is not False:
                raise ValueError(f"{key} is not supported: {_UNSUPPORTED[plain]}")
        elif plain == "enabled":
            if not isinstance(value, bool):
                raise ValueError("enabled must be true or false")
            put("disabled", not value)
        elif _KEYS.get(plain) == "type":
            put("type", _TYPES.get(_plain(value), _plain(value)))
        else:
            put(_KEYS.get(plain, key), value)
    if isinstance(command := entry.get("command"), list) and command and isinstance(entry.get("args", []), list):
        entry["command"], entry["args"] = command[0], [*command[1:], *entry.get("args", [])]
    if isinstance(env := entry.get("env"), dict):
        entry["env"] = {
            name: str(each).lower() if isinstance(each, bool) else each
            for name, each in env.items()
            if each is not None
        }
    # Cline counts in seconds, and Gemini and opencode in milliseconds.
    is_cline = not given.keys().isdisjoint(("autoApprove", "alwaysAllow"))
    if isinstance(timeout := entry.get("timeout"), int | float) and timeout >= _LEAST_MILLISECONDS and not is_cline:
        entry["timeout"] = timeout / 1000
    return entry


def _plain(word: object) -> str:
    return re.sub(r"[^a-z]", "", str(word).lower())
