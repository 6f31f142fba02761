"""`taskcard accounts`: who can sign in to the web chat, and removing any platform's user."""

import sys
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from taskcard.errors import SetupError
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard.service.lists import ListService
    from taskcard_server.settings import Settings

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's name, in any letter case.")]


def register(app: typer.Typer) -> None:
    accounts = typer.Typer(help="Manage the web chat's accounts, and remove users.", no_args_is_help=True)
    accounts.command()(add)
    accounts.command()(link)
    accounts.command("list")(show)
    accounts.command()(remove)
    app.add_typer(accounts, name="accounts")


def add(name: Name, database_url: common.DatabaseUrl = None) -> None:
    """Add an account, and print its sign-in link."""
    common.run(_add(common.settings_from(database_url=database_url), name))


def link(
    name: Name,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="End its earlier links and agent tokens, and sign it out everywhere.")
    ] = False,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Print a new sign-in link for an account."""
    common.run(_link(common.settings_from(database_url=database_url), name, revoke))


def show(database_url: common.DatabaseUrl = None) -> None:
    """List the accounts."""
    common.run(_show(common.settings_from(database_url=database_url)))


def remove(
    name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="An account's name, or a platform's user, as in telegram:5.")
    ] = None,
    platform: common.Platform = None,
    user: common.User = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Remove an account or a platform's user, with their lists, history and tokens, and take their cards down."""
    platform, user = _whom(name, platform, user)
    settings = common.settings_from(database_url=database_url)
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Remove {platform}:{user} and all their data? This cannot be undone.", abort=True, err=True)
    common.run(_remove(settings, platform, user))


def _whom(name: str | None, platform: str | None, user: str | None) -> tuple[str, str]:
    from taskcard.service import accounts

    if (name is None) == (user is None):
        raise SetupError("Give either a name, such as ann or telegram:5, or --platform and --user.")
    if name and platform is None and ":" in name:
        platform, _, name = name.partition(":")
    scope = common.scope_from(accounts.PLATFORM if platform is None else platform, name or user or "", "-")
    return scope.platform, scope.user


async def _add(settings: "Settings", name: str) -> None:
    from taskcard.service import accounts

    async with common.opened_lists(settings) as lists:
        if not await accounts.add(lists, name):
            raise SetupError(
                f"There is already an account named {accounts.user_of(name)}. "
                "`taskcard accounts link` prints a new link for it."
            )
        typer.echo(await accounts.link(lists, name, await _address(lists, settings)))


async def _link(settings: "Settings", name: str, revoke: bool) -> None:
    from taskcard.service import accounts

    async with common.opened_lists(settings) as lists:
        typer.echo(await accounts.link(lists, name, await _address(lists, settings), revoke=revoke))


async def _address(lists: "ListService", settings: "Settings") -> str:
    """A running server knows best: it may have been given its port as a flag, or in another environment."""
    from taskcard.service import leases

    return settings.public_url or await leases.web_address(lists) or settings.base_url


async def _show(settings: "Settings") -> None:
    from taskcard.service import accounts

    async with common.opened_lists(settings) as lists:
        found = await accounts.every(lists)
    rows = [("USER", "NAME", "CREATED")]
    rows += [(a.user, a.name, f"{datetime.fromtimestamp(a.created_at, UTC):%Y-%m-%dT%H:%MZ}") for a in found]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


async def _remove(settings: "Settings", platform: str, user: str) -> None:
    from taskcard.service import accounts

    async with common.opened_lists(settings) as lists:
        if platform == accounts.PLATFORM:
            user = await accounts.resolve(lists, user)
        count = await accounts.remove(lists, platform, user)
    if count is None:
        raise SetupError(f"Nothing is kept of {platform}:{user}, so nothing was removed. See `taskcard accounts list`.")
    typer.echo(f"Removed {platform}:{user}, with {count} conversation{'' if count == 1 else 's'}.")
