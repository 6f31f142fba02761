"""What the commands share: options, running a coroutine, and errors as one line."""

from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from taskcard.errors import SetupError

if TYPE_CHECKING:
    from taskcard.service.lists import ListService
    from taskcard.tasks.identity import Scope
    from taskcard_server.settings import Settings

T = TypeVar("T")

DatabaseUrl = Annotated[
    str | None, typer.Option("--database-url", metavar="URL", help="sqlite:///file.db or postgresql://host/database.")
]
Platform = Annotated[
    str | None, typer.Option("--platform", metavar="P", help="discord, slack, telegram, web or terminal.")
]
User = Annotated[str | None, typer.Option("--user", metavar="U", help="The id of the list's user on that platform.")]
Conversation = Annotated[
    str | None,
    typer.Option(
        "--conversation",
        metavar="C",
        help="Discord: CHANNEL. Slack: TEAM/CHANNEL or TEAM/CHANNEL/THREAD_TS. Telegram: CHAT or CHAT/TOPIC.",
    ),
]
Model = Annotated[str | None, typer.Option("--model", metavar="NAME", help="A model, written as provider:name.")]
Language = Annotated[str | None, typer.Option("--language", metavar="en|cs", help="What people read.")]
Host = Annotated[str | None, typer.Option("--host", metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[int | None, typer.Option("--port", metavar="N", help="The port to listen on; 0 takes a free one.")]


def settings_from(**flags: Any) -> "Settings":
    from taskcard_server.settings import load_settings

    return load_settings(**flags)


def scope_from(platform: str | None, user: str | None, conversation: str | None) -> "Scope":
    from taskcard.tasks.identity import Scope

    if platform is None or user is None or conversation is None:
        raise SetupError("Name the list with --platform, --user and --conversation.")
    try:
        return Scope(platform, user, conversation)
    except ValueError as error:
        raise SetupError(f"--{error}.") from None


def opened_lists(settings: "Settings") -> AbstractAsyncContextManager["ListService"]:
    """The database as a command opens it: never upgraded under a running server."""
    from taskcard.service.lists import open_lists

    return open_lists(
        settings.database_url.get_secret_value(),
        retention_hours=settings.retention_hours,
        reminder_interval=settings.reminder_interval,
        upgrade_in_use=False,
        language=settings.language,
    )


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    import asyncio

    return asyncio.run(coroutine)


def warn(line: str) -> None:
    typer.echo(f"taskcard: {line}", err=True)
