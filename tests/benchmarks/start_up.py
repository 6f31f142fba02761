"""Whole commands against a bare import of the library that each cannot do without. The runs take turns."""

import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from tests.benchmarks.figure import Figure
from tests.fakes.serving import environment

RUNS = 15
TASKCARD = str(Path(sys.executable).with_name("taskcard"))
PLAN = json.dumps({"tasks": [{"subject": "Step", "description": "How"}]})
CALL = ["call", "TaskCreate", PLAN, "--platform", "slack", "--user", "U1", "--conversation", "T1/C1"]


def seconds(command, folder):
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment(folder, {}), check=True, capture_output=True, input=b"{}")
    return time.perf_counter() - started


def run():
    figures = []
    with TemporaryDirectory() as folder:
        for arguments, library, most in ((["--help"], "typer", 3), (CALL, "sqlmodel", 1.5)):
            commands = [TASKCARD, *arguments], [sys.executable, "-c", f"import {library}"]
            runs = [[seconds(command, Path(folder)) for command in commands] for _ in range(RUNS + 1)][1:]
            ours, floor = map(median, zip(*runs, strict=True))
            measured = f"{ours * 1000:.0f} ms, {ours / floor:.2f} times `import {library}`"
            figures.append(Figure(f"`taskcard {arguments[0]}`", measured, f"at most {most}", ours <= most * floor))
    return [*figures, *wrappers()]


def wrappers():
    """Up to their first call to a server, which `--help` and an event that is not ours leave out."""
    commands = {name: [TASKCARD, name, "--help"] for name in ("run", "step")} | {"hook": [TASKCARD, "hook"]}
    with TemporaryDirectory() as folder:
        runs = [[seconds(command, Path(folder)) for command in commands.values()] for _ in range(RUNS + 1)][1:]
    took = dict(zip(commands, map(median, zip(*runs, strict=True)), strict=True))
    for name in ("run", "step"):
        ratio = took[name] / took["hook"]
        measured = f"{took[name] * 1000:.0f} ms, {ratio:.2f} times `taskcard hook`"
        yield Figure(f"`taskcard {name}`", measured, "at most 1.2", ratio <= 1.2)
