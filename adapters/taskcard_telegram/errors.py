"""Telegram's refusals as the core's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from telegram import error as sdk

from taskcard.delivery import errors
from taskcard.text import one_line, shorten
from taskcard_telegram.client import without_token

_REASON_CHARACTERS = 200
_ALREADY_SO = ("not modified", "not_modified")
# A 400 has no code of its own, only a description. The first match counts.
_BAD_REQUESTS: tuple[tuple[type[errors.PlatformError], tuple[str, ...]], ...] = (
    (
        errors.ChatGone,
        (
            "not enough rights to send",
            "have no write access",
            "need administrator rights in the channel",
            "chat not found",
            "thread not found",
            "topic_closed",
            "topic_deleted",
            "chat_write_forbidden",
            "chat_restricted",
            "channel_private",
            "peer_id_invalid",
        ),
    ),
    (errors.MessageGone, ("not found", "message_id_invalid")),
    (errors.Uneditable, ("can't be edited", "can't be deleted")),
    (errors.NotAllowed, ("not enough rights", "chat_admin_required")),
)


@contextmanager
def translated(token: str) -> Iterator[None]:
    """A call that asks for what is already so counts as done."""
    try:
        yield
    except sdk.TelegramError as error:
        if not (isinstance(error, sdk.BadRequest) and _mentions(error, _ALREADY_SO)):
            raise translate(error, token) from None  # the cause may quote the URL


def translate(error: sdk.TelegramError, token: str) -> errors.PlatformError:
    reason = shorten(one_line(without_token(error.message, token)), _REASON_CHARACTERS)
    match error:
        case sdk.RetryAfter(retry_after=wait):
            return errors.RetryAfter(wait.total_seconds() if isinstance(wait, timedelta) else wait)
        case sdk.ChatMigrated():
            return errors.ChatMoved(str(error.new_chat_id))
        case sdk.Forbidden():
            return errors.ChatGone(reason)
        case sdk.BadRequest():
            return next((kind for kind, signs in _BAD_REQUESTS if _mentions(error, signs)), errors.Rejected)(reason)
    return errors.Unavailable(reason)


def _mentions(error: sdk.TelegramError, signs: tuple[str, ...]) -> bool:
    return any(sign in error.message.lower() for sign in signs)
