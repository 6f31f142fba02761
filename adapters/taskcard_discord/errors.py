"""What each of Discord's refusals means."""

import logging
from collections.abc import Mapping
from enum import IntEnum
from http import HTTPStatus

from taskcard.delivery import errors
from taskcard.delivery.transport import Budget, Call
from taskcard.errors import SetupError

log = logging.getLogger(__name__)

# Discord allows 50. The rest is left for logins, and for whatever else the bot does.
WHOLE_BOT = Budget("discord:bot", 45, 1)
# The cap on edits to messages over an hour old. No call counts against this key, so only the refused card waits.
_OLD_EDITS = "discord:old-edits"
_UNSTATED_WAIT_SECONDS = 10.0
# 10,000 refusals in ten minutes get the machine's address banned, so a dead token must not be tried for every card.
_DEAD_TOKEN_SECONDS = 60.0

BAD_TOKEN = (
    "Discord does not accept DISCORD_BOT_TOKEN. Copy a new one from Bot > Reset Token at "
    "https://discord.com/developers/applications; the client secret and the public key will not do."
)
_BAD_SHARDS = "Discord refuses these shards. Check TASKCARD_DISCORD_SHARD_COUNT, or leave it unset."
FINAL_CLOSES = {4004: BAD_TOKEN, 4010: _BAD_SHARDS, 4011: _BAD_SHARDS}


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MESSAGE = 10008
    SLOW_MODE = 20016
    TOO_MANY_PINS = 30003
    TOO_MANY_OLD_EDITS = 30046
    MISSING_ACCESS = 50001
    NOT_THE_AUTHOR = 50005
    DM_REFUSED = 50007
    THREAD_ARCHIVED = 50083
    NO_SHARED_SERVER = 50278
    REPLY_NEEDS_HISTORY = 160002
    THREAD_LOCKED = 160005
    AUTOMOD_TEXT = 200000
    AUTOMOD_TITLE = 200001


class CannotQuote(errors.NotAllowed):
    """A reply needs the right to read the channel's history. A plain message does not."""


_BY_CODE: dict[int, type[errors.PlatformError]] = {
    Code.UNKNOWN_CHANNEL: errors.ChatGone,
    Code.UNKNOWN_MESSAGE: errors.MessageGone,
    Code.TOO_MANY_PINS: errors.NotAllowed,
    Code.MISSING_ACCESS: errors.ChatGone,
    Code.NOT_THE_AUTHOR: errors.Uneditable,
    Code.DM_REFUSED: errors.ChatGone,
    Code.THREAD_ARCHIVED: errors.ChatGone,
    Code.NO_SHARED_SERVER: errors.ChatGone,
    Code.REPLY_NEEDS_HISTORY: CannotQuote,
    Code.THREAD_LOCKED: errors.ChatGone,
    Code.AUTOMOD_TEXT: errors.Rejected,
    Code.AUTOMOD_TITLE: errors.Rejected,
}
_WHEN_FORBIDDEN: dict[Call, type[errors.PlatformError]] = {
    Call.POST: errors.ChatGone,
    Call.EDIT: errors.ChatGone,
    Call.DELETE: errors.Uneditable,
}


def too_many(body: Mapping[str, object], headers: Mapping[str, str]) -> errors.RetryAfter:
    """A 429. One without Discord's own body comes from its firewall, which stops every request."""
    stated = str(body.get("retry_after", headers.get("Retry-After")))
    seconds = float(stated) if stated.replace(".", "", 1).isdecimal() else _UNSTATED_WAIT_SECONDS
    if body.get("code") == Code.TOO_MANY_OLD_EDITS:
        return errors.RetryAfter(seconds, _OLD_EDITS)
    return errors.RetryAfter(seconds, WHOLE_BOT.key if body.get("global") or "retry_after" not in body else None)


def meaning(call: Call, status: int, code: int) -> errors.PlatformError:
    text = f"Discord answered {status} with code {code}"
    if code in _BY_CODE:
        return _BY_CODE[code](text)
    if code == Code.TOO_MANY_OLD_EDITS:
        return errors.RetryAfter(_UNSTATED_WAIT_SECONDS, _OLD_EDITS)
    if code == Code.SLOW_MODE or status == HTTPStatus.TOO_MANY_REQUESTS:
        return errors.RetryAfter(_UNSTATED_WAIT_SECONDS)
    if status == HTTPStatus.UNAUTHORIZED:
        log.error("Discord no longer accepts the bot's token. Cards wait until it does.")
        return errors.RetryAfter(_DEAD_TOKEN_SECONDS, WHOLE_BOT.key)
    if status == HTTPStatus.FORBIDDEN:
        return _WHEN_FORBIDDEN.get(call, errors.NotAllowed)(text)
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return errors.Rejected(text)
    # Discord gives every refusal of its own a code, so one without comes from something on the way.
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or not code:
        return errors.Unavailable(text)
    return errors.Rejected(text)


def setup_failure(status: int, code: int) -> SetupError | errors.Unavailable:
    if status == HTTPStatus.UNAUTHORIZED:
        return SetupError(BAD_TOKEN)
    if status == HTTPStatus.NOT_FOUND:
        return SetupError("Discord's API is not at that address. TASKCARD_DISCORD_API_URL must end in /api/v10.")
    return errors.Unavailable(f"Discord answered {status} with code {code}")


def out_of_reach(error: BaseException) -> errors.Unavailable:
    # The error's own text may hold a URL, and some of Discord's hold a token.
    return errors.Unavailable(f"Discord is out of reach ({type(error).__name__})")
