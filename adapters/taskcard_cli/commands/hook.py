"""`taskcard hook`: a command hook for Claude Code."""

import json
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(hook)


def hook(
    print_settings: Annotated[
        bool, typer.Option("--print-settings", help="Print the Claude Code settings that run this hook.")
    ] = False,
    approvals: Annotated[
        bool, typer.Option("--approvals", help="Send permission prompts to the chat, with the tool's input.")
    ] = False,
    listen: Annotated[bool, typer.Option("--listen", hidden=True)] = False,
) -> None:
    """Report a Claude Code hook event, from standard input, to a server.

    Reads TASKCARD_URL and TASKCARD_TOKEN from the environment. If the server is away, the agent carries on.
    """
    from taskcard_mcp import hook

    if print_settings:
        typer.echo(json.dumps(hook.settings(approvals=approvals), indent=2))
    else:
        hook.main(["--approvals"] * approvals + ["--listen"] * listen)
