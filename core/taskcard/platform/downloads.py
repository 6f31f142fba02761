"""Fetching a file that someone sent: from the platform's own hosts alone, and within a limit."""

import re
from collections.abc import AsyncIterable, Iterable
from urllib.parse import urlsplit

from taskcard.turns.files import FileTooLarge

_DEFAULT_PORTS = {"http": 80, "https": 443}
# URL parsers disagree about these, so the HTTP client might dial another host than the one checked.
_AMBIGUOUS = re.compile(r"[\x00-\x20\x7f\\]")


async def read_limited(chunks: AsyncIterable[bytes], limit: int) -> bytes:
    """Raises FileTooLarge as soon as more than `limit` bytes have come, whatever size was promised."""
    data = bytearray()
    async for chunk in chunks:
        if len(data) + len(chunk) > limit:
            raise FileTooLarge(f"The file has more than {limit:,} bytes.")
        data += chunk
    return bytes(data)


def is_on(url: str, origins: Iterable[str]) -> bool:
    """Whether `url` has exactly the scheme, host and port of one of `origins`, and no user or password."""
    origin = _origin(url)
    return origin is not None and origin in map(_origin, origins)


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or "@" in parts.netloc:
        return None
    if _AMBIGUOUS.search(url.partition("//")[0] + parts.netloc) or re.search(r"[\t\r\n]", url):
        return None
    return parts.scheme, parts.hostname, _DEFAULT_PORTS[parts.scheme] if port is None else port
