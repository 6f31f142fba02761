"""How text is judged, cleaned and shortened, wherever it is stored or drawn."""

import json
import re
import unicodedata
from collections.abc import Callable
from functools import cache

ELLIPSIS = "…"
NAME_CHARACTERS = 64
_ONE_LINE_JSON = 80

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
BREAKS_A_LINE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")
_UNDRAWABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
# Unicode files these as letters, marks or symbols, yet they draw nothing.
_FILLERS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff]"
)
# Unicode does not take these apart into a letter and its accent.
_PLAIN_LETTERS = dict(zip("łøđħŧ\u0131", "lodhti", strict=True))


def is_blank(text: str) -> bool:
    return all(c.isspace() or unicodedata.category(c) in ("Cf", "Cc") or _FILLERS.match(c) for c in text)


def drawn(text: str) -> str:
    """Text as it may be shown: its lines stay, direction overrides go, and control characters become visible."""
    return _UNDRAWABLE.sub("\ufffd", _DIRECTION_OVERRIDES.sub("", re.sub("\r\n?", "\n", text)))


def one_line(text: str) -> str:
    return " ".join(drawn(text).split())


def clean_name(name: str) -> str:
    """A person's name comes from a platform, so it is mended rather than refused."""
    return "" if is_blank(name) else shorten(one_line(name), NAME_CHARACTERS)


def utf16_units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf8_bytes(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def fitting_length(text: str, limit: int, size: Callable[[str], int]) -> int:
    """The length of the longest start of `text` whose size is within `limit`. No character is smaller than 1."""
    low, high = 0, min(len(text), limit)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if size(text[:middle]) <= limit else (low, middle - 1)
    return low


def shorten(text: str, limit: int, size: Callable[[str], int] = len) -> str:
    if len(text) <= limit and size(text) <= limit:
        return text
    return text[: fitting_length(text, limit - size(ELLIPSIS), size)] + ELLIPSIS


def folded(text: str) -> str:
    """The form in which a filter compares text: no letter case and no accents."""
    text = unicodedata.normalize("NFKD", text).casefold()
    return text if text.isascii() else text.translate(_without_accents())


@cache
def _without_accents() -> dict[int, str | None]:
    accents = {point: None for point in range(0x20000) if unicodedata.combining(chr(point))}
    return {**accents, **{ord(letter): plain for letter, plain in _PLAIN_LETTERS.items()}}


def in_parts(text: str, units: int) -> list[str]:
    """Cut into pieces of at most so many UTF-16 units, with nothing dropped."""
    parts = []
    while text:
        length = fitting_length(text, units, utf16_units)
        if length < len(text):  # end at a space if there is one near
            length = max(text.rfind(gap, length * 3 // 4, length) for gap in " \n") + 1 or length
        parts.append(text[:length])
        text = text[length:]
    return parts or [""]


def literal_json(value: object) -> str:
    """JSON in which every character that draws nothing, or redirects other text, is written as its escape."""
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > _ONE_LINE_JSON:
        text = json.dumps(value, ensure_ascii=False, indent=2)
    unseen = {c for c in set(text) if c not in "\n " and (not c.isprintable() or _FILLERS.match(c))}
    return text.translate({ord(character): json.dumps(character)[1:-1] for character in unseen})
