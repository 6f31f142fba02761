"""`taskcard mcp`: the five tools for an agent that starts its MCP servers itself."""

from typing import TYPE_CHECKING

import typer

from taskcard.errors import SetupError
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard.tasks.identity import Scope
    from taskcard_server.settings import Settings


def register(app: typer.Typer) -> None:
    app.command()(mcp)


def mcp(
    platform: common.Platform = None,
    user: common.User = None,
    conversation: common.Conversation = None,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Serve the task tools over MCP on standard input and output.

    With TASKCARD_URL and TASKCARD_TOKEN it uses a server and needs no database. Otherwise it opens the database, and
    either TASKCARD_TOKEN or --platform, --user and --conversation say which list.
    """
    settings = common.settings_from(database_url=database_url)
    named = bool(platform or user or conversation)
    if settings.token is None:
        if not named or (settings.url and database_url is None):
            raise SetupError(
                "Set TASKCARD_TOKEN. Or, on the database and without TASKCARD_URL, "
                "name the list with --platform, --user and --conversation."
            )
        common.run(_serve_named(settings, common.scope_from(platform, user, conversation)))
        return
    if named:
        common.warn("TASKCARD_TOKEN says which list this is, so --platform, --user and --conversation are ignored.")
    secret = settings.token.get_secret_value()
    if settings.url and database_url is None:
        common.run(_serve_remote(settings.url, secret))
    else:
        common.run(_serve_token(settings, secret))


async def _serve_remote(url: str, secret: str) -> None:
    from taskcard_mcp import client, stdio

    toolbox = stdio.RemoteToolbox(client.base_of(url), secret)

    async def open_toolbox() -> stdio.RemoteToolbox:
        return toolbox

    await stdio.serve(open_toolbox)


async def _serve_token(settings: "Settings", secret: str) -> None:
    from taskcard_mcp import stdio
    from taskcard_mcp.auth import Authenticator, Unauthorized

    async with common.opened_lists(settings) as lists:
        authenticator = Authenticator(lists, settings.allow, settings.permissions)
        try:
            await authenticator.admit(secret)
        except Unauthorized as error:
            raise SetupError(f"{error} TASKCARD_URL is not set, so it was looked up in {lists.place}.") from None
        await stdio.serve(lambda: authenticator.admit(secret))


async def _serve_named(settings: "Settings", scope: "Scope") -> None:
    from taskcard.access.allow import Admission
    from taskcard.tasks.identity import Address
    from taskcard_mcp import stdio
    from taskcard_mcp.auth import Caller

    # Whoever can open the database needs nobody's leave.
    rights = settings.permissions.for_user(scope, Admission.NAMED)
    async with common.opened_lists(settings) as lists:

        async def open_toolbox() -> Caller:
            return Caller(lists, Address(scope), rights)

        await stdio.serve(open_toolbox)
