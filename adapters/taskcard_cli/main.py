"""The `taskcard` command. It imports as little as it can, since a hook runs it around each of an agent's steps."""

import sys

# The modules in commands/, in the order of the help.
COMMANDS = ["serve", "demo", "chat", "doctor", "call", "tasks", "token", "mcp", "hook", "accounts", "backup", "restore"]


def main() -> None:
    if sys.argv[1:] == ["hook"]:
        from taskcard_mcp import hook

        hook.main()
        return
    from taskcard_cli.app import build_app

    build_app(COMMANDS)(sys.argv[1:], prog_name="taskcard")
