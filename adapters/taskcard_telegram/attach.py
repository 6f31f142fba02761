"""The card, its buttons and its command in someone's own python-telegram-bot application."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from telegram import Message, Update
from telegram.ext import Application, ApplicationHandlerStop, BaseHandler, filters

from taskcard.platform import Attachment, Service, attached
from taskcard_telegram import addresses, client, render
from taskcard_telegram.errors import translated
from taskcard_telegram.handlers import Handlers
from taskcard_telegram.transport import TelegramTransport

AnyApplication = Application[Any, Any, Any, Any, Any, Any]

# In the default group, so that a gate which the application keeps in an earlier one still applies.
REQUESTS_GROUP = 0
# In a group of its own, so that the application's handlers get these updates too.
CHANGES_GROUP = -7_000
_COMMAND_NAME = re.compile(r"[a-z0-9_]{1,32}")


@asynccontextmanager
async def attach(
    application: AnyApplication,
    service: Service,
    *,
    command: str = "tasks",
    language: str = "en",
    pin: bool = True,
    allow: str | None = None,
    deny: str | None = None,
) -> AsyncIterator[Attachment[Update | Message]]:
    """Deliver cards and answer their buttons and `/command`, for the length of the block.

    `deny` is written like TASKCARD_DENY, and wins over `allow`.
    `allow` is written like TASKCARD_ALLOW. Without it, everyone who can reach the bot may keep a list.
    """
    name, bot = command.strip().lstrip("/").lower(), application.bot
    if not _COMMAND_NAME.fullmatch(name):
        raise ValueError(f"A Telegram command is 1 to 32 letters, digits and underscores, not {command!r}.")
    client.keep_token_out_of_logs(bot.token)
    with translated(bot.token):
        await bot.initialize()
    transport = TelegramTransport(bot)
    joined = attached(
        service, transport, render.PANEL_LIMITS, command=name, language=language, pin=pin, allow=allow, deny=deny
    )
    async with joined as intake:
        handlers = Handlers(intake, transport)

        async def serve(update: Update, _context: object) -> None:
            if request := handlers.request_in(update):
                await asyncio.wait([handlers.start(update, request)])
                raise ApplicationHandlerStop

        with (
            _first_in(application, CHANGES_GROUP, _Handler(_is_news, lambda update, _: handlers.note_change(update))),
            _first_in(application, REQUESTS_GROUP, _Handler(handlers.request_in, serve)),
        ):
            yield Attachment(service, intake, addresses.sender_of)


def _is_news(update: Update) -> bool:
    return bool(update.my_chat_member or filters.StatusUpdate.ALL.check_update(update))


class _Handler(BaseHandler[Update, Any, None]):
    """Takes the updates in which `read` finds something."""

    def __init__(self, read: Callable[[Update], object], callback: Callable[..., Coroutine[Any, Any, None]]) -> None:
        super().__init__(callback, block=True)
        self._read = read

    def check_update(self, update: object) -> bool:
        return isinstance(update, Update) and bool(self._read(update))


@contextmanager
def _first_in(application: AnyApplication, group: int, handler: BaseHandler[Update, Any, None]) -> Iterator[None]:
    """Only the first handler that matches runs in a group, and the application's own may match everything."""
    application.add_handler(handler, group)
    application.handlers[group].insert(0, application.handlers[group].pop())
    try:
        yield
    finally:
        application.remove_handler(handler, group)
