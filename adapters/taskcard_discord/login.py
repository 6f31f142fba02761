"""Logging in to Discord's REST API, with errors that say what to do."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus

import discord

from taskcard.delivery.errors import Unavailable
from taskcard.errors import SetupError
from taskcard_discord.client import NETWORK_ERRORS, out_of_reach

LOGIN_SECONDS = 20.0
BAD_TOKEN = (
    "Discord does not accept DISCORD_BOT_TOKEN. Copy a new one from Bot > Reset Token at "
    "https://discord.com/developers/applications; the client secret and the public key will not do."
)


@asynccontextmanager
async def plain_errors() -> AsyncIterator[None]:
    """Bounds a step of the set-up, and lets it raise only SetupError or a passing PlatformError."""
    try:
        async with asyncio.timeout(LOGIN_SECONDS):
            yield
    except discord.LoginFailure:
        raise SetupError(BAD_TOKEN) from None
    except discord.HTTPException as refusal:
        if refusal.status == HTTPStatus.UNAUTHORIZED:
            raise SetupError(BAD_TOKEN) from None
        if refusal.status == HTTPStatus.NOT_FOUND:
            raise SetupError(
                "Discord's API is not at that address. TASKCARD_DISCORD_API_URL must end in /api/v10."
            ) from None
        raise Unavailable(f"Discord answered {refusal.status} with code {refusal.code}") from None
    except (discord.RateLimited, *NETWORK_ERRORS) as error:
        raise out_of_reach(error) from None


async def log_in(client: discord.Client, token: str) -> None:
    """May be called again after a failure."""
    if not (token.isascii() and token.isprintable()):
        raise SetupError(BAD_TOKEN)
    try:
        async with plain_errors():
            await client.login(token)
    except BaseException:
        # Each attempt opens a session of its own, and closing one closes its connector.
        await client.http.close()
        client.http.connector = discord.utils.MISSING
        raise
