"""Where a web address in running text ends, and which addresses may be links."""

from collections.abc import Iterator
from urllib.parse import quote

import regex

from taskcard.markdown.tree import Span

UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"

# Punctuation and symbols outside ASCII belong to the sentence, but for the few that titles of articles have.
_CHARACTER = r"(?:[\w!#$%&'+,./:;=?@^|~\u00b7\u2013\u30fb-]|\*(?!\*)|\\[_*~&#])"
_BARE = regex.compile(
    rf"""https?://(?=[\w\[])
    (?: [a-z0-9.:-]++ (?<=[a-z0-9]) (?=[{UNSPACED_SCRIPTS}])      # a host, and then the sentence goes on
      | (?: {_CHARACTER} | \({_CHARACTER}*+\) | \[{_CHARACTER}*+\](?!\() )++   # a bracket counts only in a pair
    )""",
    regex.VERBOSE | regex.IGNORECASE,
)
_ENDS_A_SENTENCE = ".,;:!?'*~|\\"
_LINKABLE = regex.compile(r"(?:https?://|mailto:).", regex.IGNORECASE)
_UNSAFE = regex.compile(r"[\s<>\"|`\\\p{Cc}]")


def bare_url_at(text: str, start: int, end: int) -> str:
    """The address that begins at `start`, as it is written, or ""."""
    found = _BARE.match(text, start, end)
    return found[0].rstrip(_ENDS_A_SENTENCE) if found else ""


def link_target(address: str) -> str:
    """The address in a form that no platform's markup cuts short, or "" if it must not be a link."""
    return _UNSAFE.sub(lambda found: quote(found[0]), address) if _LINKABLE.match(address) else ""


def as_typed(text: str) -> Iterator[Span]:
    """Text that is not Markdown. Every character stays, and web addresses are links."""
    end = 0
    for found in _BARE.finditer(text):
        address = found[0].rstrip(_ENDS_A_SENTENCE)
        yield Span(text[end : found.start()])
        yield Span(address, url=link_target(address))
        end = found.start() + len(address)
    yield Span(text[end:])
