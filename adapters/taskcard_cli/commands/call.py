"""`taskcard call`: one tool call, for scripts and CI jobs."""

import atexit
import gc
from typing import TYPE_CHECKING, Annotated, Any

import typer

from taskcard.errors import SetupError
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard.tasks.identity import Scope
    from taskcard_server.settings import Settings


def register(app: typer.Typer) -> None:
    app.command()(call)


def call(
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="Such as TaskCreate, TaskUpdate or TaskList.")],
    arguments: Annotated[str, typer.Argument(metavar="[JSON]", help="Its arguments, or - for standard input.")] = "{}",
    platform: common.Platform = None,
    user: common.User = None,
    conversation: common.Conversation = None,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Run one task tool and print its result as JSON.

    Exits with 1 if the call was refused, and with 2 if it could not be made. With TASKCARD_URL and TASKCARD_TOKEN it
    calls a server instead of a database, and the token says which list.
    """
    from taskcard_cli.running.call import call_server, print_result, text_of

    # Looking for garbage among the imports, and once more at the exit, would take a third of the time.
    gc.disable()
    atexit.register(gc.freeze)
    settings = common.settings_from(database_url=database_url)
    text = text_of(arguments)
    if database_url is None and (settings.url or settings.token):
        if platform or user or conversation:
            common.warn("TASKCARD_TOKEN says which list this is, so --platform, --user and --conversation are ignored.")
        if not (settings.url and settings.token):
            raise SetupError("To call a server, set both TASKCARD_URL and TASKCARD_TOKEN.")
        data = call_server(settings.url, settings.token.get_secret_value(), tool, text)
    else:
        data = common.run(_call_database(settings, common.scope_from(platform, user, conversation), tool, text))
    raise typer.Exit(print_result(data))


async def _call_database(settings: "Settings", scope: "Scope", tool: str, text: str) -> dict[str, Any]:
    from taskcard.service import leases
    from taskcard.service.agent_session import AgentSession
    from taskcard.tasks.identity import Address
    from taskcard.tasks.model import Driver

    async with common.opened_lists(settings) as lists:
        if await leases.server_lease_end(lists) is None:
            common.warn(
                f"No server has ever used the database {lists.place}, so no card shows this list. "
                "Start `taskcard serve`, or give both the same TASKCARD_DATABASE_URL."
            )
        return (await AgentSession(lists, Address(scope), Driver.NOBODY).call(tool, text)).data
