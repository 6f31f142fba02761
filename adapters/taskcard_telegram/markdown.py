"""Telegram's HTML: text that stays text, the limits of one message, and an agent's answer in its few tags."""

import html
import re
from collections.abc import Sequence

from taskcard.platform import Block, Span, drawn, split_markdown, utf8_bytes, utf16_units

TEXT_UNITS = 4096  # UTF-16, without the tags
SOURCE_BYTES = 32_768  # with the tags
ENTITIES = 100  # Telegram ignores any further tags

_JOINER = "\u2060"  # draws nothing, and ends a mention before it starts
# With no markup at all, Telegram makes `@name` ping someone and `/word` send a command when tapped.
_LIVE = re.compile(r"(?P<url>https?://[^\s<>\"]+)|(?<![A-Za-z0-9_])@(?![ \n])\w*|(?<![\w/<])/[A-Za-z0-9_]+(?![\w/])")
_GUARD = re.compile(r"<code>([@/])(\w*)</code>")
_GUARDED_URL = re.compile(rf'<a href="[^"]*">(https?://[^<]*@{_JOINER}[^<]*)</a>')
_TAG = re.compile(r"<[^>]*>")
_STYLE_TAGS = {"bold": "b", "italic": "i", "strike": "s"}
_INDENT = "    "


def escape(text: str) -> str:
    """Enough inside `code` and `pre`, where Telegram looks for nothing."""
    return html.escape(_cleaned(text), quote=False)


def literal(text: str) -> str:
    """Mentions and commands are set as code, which keeps every character as it is for whoever copies it."""
    text, parts, end = _cleaned(text), [], 0
    for match in _LIVE.finditer(text):
        parts += [escape(text[end : match.start()]), _defused(match)]
        end = match.end()
    return "".join([*parts, escape(text[end:])])


def label(text: str) -> str:
    """The text of a link. It can hold no code, and is live again if Telegram dislikes the address."""
    return escape(text).replace("@", "@" + _JOINER)


def link(url: str, inner: str) -> str:
    return f'<a href="{html.escape(url)}">{inner}</a>'


def finished(source: str) -> str:
    """A whole message. Where there are too many mentions to set as code, each gets an invisible break instead."""
    if fits(source):
        return source
    return _GUARDED_URL.sub(r"\1", _GUARD.sub(rf"\1{_JOINER}\2", source))


def visible(source: str) -> str:
    return html.unescape(_TAG.sub("", source))


def fits(source: str) -> bool:
    return (
        utf8_bytes(source) <= SOURCE_BYTES
        and _entities(source) <= ENTITIES
        and utf16_units(visible(source)) <= TEXT_UNITS
    )


def _cleaned(text: str) -> str:
    return drawn(text).replace("\u2028", "\n").replace("\u2029", "\n")


def _defused(match: re.Match[str]) -> str:
    if not match["url"]:
        return f"<code>{match[0]}</code>"
    return link(match[0], label(match[0])) if "@" in match[0] else escape(match[0])


def _entities(source: str) -> int:
    return source.count("</")


def messages(markdown: str) -> list[str]:
    """An answer as the HTML of one message after another."""
    return [_html(part) for part in split_markdown(markdown, lambda part: fits(_html(part)))]


def _html(blocks: Sequence[Block]) -> str:
    pieces: list[str] = []
    previous, quoted = None, False
    for block in blocks:  # Telegram's quotes do not nest
        pieces += "</blockquote>" if quoted and not block.is_quoted else "", block.gap_after(previous)
        pieces += "<blockquote>" if block.is_quoted and not quoted else "", _block(block)
        previous, quoted = block, block.is_quoted
    return "".join(pieces) + ("</blockquote>" if quoted else "")


def _block(block: Block) -> str:
    first, rest = block.margins("•", _INDENT)
    if block.kind == "code":
        code = escape(block.code)
        code = f'<code class="language-{block.language}">{code}</code>' if block.language else code
        return (f"{first}\n" if first.strip() else "") + f"<pre>{code}</pre>"
    text = "".join(map(_span, block.spans)).replace("\n", "\n" + rest)
    return first + (f"<b>{text}</b>" if block.kind == "heading" else text)


def _span(span: Span) -> str:
    if span.url.lower().startswith("http"):
        source = link(span.url, label(span.text))
    else:
        source = f"<code>{escape(span.spelt_out)}</code>" if "code" in span.styles else literal(span.spelt_out)
    for style in reversed(span.styles):
        if tag := _STYLE_TAGS.get(style):
            source = f"<{tag}>{source}</{tag}>"
    return source
