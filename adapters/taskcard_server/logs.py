"""Logs on standard error, as text or JSON, with no secret in them."""

import json
import logging
import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from queue import SimpleQueue

from pydantic import SecretStr

from taskcard_server.settings import Settings

HIDDEN = "[hidden]"
_SHORTEST_SECRET = 8  # hiding a shorter value would garble ordinary words
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_SECRET_SHAPES = (
    r"\d{5,}(?::|%3A)[\w-]{30,}",  # a Telegram token, which is part of every request's URL
    r"\b(?:xox[a-z]|xapp)-[\w-]+",
    r"(?:(?<=token=)|(?<=ticket=)|(?<=password=)|(?<=Bearer ))[^\s&'\"]+",
    r"(?<=://)[^\s/@:]*:[^\s/]+(?=@)",
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_USUAL_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class Redactor:
    """Hides these secrets, and whatever has the shape of one."""

    def __init__(self, secrets: Iterable[str]) -> None:
        known = sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True)
        self._secret = re.compile("|".join([*map(re.escape, known), *_SECRET_SHAPES]))

    def __call__(self, value: object) -> str:
        return self._secret.sub(HIDDEN, str(value))


class Formatter(logging.Formatter):
    """Whatever a record got through `extra` becomes a field of its own."""

    def __init__(self, secrets: Iterable[str], *, as_json: bool) -> None:
        super().__init__()
        self._hide = Redactor(secrets)
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        message = self._hide(record.getMessage())
        extras = ((name, value) for name, value in vars(record).items() if name not in _USUAL_FIELDS)
        fields = {name: value if isinstance(value, int | float) else self._hide(value) for name, value in extras}
        trace = self._hide(self.formatException(record.exc_info)) if record.exc_info else ""
        if self._as_json:
            entry = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
            return json.dumps(fields | entry | ({"exception": trace} if trace else {}))
        line = " ".join([time, record.levelname, f"{record.name}:", message, *(f"{k}={v}" for k, v in fields.items())])
        return "\n    ".join(_CONTROL.sub(lambda c: ascii(c[0])[1:-1], each) for each in [line, *trace.splitlines()])


class _OursOrWarnings(logging.Filter):
    """Below a warning, libraries log whole requests, with tokens and people's private text."""

    def filter(self, record: logging.LogRecord) -> bool:
        return record.name.startswith("taskcard") or record.levelno >= logging.WARNING


def secrets_of(settings: Settings) -> list[str]:
    ours = [value for name, value in settings if isinstance(value, SecretStr) and name != "database_url"]
    others = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    return [secret.get_secret_value() for secret in ours] + others


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(secrets_of(settings), as_json=settings.log_format == "json"))
    handler.addFilter(_OursOrWarnings())
    logging.basicConfig(level=settings.log_level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(True)


def queue_warnings(settings: Settings) -> SimpleQueue[str]:
    """In place of standard error, for a program that fills the terminal."""
    lines, hide = SimpleQueue[str](), Redactor(secrets_of(settings))

    class Queueing(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            lines.put(hide(record.getMessage()))

    logging.basicConfig(level=logging.WARNING, handlers=[Queueing()], force=True)
    return lines
