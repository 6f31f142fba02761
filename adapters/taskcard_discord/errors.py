"""What each of Discord's refusals means."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

from taskcard.platform import (
    Budget,
    Call,
    ChatGone,
    MessageGone,
    NotAllowed,
    PlatformError,
    Rejected,
    RetryAfter,
    SetupError,
    Unavailable,
    Uneditable,
    stated_wait,
)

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


class CannotQuote(NotAllowed):
    """A reply needs the right to read the channel's history. A plain message does not."""


_SLOW_MODE, _TOO_MANY_OLD_EDITS = 20016, 30046
_BY_CODE: dict[int, type[PlatformError]] = {
    10003: ChatGone,  # unknown channel
    10008: MessageGone,
    30003: NotAllowed,  # too many pins
    50001: ChatGone,  # missing access
    50005: Uneditable,  # not the author
    50007: ChatGone,  # the person takes no direct messages
    50083: ChatGone,  # archived thread
    50278: ChatGone,  # no shared server
    160002: CannotQuote,
    160005: ChatGone,  # locked thread
    200000: Rejected,  # by AutoMod, for its text
    200001: Rejected,  # by AutoMod, for its title
}
_WHEN_FORBIDDEN: dict[Call, type[PlatformError]] = {
    Call.POST: ChatGone,
    Call.EDIT: ChatGone,
    Call.DELETE: Uneditable,
}


def too_many(body: Mapping[str, object], headers: Mapping[str, str]) -> RetryAfter:
    """A 429. One without Discord's own body comes from its firewall, which stops every request."""
    seconds = stated_wait(body.get("retry_after", headers.get("Retry-After")), _UNSTATED_WAIT_SECONDS)
    if body.get("code") == _TOO_MANY_OLD_EDITS:
        return RetryAfter(seconds, _OLD_EDITS)
    return RetryAfter(seconds, WHOLE_BOT.key if body.get("global") or "retry_after" not in body else None)


def meaning(call: Call, status: int, code: int) -> PlatformError:
    text = f"Discord answered {status} with code {code}"
    if code in _BY_CODE:
        return _BY_CODE[code](text)
    if code == _TOO_MANY_OLD_EDITS:
        return RetryAfter(_UNSTATED_WAIT_SECONDS, _OLD_EDITS)
    if code == _SLOW_MODE or status == HTTPStatus.TOO_MANY_REQUESTS:
        return RetryAfter(_UNSTATED_WAIT_SECONDS)
    if status == HTTPStatus.UNAUTHORIZED:
        log.error("Discord no longer accepts the bot's token. Cards wait until it does.")
        return RetryAfter(_DEAD_TOKEN_SECONDS, WHOLE_BOT.key)
    if status == HTTPStatus.FORBIDDEN:
        return _WHEN_FORBIDDEN.get(call, NotAllowed)(text)
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return Rejected(text)
    # Discord gives every refusal of its own a code, so one without comes from something on the way.
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or not code:
        return Unavailable(text)
    return Rejected(text)


def setup_failure(status: int, code: int) -> SetupError | Unavailable:
    if status == HTTPStatus.UNAUTHORIZED:
        return SetupError(BAD_TOKEN)
    if status == HTTPStatus.NOT_FOUND:
        return SetupError("Discord's API is not at that address. TASKCARD_DISCORD_API_URL must end in /api/v10.")
    return Unavailable(f"Discord answered {status} with code {code}")


def out_of_reach(error: BaseException) -> Unavailable:
    # The error's own text may hold a URL, and some of Discord's hold a token.
    return Unavailable(f"Discord is out of reach ({type(error).__name__})")
