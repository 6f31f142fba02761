"""`taskcard run`: a command with a list and card of its own."""

import argparse
import os
import threading
import time
from contextlib import suppress
from importlib import import_module

from taskcard.errors import SetupError, TaskcardError
from taskcard_cli.running import login, process, server
from taskcard_mcp.client import ServerAway

# The programs that are set up as agents, each by its module's `prepare`.
AGENTS = {"claude": "taskcard_mcp.claude_code", "codex": "taskcard_mcp.codex"}
END_SECONDS = 5.0


def main(options: list[str], command: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "taskcard run",
        "taskcard run [--title T] [--no-approvals] -- COMMAND...",
        "Run a command, Claude Code or Codex with a list and card of its own. Exits as the command does.",
    )
    parser.add_argument("--title", metavar="T", help="Shown on the card. By default the program and the folder.")
    parser.add_argument(
        "--no-approvals", action="store_true", help="Keep an agent's permission prompts out of the chat."
    )
    given, stray = parser.parse_known_args(options)
    if stray or not command:
        parser.error("give the command after --, as in: taskcard run -- make deploy")
    owner, program = login.current(), os.path.basename(command[0])
    agent = AGENTS.get(os.path.splitext(program)[0].lower())
    # Arguments may hold secrets, so they never make a title.
    title = given.title or " · ".join(filter(None, [program, os.path.basename(os.getcwd())]))[:200]
    env = {name: value for name, value in os.environ.items() if name not in ("TASKCARD_URL", "TASKCARD_TOKEN")}
    prepared = import_module(agent).prepare(command, owner.url, approvals=not given.no_approvals) if agent else command
    try:
        run = owner._replace(token=server.ask(owner, "start", title=title, is_agent=agent is not None))
    except ServerAway as error:
        process.warn(f"{error} The command runs without a card.")
        return process.run(command, env | {server.MARKER: server.AWAY})
    reporter = _Reporter(run)
    env |= {"TASKCARD_URL": run.url, "TASKCARD_TOKEN": run.token, server.MARKER: server.LIVE}
    return reporter.finish(process.run(prepared, env, reporter.start))


class _Reporter:
    """Tells the server that the process lives, and ends the process at a person's Stop."""

    def __init__(self, run: login.Login) -> None:
        self._run, self._has_warned = run, False
        self._has_ended, self._stopping = threading.Event(), threading.Lock()
        self._was_stopped = False

    def start(self, pid: int) -> None:
        threading.Thread(target=self._report, args=[pid], daemon=True).start()

    def finish(self, code: int) -> int:
        self._has_ended.set()
        with suppress(OSError):
            os.remove(server.plan_marker(self._run))
        with self._stopping:  # the command's own children may take longer to end than it did
            # One that exits with 0 on SIGTERM has still not done its work.
            code = code or (143 if self._was_stopped else 0)
        try:
            server.insist(self._run, "end", END_SECONDS, exit_code=code)
        except TaskcardError as error:
            self._warn(error)
        return code

    def _report(self, pid: int) -> None:
        while not self._has_ended.is_set():
            try:
                must_end = server.ask(self._run, "report", server.WAIT_SECONDS)
            except TaskcardError as error:
                if not self._has_ended.is_set():
                    self._warn(error)
                time.sleep(server.WAIT_SECONDS if isinstance(error, SetupError) else server.RETRY_SECONDS)
                continue
            with self._stopping:
                if must_end and not self._has_ended.is_set():
                    self._was_stopped = True
                    process.warn("Stopped from the card.")
                    process.end_with_descendants(pid)
                    return

    def _warn(self, error: TaskcardError) -> None:
        if not self._has_warned:
            self._has_warned = True
            process.warn(f"{error} The card may not show how this run goes.")
