"""The `taskcard` command. It imports as little as it can, since a hook runs it around each of an agent's steps."""

import sys

# The modules in commands/, in the order of the help.
COMMANDS = [
    "init",
    "serve",
    "demo",
    "chat",
    "doctor",
    "run",
    "call",
    "tasks",
    "log",
    "token",
    "mcp",
    "hook",
    "accounts",
    "backup",
    "restore",
]


def main() -> None:
    if sys.argv[1:2] == ["hook"] and set(sys.argv[2:]) <= {"--approvals", "--listen"}:
        from taskcard_mcp import hook

        hook.main(sys.argv[2:])
        return
    if sys.argv[1:2] in (["run"], ["step"]) or _is_plain_call():
        from taskcard_cli.running.main import main as wrap

        sys.exit(wrap(sys.argv[1], sys.argv[2:]))
    from taskcard_cli.app import build_app

    build_app(COMMANDS)(sys.argv[1:], prog_name="taskcard")


def _is_plain_call() -> bool:
    if sys.argv[1:2] != ["call"]:
        return False
    from taskcard_cli.running import call

    return call.is_plain(sys.argv[2:])
