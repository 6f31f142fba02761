"""Whole commands against a bare import of the library that each cannot do without. The runs take turns."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks.figure import Figure
from tests.fakes.agent_server import agent_server, only_server
from tests.fakes.serving import environment

RUNS, REMOTE_RUNS = 15, 31
TASKCARD = str(Path(sys.executable).with_name("taskcard"))
PLAN = json.dumps({"tasks": [{"subject": "Step", "description": "How"}]})
CALL = ["call", "TaskCreate", PLAN, "--platform", "slack", "--user", "U1", "--conversation", "T1/C1"]
EVENT = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}}
# Each with the requests that it must make, so that no command is quick because it gave up.
REMOTE = {
    "hook": {"hook"},
    "run -- true": {"run/start", "run/end"},
    "step Build -- true": {"run/step", "run/step-end"},
    "call TaskList": {"call/TaskList"},
}


def seconds(command, folder, env=None):
    variables, event = environment(folder, env), json.dumps(EVENT).encode()
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=variables, check=True, capture_output=True, input=event)
    return time.perf_counter() - started


def medians(one_round, runs):
    """The first round compiles the bytecode, and does not count."""
    return map(median, zip(*[one_round() for _ in range(runs + 1)][1:], strict=True))


def bare_import(library):
    return [sys.executable, "-c", f"import {library}"]


def figure(what, ours, floor, library, most):
    measured = f"{ours * 1000:.0f} ms, {ours / floor:.2f} times `import {library}`"
    return Figure(what, measured, f"at most {most}", ours <= most * floor)


def run():
    with TemporaryDirectory() as name:
        folder = Path(name)
        return [
            local("`taskcard --help`", ["--help"], "typer", 3, folder),
            local("`taskcard call` on a database", CALL, "sqlmodel", 1.5, folder),
            *remote(folder),
        ]


def local(what, arguments, library, most, folder):
    commands = [TASKCARD, *arguments], bare_import(library)
    return figure(what, *medians(lambda: [seconds(command, folder) for command in commands], RUNS), library, most)


def remote(folder):
    """From start to exit, against a server that answers at once."""
    library = "urllib.request, json"
    with agent_server() as server:
        env = only_server(server.url)

        def ours(line):
            server.requests.clear()
            took = seconds([TASKCARD, *line.split()], folder, env)
            assert REMOTE[line] <= {path.rpartition("/mcp/")[2] for path, _ in server.requests}, line
            return took

        floor, *took = medians(lambda: [seconds(bare_import(library), folder, env), *map(ours, REMOTE)], REMOTE_RUNS)
    return [
        figure(f"`taskcard {line}` with a server", each, floor, library, 1.3)
        for line, each in zip(REMOTE, took, strict=True)
    ]
