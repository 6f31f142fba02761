"""40 writers at once on SQLite, on disk. strace counts the syncs that the kernel is asked for."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.figure import Figure

WRITERS, CHANGES_EACH = 40, 100
_PROGRAM = f"""
import asyncio, os, taskcard

async def write(tasks):
    for number in range({CHANGES_EACH}):
        assert not (await tasks.call("TaskUpdate", dict(taskId=1, subject=f"Take {{number}}"))).is_error

async def main():
    async with taskcard.connect("sqlite:///tasks.db") as service:
        writers = [service.tasks(taskcard.Scope("slack", f"U{{n}}", "T1/C1")) for n in range({WRITERS})]
        for tasks in writers:
            await tasks.call("TaskCreate", dict(subject="Step", description="How"))
        os.getppid()
        await asyncio.gather(*map(write, writers))
        os.getppid()

asyncio.run(main())
"""


def run():
    with TemporaryDirectory(dir="/var/tmp") as folder:
        strace = ["strace", "-f", "--seccomp-bpf", "-o", "calls", "-e", "trace=fsync,fdatasync,getppid"]
        subprocess.run([*strace, sys.executable, "-c", _PROGRAM], cwd=folder, check=True)
        syncs = Path(folder, "calls").read_text().split("getppid(")[-2].count("sync(")  # between the two marks
    each = WRITERS * CHANGES_EACH / syncs
    return [Figure(f"{WRITERS} writers at once", f"{each:.1f} changes for each sync", "at least 3", each >= 3)]
