"""Long polling that confirms an update only once it is handled, so that a crash or a takeover loses none."""

import logging
import warnings
from collections.abc import Callable
from typing import Any

from telegram import Bot, Update

from taskcard_telegram.handlers import Handlers
from taskcard_telegram.incoming import UPDATE_KINDS

log = logging.getLogger(__name__)

POLL_SECONDS = 25

# `Bot.get_updates` fails on a whole batch if it cannot read one update, and would fetch that batch for ever.
warnings.filterwarnings("ignore", message="Please use 'Bot.getUpdates'", module=__name__)


async def poll(bot: Bot, handlers: Handlers, on_answer: Callable[[], None]) -> None:
    """Until cancelled, or until a request fails. Whatever is fetched twice, the desk knows by its id."""
    # The first request does not wait, so that we know at once whether Telegram lets us poll.
    asked: dict[str, Any] = {"timeout": 0}
    while True:
        batch = await bot.do_api_request(
            "getUpdates", {**asked, "allowed_updates": UPDATE_KINDS}, read_timeout=POLL_SECONDS + 10
        )
        on_answer()
        await handlers.take([update for data in batch if (update := read_update(data, bot))])
        # No offset is kept through a quiet spell: after a week, Telegram's ids start afresh and may be lower.
        asked = {"timeout": POLL_SECONDS, "offset": batch[-1]["update_id"] + 1 if batch else None}


def read_update(data: dict[str, Any], bot: Bot) -> Update | None:
    try:
        return Update.de_json(data, bot)
    except Exception as error:
        log.warning("Skipped an update that python-telegram-bot cannot read (%s).", type(error).__name__)
        return None
