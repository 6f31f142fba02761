"""What any coding agent's hooks ask of the server. They run around every tool call, so this imports little.

An `agent` is the JSON of `hook_routes.AgentReport`, and a `report` that of `hook_routes.EventReport`.
"""

import json
import math
import os
import re
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from taskcard.errors import TaskcardError
from taskcard_mcp import client

WAIT_SECONDS = 2.0
# A server that was silent would cost each tool call the whole wait, so these events leave it alone for a while.
REST_SECONDS = 30.0
_FREQUENT = ("PreToolUse", "PostToolBatch", "PostToolUse")
POLL_SECONDS = 20.0  # for which the server holds a request that waits; proxies allow 30 or more
PATIENCE_SECONDS = 90.0  # with a server that is away; by then a request has lapsed


def agent_of(payload: dict[str, Any]) -> dict[str, Any]:
    """`subagent` is the name of a sub-agent's list, as people will see it in the panel."""
    name = " ".join(f"{str(payload.get('agent_type') or '')[:40]} {str(payload.get('agent_id'))[:100]}".split())
    return {
        "session_id": str(payload.get("session_id") or "")[:200],
        "subagent": name if payload.get("agent_id") else None,
    }


def ask(report: dict[str, Any]) -> dict[str, Any]:
    """Report an event. The answer has `text`, `halt` and `deny`, or is empty if it does not come in time."""
    if not is_connected():
        return {}
    url, token = _server()
    silence = _Silence(url + token)
    if report["event"] in _FREQUENT and silence.is_recent():
        return {}
    answer: dict[str, Any] = {}
    seconds = _wait_seconds()

    def send() -> None:
        try:
            answer.update(client.post(url, token, "hook", json.dumps(report), seconds + 1, expecting="halt"))
        except TaskcardError as error:
            complain(str(error))

    # A socket's timeout bounds neither a name lookup nor an answer that trickles in.
    thread = threading.Thread(target=send, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        complain(f"The server did not answer within {seconds:g} seconds.")
        silence.note()
        return {}
    silence.forget()
    return answer


def ask_permission(agent: dict[str, Any], tool: str | None, arguments: object) -> tuple[str, str | None]:
    """Put a permission prompt to the chat, and wait: "allow", "deny" with its reason, "halt" or "none".

    With no tool nothing is sent and nobody is asked, but a person's Stop or word still denies. Any fault is "none".
    """
    if not is_connected():
        return "none", None
    body = json.dumps({**agent, "tool": tool, "input": arguments if tool else None})
    try:
        if len(body) > client.BODY_BYTES:
            body, tool = json.dumps(agent), None
        answer = client.post(*_server(), "permission", body, client.CALL_SECONDS, expecting="verdict")
        while answer["verdict"] == "wait":
            answer = _poll("permission", {**agent, "prompt": answer.get("prompt")}, PATIENCE_SECONDS)
    except TaskcardError as error:
        complain(str(error))
        return "none", None
    verdict, text = answer["verdict"], answer.get("text")
    is_known = verdict in ("deny", "halt") or (verdict == "allow" and tool is not None)
    return verdict if is_known else "none", text if isinstance(text, str) else None


def listen(agent: dict[str, Any]) -> bool:
    """Wait until a person has something for the idle agent. False if this listener is not to wake it."""
    body, verdict = {**agent, "listener": os.urandom(8).hex(), "first": True}, "wait"
    with suppress(TaskcardError):
        while verdict == "wait":
            verdict, body["first"] = _poll("listen", body, math.inf)["verdict"], False
    return verdict == "wake"


def is_connected() -> bool:
    """A teammate may share the settings file, and have connected no list."""
    return any(_server())


def _server() -> tuple[str, str]:
    return os.environ.get("TASKCARD_URL", ""), os.environ.get("TASKCARD_TOKEN", "")


def _poll(path: str, body: dict[str, Any], patience: float) -> dict[str, Any]:
    """One long request, made again while the server is away."""
    started = time.monotonic()
    while True:
        try:
            return client.post(*_server(), path, json.dumps(body), 3 * POLL_SECONDS, expecting="verdict")
        except client.ServerAway:
            if (away := time.monotonic() - started) > patience:
                raise
            time.sleep(min(1 + away / 10, POLL_SECONDS))


class _Silence:
    """When a server last let a hook wait in vain. Each hook is a new process, so it is the time of an empty file."""

    def __init__(self, secret: str) -> None:
        self._path = client.marker_path("hook", secret)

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
        complain("TASKCARD_HOOK_TIMEOUT must be a number of seconds, such as 2.")
    return WAIT_SECONDS


def complain(text: str) -> None:
    print(f"taskcard hook: {text}", file=sys.stderr)
