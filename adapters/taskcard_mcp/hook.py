"""`taskcard hook`: Claude Code's side of the hooks. It runs around every tool call, so it imports little.

What Claude Code is told is built here. So no server can rewrite a tool's input, and the only thing that one can allow
is a permission prompt that was sent to it.
"""

import json
import os
import re
import sys
from collections.abc import Collection
from typing import Any

from taskcard.briefing.instructions import INSTRUCTIONS
from taskcard_mcp import hook_client, hook_process
from taskcard_mcp.quick_exit import skip_last_collection

# The argument by which a sub-agent's call finds its own list.
MARKER = "_subagent"
# Set where `taskcard run` has brought its own hooks, so that those of a settings file do not report a second time.
RUN_VARIABLE = "TASKCARD_RUN_HOOKS"
OWN_TASK_TOOLS = ("TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "TodoWrite")
_OUR_TOOL = re.compile(r"mcp__.*(?i:taskcard).*__Task(Create|List|Get|Update|Delete)")
_READ_ONLY = (
    *("Read", "Glob", "Grep", "LSP", "WebSearch", "ToolSearch", "TaskOutput", "AskUserQuestion"),
    *("ListMcpResourcesTool", "ReadMcpResourceTool", *OWN_TASK_TOOLS),
)
# Their dialogs ask for more than yes or no.
_TERMINAL_ONLY = ("AskUserQuestion", "ExitPlanMode")
# The events that we report, some only when one field has one value.
SEEN_EVENTS: dict[str, tuple[str, object] | None] = {
    "UserPromptSubmit": None,
    "PreToolUse": None,
    "PostToolBatch": None,
    "Stop": None,
    "SubagentStart": None,
    "SubagentStop": None,
    "SessionStart": ("source", "compact"),
    "Interrupt": None,
    "PostToolUseFailure": ("is_interrupt", True),
    "Notification": ("notification_type", "idle_prompt"),
    "StopFailure": None,
    "SessionEnd": None,
}
_PROMPT_SECONDS = 25 * 3600  # longer than a request lives
_LISTEN_SECONDS = 7 * 24 * 3600
_STOPPED = "Stopped from the task card."
_WAKE = "A person wrote to you or changed the plan on your task card. What they did follows in a <people> notice."
_NOT_ON_CARD = "Claude Code's own task list is not shown on the task card."


def settings(command: str = "taskcard hook", *, approvals: bool = False) -> dict[str, Any]:
    """The part of Claude Code's settings that runs this hook."""
    hooks = {}
    for event, only in SEEN_EVENTS.items():
        matcher = {"matcher": only[1]} if only and isinstance(only[1], str) else {}
        hooks[event] = [{**matcher, **handler(command)}]
    hooks["PermissionRequest"] = [handler(command + " --approvals" * approvals, timeout=_PROMPT_SECONDS)]
    # A turn that is halted or interrupted has no Stop, so its listener starts with it.
    for event in ("SessionStart", "UserPromptSubmit", "Stop"):
        hooks[event].append(handler(f"{command} --listen", timeout=_LISTEN_SECONDS, asyncRewake=True))
    return {"hooks": hooks}


def handler(command: str, **options: object) -> dict[str, Any]:
    return {"hooks": [{"type": "command", "command": command, "timeout": 10, **options}]}


def main(flags: Collection[str] = ()) -> None:
    """Exit status 2 means "block" or "wake" to Claude Code, so no fault ends with it."""
    skip_last_collection()
    try:
        payload = json.loads(sys.stdin.buffer.read())
        event = payload["hook_event_name"]
        only = SEEN_EVENTS.get(event)
    except (ValueError, TypeError, KeyError, RecursionError):
        hook_client.complain("Standard input is not the JSON of a Claude Code hook event.")
        return
    output = None
    if os.environ.get(RUN_VARIABLE) and "--run" not in flags:
        return
    if "--instructions" in flags:
        output = _specific(payload, additionalContext=INSTRUCTIONS)
    elif "--listen" in flags:
        _listen(payload)
    elif event == "PermissionRequest":
        output = _permission(payload, approvals="--approvals" in flags)
    elif event in SEEN_EVENTS and not (only and payload.get(only[0]) != only[1]):
        output = _output(payload, hook_client.ask({"event": event, **hook_client.agent_of(payload), **_facts(payload)}))
    if output:
        print(json.dumps(output))


def _facts(payload: dict[str, Any]) -> dict[str, bool]:
    """All that the server learns of a prompt, a tool or background work."""
    match payload["hook_event_name"]:
        case "PreToolUse":
            tool = str(payload.get("tool_name"))
            return {"acts": tool not in _READ_ONLY and not _OUR_TOOL.fullmatch(tool)}
        case "UserPromptSubmit":
            is_notification = str(payload.get("prompt")).lstrip().startswith("<task-notification>")
            return {"automatic": is_notification or payload.get("source") not in (None, "user", "sdk")}
        case "Stop" if isinstance(tasks := payload.get("background_tasks"), list):
            # A shell or a monitor may run for days, and no hook could stop it.
            return {"background": any(isinstance(t, dict) and t.get("type") in ("subagent", "workflow") for t in tasks)}
    return {}


def _output(payload: dict[str, Any], answer: dict[str, Any]) -> dict[str, Any]:
    event, text = payload["hook_event_name"], answer.get("text")
    if answer.get("halt"):
        denial = _denial(payload, _STOPPED) if event == "PreToolUse" else {}
        return {"continue": False, "stopReason": _STOPPED, **denial}
    if event != "PreToolUse":
        # After Stop this keeps the turn going too. A "block" would as well, but it is told twice and called an error.
        return _specific(payload, additionalContext=text) if isinstance(text, str) else {}
    if answer.get("deny"):
        return _denial(payload, str(text))
    tool, arguments = str(payload.get("tool_name")), payload.get("tool_input") or {}
    subagent = hook_client.agent_of(payload)["subagent"]
    if subagent and isinstance(arguments, dict) and _OUR_TOOL.fullmatch(tool):
        # With no decision beside it, the user's own permission rules still apply.
        return _specific(payload, updatedInput={**arguments, MARKER: subagent})
    if tool in ("TaskCreate", "TodoWrite") and hook_client.is_connected():
        return {
            "systemMessage": f"{_NOT_ON_CARD} `taskcard run -- claude` turns it off.",
            **_specific(payload, additionalContext=f"{_NOT_ON_CARD} People see only the taskcard server's TaskCreate."),
        }
    return {}


def _permission(payload: dict[str, Any], *, approvals: bool) -> dict[str, Any]:
    tool = payload.get("tool_name")
    asks_chat = approvals and isinstance(tool, str) and tool not in _TERMINAL_ONLY
    if not (
        asks_chat or hook_process.has_terminal()
    ):  # there is no dialog to watch over, and the call is refused at once
        return {}
    agent, dialog = hook_client.agent_of(payload), hook_process.Dialog()
    hook_process.exit_when(lambda: dialog.has_closed() or hook_process.is_gone())
    verdict, text = hook_client.ask_permission(agent, tool if asks_chat else None, payload.get("tool_input"))
    decision = {
        "allow": {"behavior": "allow"},
        "deny": {"behavior": "deny", "message": text or "Denied from the task card."},
        "halt": {"behavior": "deny", "message": _STOPPED, "interrupt": True},
    }.get(verdict)
    return _specific(payload, decision=decision) if decision else {}


def _listen(payload: dict[str, Any]) -> None:
    if not (hook_process.has_terminal() and hook_client.is_connected()) or payload.get("agent_id"):
        return
    agent = hook_client.agent_of(payload)
    hook_process.exit_when(hook_process.is_gone, lambda: hook_client.ask({"event": "SessionEnd", **agent}))
    if hook_client.listen(agent):
        print(_WAKE, file=sys.stderr)
        sys.exit(2)


def _denial(payload: dict[str, Any], reason: str) -> dict[str, Any]:
    return _specific(payload, permissionDecision="deny", permissionDecisionReason=reason)


def _specific(payload: dict[str, Any], **fields: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **fields}}


if __name__ == "__main__":
    main(sys.argv[1:])
