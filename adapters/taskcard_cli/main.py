"""The `taskcard` command. It imports as little as it can, since a hook runs it around each of an agent's steps."""

import sys

# The modules in commands/, in the order of the help.
COMMANDS = [
    "call",
]


def main() -> None:
    from taskcard_cli.app import build_app

    build_app(COMMANDS)(sys.argv[1:], prog_name="taskcard")
