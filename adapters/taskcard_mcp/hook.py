"""`taskcard hook`: Claude Code's side of the hooks. It runs around every tool call, so it imports little.

The server's answer is only ever a text or a wish to halt. What Claude Code is told is built here, so that no server
can grant a permission or rewrite a tool's input.
"""

import hashlib
import json
import os
import re
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import Any

from taskcard.errors import TaskcardError
from taskcard_mcp import client

# The argument by which a sub-agent's call finds its own list.
MARKER = "_subagent"
WAIT_SECONDS = 2.0
# A server that was silent would cost each tool call the whole wait, so these events leave it alone for a while.
REST_SECONDS = 30.0
_FREQUENT = ("PreToolUse", "PostToolBatch")
_OUR_TOOL = re.compile(r"mcp__.*(?i:taskcard).*__Task(Create|List|Get|Update|Delete)")
# The events that we listen to, some only when one field has one value.
SEEN_EVENTS: dict[str, tuple[str, object] | None] = {
    "UserPromptSubmit": None,
    "PreToolUse": None,
    "PostToolBatch": None,
    "Stop": None,
    "SessionStart": ("source", "compact"),
    "PostToolUseFailure": ("is_interrupt", True),
    "Notification": ("notification_type", "idle_prompt"),
    "StopFailure": None,
    "SessionEnd": None,
}
_STOPPED = "Stopped from the task card."


def settings() -> dict[str, Any]:
    """The part of Claude Code's settings that runs this hook."""
    handlers = [{"type": "command", "command": "taskcard hook", "timeout": 10}]
    hooks = {}
    for event, only in SEEN_EVENTS.items():
        matcher = {"matcher": only[1]} if only and isinstance(only[1], str) else {}
        hooks[event] = [{**matcher, "hooks": handlers}]
    return {"hooks": hooks}


def main() -> None:
    """Never fails: to Claude Code, exit status 2 would mean "block"."""
    try:
        payload = json.loads(sys.stdin.buffer.read())
        event = payload["hook_event_name"]
        only = SEEN_EVENTS.get(event)
    except (ValueError, TypeError, KeyError, RecursionError):
        _complain("Standard input is not the JSON of a Claude Code hook event.")
        return
    if event not in SEEN_EVENTS or (only and payload.get(only[0]) != only[1]):
        return
    subagent = _subagent(payload)
    answer = _ask({"event": event, "session_id": str(payload.get("session_id") or "")[:200], "subagent": subagent})
    if output := _output(payload, subagent, answer):
        print(json.dumps(output))


def _subagent(payload: dict[str, Any]) -> str | None:
    """The name of a sub-agent's list, as people will see it in the panel."""
    if not payload.get("agent_id"):
        return None
    return " ".join(f"{str(payload.get('agent_type') or '')[:40]} {str(payload['agent_id'])[:100]}".split())


def _ask(report: dict[str, Any]) -> dict[str, Any]:
    """The server's answer, or none if it does not come in time."""
    url, token = os.environ.get("TASKCARD_URL", ""), os.environ.get("TASKCARD_TOKEN", "")
    if not url and not token:  # a teammate who shares the settings file, but has connected no list
        return {}
    silence = _Silence(url + token)
    if report["event"] in _FREQUENT and silence.is_recent():
        return {}
    answer: dict[str, Any] = {}
    seconds = _wait_seconds()

    def send() -> None:
        try:
            answer.update(client.post(url, token, "hook", json.dumps(report), seconds + 1, expecting="halt"))
        except TaskcardError as error:
            _complain(str(error))

    # A socket's timeout bounds neither a name lookup nor an answer that trickles in.
    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        _complain(f"The server did not answer within {seconds:g} seconds.")
        silence.note()
        return {}
    silence.forget()
    return answer


class _Silence:
    """When a server last let a hook wait in vain. Each hook is a new process, so it is the time of an empty file."""

    def __init__(self, secret: str) -> None:
        name = hashlib.sha256(os.fsencode(secret)).hexdigest()[:24]
        self._path = os.path.join(tempfile.gettempdir(), f"taskcard-hook-{name}")

    def is_recent(self) -> bool:
        with suppress(OSError):
            return abs(time.time() - os.lstat(self._path).st_mtime) < REST_SECONDS
        return False

    def note(self) -> None:
        self.forget()
        with suppress(OSError):
            open(self._path, "x").close()  # exclusive, as the folder may be shared

    def forget(self) -> None:
        with suppress(OSError):
            os.remove(self._path)


def _wait_seconds() -> float:
    text = os.environ.get("TASKCARD_HOOK_TIMEOUT", "").strip()
    if re.fullmatch(r"[0-9]{1,3}(\.[0-9]+)?", text):
        return float(text)
    if text:
        _complain("TASKCARD_HOOK_TIMEOUT must be a number of seconds, such as 2.")
    return WAIT_SECONDS


def _output(payload: dict[str, Any], subagent: str | None, answer: dict[str, Any]) -> dict[str, Any]:
    event, text = payload["hook_event_name"], answer.get("text")

    def specific(**fields: object) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": event, **fields}}

    if answer.get("halt"):
        denial = specific(permissionDecision="deny", permissionDecisionReason=_STOPPED) if event == "PreToolUse" else {}
        return {"continue": False, "stopReason": _STOPPED, **denial}
    if event == "PreToolUse":
        arguments = payload.get("tool_input") or {}
        if subagent and isinstance(arguments, dict) and _OUR_TOOL.fullmatch(str(payload.get("tool_name"))):
            # With no decision beside it, the user's own permission rules still apply.
            return specific(updatedInput={**arguments, MARKER: subagent})
        return {}
    # After Stop this keeps the turn going too. A "block" would as well, but it is told twice and called an error.
    return specific(additionalContext=text) if isinstance(text, str) else {}


def _complain(text: str) -> None:
    print(f"taskcard hook: {text}", file=sys.stderr)
