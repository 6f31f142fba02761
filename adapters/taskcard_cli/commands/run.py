"""`taskcard login`, and the lines of `run` and `step` in the help. Those two start without any of this."""

import sys
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    app.command()(login)
    app.command("run", help="Run a command, Claude Code or Codex with a card of its own.")(lambda: None)
    app.command("step", help="Inside a run, run a command as one task.")(lambda: None)


def login(url: Annotated[str, typer.Argument(metavar="URL", help="The server, as /tasks connect shows it.")]) -> None:
    """Keep a token from /tasks connect for `taskcard run`.

    It asks for the token, or reads it from standard input. TASKCARD_URL and TASKCARD_TOKEN win over it.
    """
    from taskcard_cli.running import login as stored
    from taskcard_mcp import client

    url = client.base_of(url)
    token = typer.prompt("Token from /tasks connect", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    checked = stored.Login(url, client.checked_token(token))
    client.post(*checked, "tools", "", client.CALL_SECONDS, expecting="tools")
    stored.save(checked)
    typer.echo(f"Logged in to {url}. The token is in {stored.path()}. Now try: taskcard run -- claude")
