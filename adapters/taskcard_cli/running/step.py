"""`taskcard step`: one command of a run, as one task."""

import argparse
import os
import signal
import time
from contextlib import suppress

from taskcard.errors import SetupError, TaskcardError
from taskcard_cli.running import login, process, server
from taskcard_mcp.client import ServerAway

NOT_RUN = 1
TIMEOUT_SECONDS = 24 * 3600.0
# A step that a person may have a say in outlasts a restart of the server, and gives up on anything longer.
AWAY_SECONDS = 60.0
END_SECONDS = 5.0


def main(options: list[str], command: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "taskcard step",
        "taskcard step NAME [--approve] [--timeout SECONDS] -- COMMAND...\n       taskcard step --plan NAME...",
        "Inside `taskcard run`, run a command as one task. Exits as the command does. Its output is never posted.",
    )
    parser.add_argument("names", nargs="+", metavar="NAME")
    parser.add_argument("--plan", action="store_true", help="Only show these steps, which the script will come to.")
    parser.add_argument("--approve", action="store_true", help="Run only after someone presses Approve.")
    parser.add_argument(
        "--timeout",
        type=float,
        default=TIMEOUT_SECONDS,
        metavar="SECONDS",
        help="How long to wait for a person: a day.",
    )
    given = parser.parse_intermixed_args(options)
    if (bool(command) or given.approve) if given.plan else (len(given.names) > 1 or not command):
        parser.error("give one name and a command after --, or --plan and names alone")
    if not given.timeout >= 0:
        parser.error("--timeout must be a number of seconds")
    if (state := os.environ.get(server.MARKER)) is None:
        raise SetupError("A step belongs to a run. Start the script with `taskcard run -- ./script`.")
    if state == server.AWAY:
        return 0 if given.plan else _without_server(given.names[0], command, needs_person=given.approve)
    if given.plan:
        run = login.current()
        with suppress(FileExistsError):
            open(server.plan_marker(run), "x").close()  # exclusive, as the folder may be shared
        with suppress(ServerAway):  # each step adds itself when its time comes
            server.ask(run, "plan", names=given.names)
        return 0
    return _step(login.current(), given.names[0], command, given.timeout, approve=given.approve)


def _step(run: login.Login, name: str, command: list[str], timeout: float, *, approve: bool) -> int:
    attempt, deadline = os.urandom(8).hex(), time.monotonic() + timeout
    step = {"name": name, "attempt": attempt, "approve": approve}

    def finish(code: int, outcome: str = "exited") -> int:
        with suppress(TaskcardError):  # the run gives the one warning
            server.insist(run, "step-end", END_SECONDS, attempt=attempt, exit_code=code, outcome=outcome)
        return code

    needs_person = approve or os.path.lexists(server.plan_marker(run))  # what people have seen, they may have held
    try:
        verdict = server.insist(run, "step", min(timeout, AWAY_SECONDS) if needs_person else END_SECONDS, **step)
    except ServerAway:
        code = _without_server(name, command, needs_person=needs_person)
        return finish(code, "interrupted" if needs_person else "exited")
    if verdict == "wait":
        process.warn(f"{name} waits for a person. See its card.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while verdict == "wait" and (left := deadline - time.monotonic()) > 0:
            verdict = server.insist(run, "step", min(left, AWAY_SECONDS), wait=min(left, server.WAIT_SECONDS), **step)
    except ServerAway:
        return _without_server(name, command, needs_person=True)
    except KeyboardInterrupt:
        return finish(NOT_RUN, "interrupted")
    if verdict == "run":
        return finish(process.run(command))
    if verdict == "skip":
        process.warn(f"{name} is not run: a person skipped, completed or deleted it.")
        return finish(0)
    process.warn(f"{name} is not run: " + ("nobody decided in time." if verdict == "wait" else "the run was stopped."))
    return finish(NOT_RUN, "timed out" if verdict == "wait" else "interrupted")


def _without_server(name: str, command: list[str], *, needs_person: bool) -> int:
    if not needs_person:
        return process.run(command)
    process.warn(f"{name} is not run: the server is away, so nobody can say that it may.")
    return NOT_RUN
