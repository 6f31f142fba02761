"""A run's calls to the server."""

import json
import time
from typing import Any

from taskcard_cli.running.login import Login
from taskcard_mcp import client

# In the environment of a run's command: LIVE, or AWAY if the server did not answer at the start.
MARKER, LIVE, AWAY = "TASKCARD_RUN", "live", "away"
ANSWER_SECONDS = 5.0
WAIT_SECONDS = 10.0  # for which the server may hold an answer back
RETRY_SECONDS = 1.0


def ask(login: Login, action: str, wait: float = 0, **fields: object) -> Any:
    body = json.dumps({"wait": wait, **fields})
    return client.post(*login, f"run/{action}", body, wait + ANSWER_SECONDS, expecting="result")["result"]


def insist(login: Login, action: str, seconds: float, **fields: Any) -> Any:
    """For what may safely arrive twice. Raises ServerAway once the server has been away for so long."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return ask(login, action, **fields)
        except client.ServerAway:
            if time.monotonic() >= deadline:
                raise
            time.sleep(RETRY_SECONDS)


def plan_marker(run: Login) -> str:
    """An empty file, which tells a run's later steps that its plan was shown, whether or not the server answers."""
    return client.marker_path("plan", run.token)
