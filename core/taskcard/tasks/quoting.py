"""Putting people's and models' text before a model, so that it cannot pose as markup or instructions."""

import html
import json

from taskcard.text import drawn, shorten, utf8_bytes

_LABEL_BYTES = 130


def _escaped(text: str) -> str:
    lines = text.replace("\u2028", "\n").replace("\u2029", "\n")
    return html.escape(json.dumps(lines, ensure_ascii=False)[1:-1], quote=False)


def escaped_bytes(text: str) -> int:
    return utf8_bytes(_escaped(text))


def quoted(text: str, limit: int = _LABEL_BYTES) -> str:
    """One line in double quotes, with at most `limit` bytes between them."""
    return f'"{_escaped(shorten(drawn(text), limit, escaped_bytes))}"'
