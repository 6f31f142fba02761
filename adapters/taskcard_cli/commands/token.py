"""`taskcard token`: what /tasks connect and /tasks disconnect do, for an operator."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from taskcard.errors import SetupError
from taskcard_cli import common

if TYPE_CHECKING:
    from taskcard.tasks.identity import Scope
    from taskcard_server.settings import Settings


def register(app: typer.Typer) -> None:
    token = typer.Typer(help="Make, list and revoke tokens for outside agents and scripts.", no_args_is_help=True)
    token.command()(create)
    token.command("list")(show)
    token.command()(revoke)
    app.add_typer(token, name="token")


def create(
    platform: common.Platform = None,
    user: common.User = None,
    conversation: common.Conversation = None,
    days: Annotated[
        float | None, typer.Option("--days", metavar="N", help="Let it expire after N days. By default it never does.")
    ] = None,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Print a new token that opens one list. It cannot be shown again."""
    scope = common.scope_from(platform, user, conversation)
    if days is not None and not days > 0:
        raise SetupError("--days must be more than 0. Leave it out for a token that never expires.")
    common.run(_create(common.settings_from(database_url=database_url), scope, days))


def show(database_url: common.DatabaseUrl = None) -> None:
    """List the tokens that have not expired, by their ids."""
    common.run(_show(common.settings_from(database_url=database_url)))


def revoke(
    token: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="An id from `taskcard token list`, or the token itself.")
    ] = None,
    platform: common.Platform = None,
    user: common.User = None,
    conversation: common.Conversation = None,
    database_url: common.DatabaseUrl = None,
) -> None:
    """Revoke one token by its id, or all the tokens of the list that the options name."""
    if (token is not None) == bool(platform or user or conversation):
        raise SetupError("Give either a token's id, or --platform, --user and --conversation.")
    which = common.scope_from(platform, user, conversation) if token is None else token.strip().lower()
    common.run(_revoke(common.settings_from(database_url=database_url), which))


async def _create(settings: "Settings", scope: "Scope", days: float | None) -> None:
    from taskcard.service import tokens

    async with common.opened_lists(settings) as lists:
        secret, token = await tokens.issue(lists, scope, seconds=None if days is None else days * 86_400)
    if settings.allow.denies(token.scope, token.groups):
        common.warn("TASKCARD_DENY, as it is set here, shuts this user out. The token will not work while it does.")
    elif settings.allow.admission(token.scope, token.groups) is None:
        common.warn(
            "This user is not on the allow list as it is set here, and the token will not work until they are. "
            f"Add {scope.platform}:{scope.user} to the server's TASKCARD_ALLOW."
        )
    typer.echo(secret)


async def _show(settings: "Settings") -> None:
    from taskcard.service import tokens

    def moment(seconds: float) -> str:
        return "never" if seconds >= tokens.NEVER else f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%MZ}"

    async with common.opened_lists(settings) as lists:
        live = await tokens.live(lists)
    rows = [("ID", "PLATFORM", "USER", "CONVERSATION", "CREATED", "EXPIRES")]
    for token in live:
        whose = (token.scope.platform, token.scope.user, token.scope.conversation)
        rows.append((token.id, *whose, moment(token.created_at), moment(token.expires_at)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())


async def _revoke(settings: "Settings", which: "Scope | str") -> None:
    from taskcard.service import tokens
    from taskcard.tasks.identity import Address

    async with common.opened_lists(settings) as lists:
        if isinstance(which, str):
            matching = [t for t in await tokens.live(lists) if t.id == which or t.digest == tokens.digest_of(which)]
            count = sum([await tokens.revoke(lists, token.list_id, token.id) for token in matching])
        else:
            count = await tokens.revoke(lists, Address(which))
    if not count:
        raise SetupError("No live token matches, so nothing was revoked. See `taskcard token list`.")
    typer.echo(f"Revoked {count} token{'' if count == 1 else 's'}.")
