"""`python -m tests.benchmarks [NAME ...]` prints a Markdown table. A benchmark is a module here with a `run()`."""

import importlib
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

NAMES = sorted(file.stem for file in Path(__file__).parent.glob("[!_]*.py") if "\ndef run(" in file.read_text())


def measure(name):
    return importlib.import_module(f"tests.benchmarks.{name}").run()


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark is named {', '.join(sorted(unknown))}. There are: {', '.join(NAMES)}.")
    # Checking each call against a platform's API description stalls its fake, which would count as our latency.
    os.environ.pop("TASKCARD_SPECS", None)
    print("| What | Measured | Target | |\n|---|---|---|---|")
    missed = False
    for name in names or NAMES:
        # A process each, so that one's memory and caches are not counted to the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            for figure in process.submit(measure, name).result():
                verdict = {True: "met", False: "missed", None: ""}[figure.met]
                print(f"| {figure.what} | {figure.measured} | {figure.target} | {verdict} |", flush=True)
                missed |= figure.met is False
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])
