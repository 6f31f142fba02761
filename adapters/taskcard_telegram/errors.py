"""Telegram's refusals as the core's errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from telegram import error as sdk

from taskcard.platform import (
    ChatGone,
    ChatMoved,
    MessageGone,
    NotAllowed,
    PlatformError,
    Rejected,
    RetryAfter,
    Unavailable,
    Uneditable,
    one_line,
    shorten,
)
from taskcard_telegram.client import without_token

_REASON_CHARACTERS = 200
_ALREADY_SO = ("not modified", "not_modified")
# A 400 has no code of its own, only a description. The first match counts.
_BAD_REQUESTS: tuple[tuple[type[PlatformError], tuple[str, ...]], ...] = (
    (
        ChatGone,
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
    (MessageGone, ("not found", "message_id_invalid")),
    (Uneditable, ("can't be edited", "can't be deleted")),
    (NotAllowed, ("not enough rights", "chat_admin_required")),
)


@contextmanager
def translated(token: str) -> Iterator[None]:
    """A call that asks for what is already so counts as done."""
    try:
        yield
    except sdk.TelegramError as error:
        if not (isinstance(error, sdk.BadRequest) and _mentions(error, _ALREADY_SO)):
            raise translate(error, token) from None  # the cause may quote the URL


def translate(error: sdk.TelegramError, token: str) -> PlatformError:
    reason = shorten(one_line(without_token(error.message, token)), _REASON_CHARACTERS)
    match error:
        case sdk.RetryAfter(retry_after=wait):
            return RetryAfter(wait.total_seconds() if isinstance(wait, timedelta) else wait)
        case sdk.ChatMigrated():
            return ChatMoved(str(error.new_chat_id))
        case sdk.Forbidden():
            return ChatGone(reason)
        case sdk.BadRequest():
            return next((kind for kind, signs in _BAD_REQUESTS if _mentions(error, signs)), Rejected)(reason)
    return Unavailable(reason)


def _mentions(error: sdk.TelegramError, signs: tuple[str, ...]) -> bool:
    return any(sign in error.message.lower() for sign in signs)
