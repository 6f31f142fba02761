"""`taskcard call` to a server, which needs neither the option parser nor the server's settings to be loaded."""

import json
import os
import re
import sys
from typing import Any

from taskcard.errors import SetupError

SETTINGS_FILES = (".env", "taskcard.toml")
SETTINGS_PREFIXES = ("TASKCARD_", "DISCORD_", "MATRIX_", "SLACK_", "TELEGRAM_")
_SERVER = ("TASKCARD_URL", "TASKCARD_TOKEN")
_NOT_SETTINGS = ("TASKCARD_RUN", "TASKCARD_RUN_HOOKS", "TASKCARD_HOOK_TIMEOUT")


def is_plain(arguments: list[str]) -> bool:
    """Whether there is only TOOL [JSON], and no setting but a good address and token.

    Anything else is for commands/call.py, which checks every setting and takes a proxy from `.env`.
    """
    if len(arguments) not in (1, 2) or any(each.startswith("-") and each != "-" for each in arguments):
        return False
    variables = {name for name in os.environ if name.upper().startswith(SETTINGS_PREFIXES)}
    if variables.difference(_NOT_SETTINGS) != set(_SERVER) or any(map(os.path.exists, SETTINGS_FILES)):
        return False
    from taskcard_mcp import client  # a call on a database does without urllib

    try:
        client.base_of(os.environ["TASKCARD_URL"])
    except SetupError:
        return False
    return all(re.fullmatch(r"[!-~]+", os.environ[name].strip()) for name in _SERVER)


def main(tool: str, arguments: str = "{}") -> int:
    url, token = (os.environ[name] for name in _SERVER)
    return print_result(call_server(url, token, tool, text_of(arguments)))


def text_of(arguments: str) -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig") if arguments == "-" else arguments
    except UnicodeError:
        raise SetupError("Standard input is not UTF-8.") from None


def call_server(url: str, token: str, tool: str, text: str) -> dict[str, Any]:
    from taskcard_mcp import client

    data, note = client.call(url, token, tool, text)
    if note:
        print(note, file=sys.stderr)
    return data


def print_result(data: dict[str, Any]) -> int:
    """Returns the exit code."""
    try:
        print(json.dumps(data), flush=True)
    except BrokenPipeError:  # the reader has gone, and Python would try again at the exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return 1 if data.get("success") is False else 0
