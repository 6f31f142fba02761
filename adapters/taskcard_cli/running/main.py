"""From the command line to `run`, `step` or a plain `call`."""

import sys
from importlib import import_module

from taskcard.errors import TaskcardError
from taskcard_mcp.quick_exit import skip_last_collection


def main(name: str, arguments: list[str]) -> int:
    skip_last_collection()
    module = import_module(f"taskcard_cli.running.{name}")
    try:
        return int(module.main(*(arguments if name == "call" else _options_and_command(arguments))))
    except TaskcardError as error:
        print("taskcard:", *str(error).split(), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _options_and_command(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Whatever follows the first `--` is the command, and is never read as options."""
    at = arguments.index("--") if "--" in arguments else len(arguments)
    return arguments[:at], arguments[at + 1 :]
