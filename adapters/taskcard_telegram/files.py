"""Fetching a file that someone sent. Its link holds the bot's token, so no error here quotes it."""

from http import HTTPStatus

import aiohttp
from telegram import Bot
from telegram.error import BadRequest

from taskcard.platform import FileTooLarge, Rejected, Unavailable, is_on, read_limited
from taskcard_telegram.errors import translated


def file_url_for(api_url: str) -> str:
    """Beside `…/bot` is `…/file/bot`."""
    return "/file/".join(api_url.rsplit("/", 1))


async def download(bot: Bot, file_id: str, limit: int) -> bytes:
    with translated(bot.token):
        try:
            file = await bot.get_file(file_id)
        except BadRequest as error:
            if "too big" in error.message.lower():
                raise FileTooLarge("Telegram gives a bot no file above 20 MB.") from None
            raise
    if not file.file_path or not is_on(file.file_path, [bot.base_url]):
        raise Rejected("Telegram gave no link to the file")
    # The library's own download holds a file of any size in memory.
    try:
        async with (
            aiohttp.ClientSession(trust_env=True) as session,
            session.get(file.file_path, allow_redirects=False) as response,
        ):
            if response.status != HTTPStatus.OK:
                raise Unavailable(f"Telegram answered {response.status} for a file")
            return await read_limited(response.content.iter_any(), limit)
    except aiohttp.ClientError as error:
        raise Unavailable(f"a download from Telegram failed ({type(error).__name__})") from None
