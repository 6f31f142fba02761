"""From the command line to `run` or `step`."""

from importlib import import_module

from taskcard.errors import TaskcardError
from taskcard_cli.running.process import warn


def main(name: str, arguments: list[str]) -> int:
    """Whatever follows the first `--` is the command, and is never read as options."""
    at = arguments.index("--") if "--" in arguments else len(arguments)
    try:
        return int(import_module(f"taskcard_cli.running.{name}").main(arguments[:at], arguments[at + 1 :]))
    except TaskcardError as error:
        warn(" ".join(str(error).split()))
        return 2
    except KeyboardInterrupt:
        return 130
