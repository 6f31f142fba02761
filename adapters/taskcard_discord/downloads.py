"""Fetching a file from Discord. Its address is signed, so the request carries no token, and no error names it."""

from http import HTTPStatus

import aiohttp
import discord
import yarl
from discord.http import Route

from taskcard.platform import Rejected, Unavailable, is_on, read_limited
from taskcard_discord.client import NETWORK_ERRORS
from taskcard_discord.errors import out_of_reach

FILE_HOSTS = (
    "https://cdn.discordapp.com",
    "https://media.discordapp.net",
    "https://images-ext-1.discordapp.net",
    "https://images-ext-2.discordapp.net",
)


async def download(client: discord.Client, url: str, limit: int) -> bytes:
    # What stands in for the API may serve the files too, or be a proxy that leaves them where they are.
    if not is_on(url, (*FILE_HOSTS, Route.BASE)):
        raise Rejected("the file is not on one of Discord's hosts")
    address, http = yarl.URL(url, encoded=True), client.http
    try:
        async with (
            aiohttp.ClientSession(headers={"User-Agent": http.user_agent}) as session,
            session.get(address, allow_redirects=False, proxy=http.proxy, proxy_auth=http.proxy_auth) as response,
        ):
            if response.status != HTTPStatus.OK:
                raise Unavailable(f"Discord answered {response.status} for a file")
            return await read_limited(response.content.iter_any(), limit)
    except NETWORK_ERRORS as error:
        raise out_of_reach(error) from None
