"""Keeps the Bot API client's secrets out of logs. The token is part of every URL, which the libraries quote."""

import logging
from dataclasses import dataclass, field

_LOGGERS = ("httpx", "telegram.Bot", "telegram.request.BaseRequest")


def without_token(text: str, token: str) -> str:
    # Before the colon is the bot's public id, and a URL may spell the colon as %3A.
    return text.replace(token.rpartition(":")[2] or token, "[hidden]")


@dataclass(frozen=True)
class _TokenFilter:
    token: str = field(repr=False)

    def filter(self, record: logging.LogRecord) -> bool:
        message = record.getMessage()
        if (hidden := without_token(message, self.token)) != message:
            record.msg, record.args = hidden, ()
        return True


def keep_token_out_of_logs(token: str) -> None:
    for name in _LOGGERS:
        logging.getLogger(name).addFilter(_TokenFilter(token))


def keep_messages_out_of_logs() -> None:
    """At the debug level the library logs every message whole, and a panel holds descriptions."""
    logging.getLogger("telegram.Bot").setLevel(logging.INFO)
