"""Discord's Markdown: plain text that stays plain, and an agent's answer in Discord's dialect."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

from taskcard.platform import Block, ListItem, Span, Style, split_markdown, utf16_units

CONTENT_UNITS = 2_000

# Discord drops a backslash before any punctuation. Each match ends in the character that gets one.
_MARKUP = re.compile(
    r"""
      [\\*_~|`<>\[@]
    | \#(?![0-9])                                 # a heading or small print, but not "#3"
    | ^[^\S\n]*(?:[-+=]|[0-9]+[.)](?!\S))         # a list
    | :(?=//|[^\s:]+:)                            # a link or an emoji code
    | &(?=\#?\w+;)                                # an entity
    | (?:(?<=discord)|(?<=discordapp))\.(?=\w)    # an invite, which unfolds even without "https://"
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_DEEPEST_HEADING = 3
_MARKS: tuple[tuple[Style, str], ...] = (("strike", "~~"), ("bold", "**"), ("italic", "*"))


def fits(content: str) -> bool:
    return utf16_units(content) <= CONTENT_UNITS


def escape(text: str) -> str:
    """Text that Discord shows as it is. It is at most twice as long."""
    return _MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", text)


def code_block(code: str, language: str = "") -> str:
    # Nothing can be escaped in a block, and any three backticks would end it.
    unfenced = re.sub("(?<=``)(?=`)", "\u200b", code.rstrip("\n"))
    return f"```{language}\n{unfenced}\n```"


def messages(markdown: str) -> list[str]:
    """An answer as the `content` of one message after another."""
    return [_content(part) for part in split_markdown(markdown, lambda part: fits(_content(part)))]


def _content(blocks: Sequence[Block]) -> str:
    text: list[str] = []
    previous: Block | None = None
    shown: set[ListItem] = set()  # Discord indents only under an item of the same message
    for block in blocks:
        new = block.new_items
        margin = "".join(" " * len(item.marker("-")) for item in block.items if item in shown)
        markers = "".join(item.marker("-") for item in new)
        shown.update(new)
        if block.kind == "code":  # with no margin, which Discord would show as part of the code
            body = (f"{margin}{markers}\n" if markers else "") + code_block(block.code, block.language)
        else:
            body = margin + markers + _prose(block).replace("\n", "\n" + margin + " " * len(markers))
        gap = block.gap_after(previous)
        if block.is_quoted:  # Discord's quotes do not nest, and begin only at the start of a line
            body = "> " + body.replace("\n", "\n> ")
            gap = gap.replace("\n\n", "\n> \n") if previous and previous.parents[:1] == block.parents[:1] else gap
        text += gap, body
        previous = block
    return "".join(text)


def _prose(block: Block) -> str:
    text = _styled(block.spans, _MARKS)
    return f"{'#' * min(block.level, _DEEPEST_HEADING)} {text}".replace("\n", " ") if block.level else text


def _styled(spans: Iterable[Span], marks: tuple[tuple[Style, str], ...]) -> str:
    if not marks:
        return _joined(map(_span, spans))
    (style, mark), inner = marks[0], marks[1:]
    runs = groupby(spans, lambda span: style in span.styles)
    return _joined(_marked(_styled(run, inner), mark) if has_it else _styled(run, inner) for has_it, run in runs)


def _marked(text: str, mark: str) -> str:
    """Line by line, and with white space outside the marks."""
    lines = text.split("\n")
    return "\n".join(line.replace(core, mark + core + mark, 1) if (core := line.strip()) else line for line in lines)


def _joined(pieces: Iterable[str]) -> str:
    """Marks that touch would be read as one."""
    text = ""
    for piece in pieces:
        text += "\u200b" + piece if piece[:1] == text[-1:] and text[-1:] in ("*", "`", "~") else piece
    return text


def _span(span: Span) -> str:
    if span.url.lower().startswith("http"):
        return _link(span)
    if "code" not in span.styles:
        return escape(span.spelt_out)
    parted = re.sub("(?<=`)(?=`)", "\u200b", span.spelt_out)
    return f"`` {parted} ``" if "`" in parted else f"`{parted}`"


def _link(link: Span) -> str:
    """Without the angle brackets, Discord would take all up to the next space for the address."""
    if link.is_address:
        return f"<{link.url}>"
    # In a link's text Discord shows every backslash, and an emoji or an address there breaks the link.
    if escape(link.text) != link.text or any(c == "]" or unicodedata.category(c) == "So" for c in link.text):
        return f"{escape(link.text)} (<{link.url}>)"
    return f"[{link.text}](<{link.url}>)"
