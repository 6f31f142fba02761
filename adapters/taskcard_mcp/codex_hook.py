"""Codex's side of the hooks. It runs around every tool call, so it imports little.

Codex's model calls tools from a script and sees only what that prints. So all that people say goes into a hook's
`additionalContext`, which Codex adds to the conversation itself.
"""

import hashlib
import json
import mmap
import os
import re
import sys
import tempfile
from contextlib import suppress
from typing import Any

from taskcard_mcp import hook_client
from taskcard_mcp.hook import MARKER
from taskcard_mcp.quick_exit import skip_last_collection

_OUR_TOOL = re.compile(r"mcp__taskcard(_run)?__Task(Create|List|Get|Update|Delete)")
_READ_ONLY = ("view_image", "list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
# No hook can end a turn of Codex, so its model is asked to.
_STOPPED = "A person stopped this turn from the task card. No more tool calls will run. End your turn now."
_NOT_RUN = "Not run: a person has changed the plan or written to you since you decided on this call."


def main() -> None:
    """Exit status 2 means "block" to Codex, so no fault ends with it."""
    skip_last_collection()
    try:
        payload = json.loads(sys.stdin.buffer.read())
        event = payload["hook_event_name"]
    except (ValueError, TypeError, KeyError, RecursionError):
        hook_client.complain("Standard input is not the JSON of a Codex hook event.")
        return
    if event == "SessionStart" and payload.get("source") != "compact":  # a prompt follows, and brings the list
        return
    agent = {**hook_client.agent_of(payload), "batches": False}
    handle = {"PreToolUse": _before_call, "PermissionRequest": _permission}.get(event, _report)
    if output := handle(payload, agent):
        print(json.dumps(output))


def _report(payload: dict[str, Any], agent: dict[str, Any]) -> dict[str, Any]:
    event = payload["hook_event_name"]
    answer = hook_client.ask({"event": event, **agent})
    text = _STOPPED if answer.get("halt") else answer.get("text")
    if not isinstance(text, str):
        return {}
    if event != "Stop":
        return _specific(payload, additionalContext=text)
    if answer.get("halt"):
        return {"continue": False, "stopReason": "Stopped from the task card."}
    return {"decision": "block", "reason": text}


def _before_call(payload: dict[str, Any], agent: dict[str, Any]) -> dict[str, Any]:
    tool, arguments = str(payload.get("tool_name")), payload.get("tool_input") or {}
    is_ours = _OUR_TOOL.fullmatch(tool)
    acts = not is_ours and tool not in _READ_ONLY
    answer = hook_client.ask({"event": "PreToolUse", **agent, "acts": acts})
    if answer.get("halt"):
        return _denial(payload, _STOPPED, _STOPPED)
    if answer.get("deny"):
        return _denial(payload, _NOT_RUN, str(answer.get("text")))
    if acts and _has_unread_notice(payload.get("transcript_path")):
        return _denial(payload, _NOT_RUN, _NOT_RUN)
    if is_ours and agent["subagent"] and isinstance(arguments, dict):
        return _specific(payload, permissionDecision="allow", updatedInput={**arguments, MARKER: agent["subagent"]})
    return {}


def _has_unread_notice(transcript: object) -> bool:
    """Whether people's news came after the model last spoke, so that the script that runs is older than the news.

    No hook marks the end of a script. The server goes by time, which a script that pauses would outlast.
    """
    with (
        suppress(OSError, ValueError, TypeError, KeyError),
        open(str(transcript), "rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as lines,
    ):
        end = lines.rfind(b"\n")
        while end > 0:
            start = lines.rfind(b"\n", 0, end) + 1
            entry, end = json.loads(lines[start:end]), start - 1
            item = entry["payload"] if entry["type"] == "response_item" else {}
            if item.get("type") in ("custom_tool_call", "function_call"):
                return False
            if item.get("role") == "developer" and "<people>" in str(item["content"]):
                return True
    return False


def _denial(payload: dict[str, Any], reason: str, context: str) -> dict[str, Any]:
    """The reason is thrown in the script, which may catch it. With `continue` beside it, Codex would run the call."""
    return _specific(payload, permissionDecision="deny", permissionDecisionReason=reason, additionalContext=context)


def _permission(payload: dict[str, Any], agent: dict[str, Any]) -> dict[str, Any]:
    """Codex shows its dialog only after this hook. Esc kills the hook, and the same call then goes to the dialog."""
    tool, arguments = str(payload.get("tool_name")), payload.get("tool_input")
    call = arguments.get("command", arguments) if isinstance(arguments, dict) else arguments
    name = hashlib.sha256(json.dumps([agent, tool, call]).encode()).hexdigest()[:24]
    waiting = os.path.join(tempfile.gettempdir(), f"taskcard-codex-{name}")
    with suppress(OSError):
        os.remove(waiting)
        return {}
    with suppress(OSError):
        open(waiting, "x").close()  # exclusive, as the folder may be shared
    verdict, text = hook_client.ask_permission(agent, tool, arguments)
    with suppress(OSError):
        os.remove(waiting)
    decision = {
        "allow": {"behavior": "allow"},
        "deny": {"behavior": "deny", "message": text or "Denied from the task card."},
        "halt": {"behavior": "deny", "message": _STOPPED},
    }.get(verdict)
    return _specific(payload, decision=decision) if decision else {}


def _specific(payload: dict[str, Any], **fields: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **fields}}


if __name__ == "__main__":
    main()
