"""`taskcard chat`: the agent and its card in the terminal."""

import gc
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from taskcard.errors import SetupError
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard_server.settings import Settings


def register(app: typer.Typer) -> None:
    app.command()(chat)


def chat(
    resume: Annotated[bool, typer.Option("--resume", "-r", help="Go on with your latest conversation.")] = False,
    conversation: Annotated[
        str | None, typer.Option(metavar="NAME", help="Go on with this conversation, or start it under this name.")
    ] = None,
    model: common.Model = None,
    language: common.Language = None,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Chat with the agent in the terminal, with its live card above the input."""
    if resume and conversation is not None:
        raise SetupError("Give either --resume or --conversation.")
    settings = common.settings_from(model=model, language=language, database_url=database_url)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise SetupError("The chat needs a terminal. For scripts there are `taskcard call` and `taskcard tasks`.")
    raise typer.Exit(common.run(_chat(settings, conversation, resume)))


async def _chat(settings: "Settings", conversation: str | None, resume: bool) -> int:
    import shlex

    from taskcard.i18n import words_for
    from taskcard.service.transcripts import new_conversation
    from taskcard_cli.terminal import identity
    from taskcard_cli.terminal.app import ChatApp
    from taskcard_cli.terminal.session import TerminalSession
    from taskcard_server.logs import queue_warnings
    from taskcard_server.wiring import hosted_turns

    words, warnings = words_for(settings.language, "taskcard_cli"), queue_warnings(settings)
    async with common.opened_lists(settings) as lists:
        if resume:
            scope = await identity.latest_scope(lists)
        else:
            scope = identity.own_scope(new_conversation() if conversation is None else conversation)
        async with hosted_turns(lists, settings, words) as turns:
            session = TerminalSession(lists, words, turns, scope)
            app = ChatApp(session, warnings)
            gc.freeze()  # or each full collection would walk all the imports, and stall the screen
            await app.run_async()
        if (await session.read()).task_list.id:
            typer.echo(f"To go on: taskcard chat --conversation {shlex.quote(session.scope.conversation)}")
    return app.return_code or 0
