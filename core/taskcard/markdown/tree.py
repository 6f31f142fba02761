"""Parsed Markdown. The tree is held as its leaves in reading order, each of which names its ancestors.

So any slice of a document is a document too, and nothing that walks one needs to recurse.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["paragraph", "heading", "code", "table", "rule"]
Style = Literal["bold", "italic", "strike", "code"]
Alignment = Literal["", "left", "center", "right"]


class Span(NamedTuple):
    """Text of one appearance. A link is one span, and leads only to the web or to mail."""

    text: str
    styles: tuple[Style, ...] = ()
    url: str = ""

    @property
    def is_address(self) -> bool:
        return self.text in (self.url, self.url.removeprefix("mailto:"))

    @property
    def spelt_out(self) -> str:
        """For where there can be no link."""
        return f"{self.text} ({self.url})" if self.url and not self.is_address else self.text


Spans = tuple[Span, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Quote:
    pass


@dataclass(frozen=True, slots=True, eq=False)
class Item:
    list_id: int  # the same for all items of one list
    number: int | None  # None for a bullet

    def marker(self, bullet: str) -> str:
        return f"{bullet} " if self.number is None else f"{self.number}. "


class Block(NamedTuple):
    kind: Kind
    spans: Spans = ()
    parents: tuple[Quote | Item, ...] = ()  # the outermost first
    opens: int = 0  # how many of the innermost parents begin with this block
    line: int = 0  # where it begins in the source
    level: int = 0  # of a heading
    language: str = ""  # of code
    rows: tuple[tuple[Spans, ...], ...] = ()  # of a table, the header first. None is longer than the header
    alignments: tuple[Alignment, ...] = ()  # of a table's columns
    header: str = ""  # of a table that was laid out as code: the lines that stand above each of its parts

    @property
    def code(self) -> str:
        return (self.header + spelt_out(self.spans)).rstrip("\n")

    @property
    def is_quoted(self) -> bool:
        return any(isinstance(parent, Quote) for parent in self.parents)

    @property
    def items(self) -> list[Item]:
        return [parent for parent in self.parents if isinstance(parent, Item)]

    @property
    def new_items(self) -> list[Item]:
        """The items whose markers stand before this block."""
        return [parent for parent in self.parents[len(self.parents) - self.opens :] if isinstance(parent, Item)]

    def margins(self, bullet: str, indent: str) -> tuple[str, str]:
        """What stands before its first line and before its other lines, where lists are drawn as text."""
        items, new = self.items, self.new_items
        first = indent * (len(items) - len(new)) + "".join(item.marker(bullet) for item in new)
        return first, indent * len(items)

    def gap_after(self, previous: "Block | None") -> str:
        """An empty line stands between blocks, except within a list."""
        if previous is None:
            return ""
        ours, theirs = self.items, previous.items
        return "\n" if ours and theirs and ours[0].list_id == theirs[0].list_id else "\n\n"


def spelt_out(spans: Iterable[Span]) -> str:
    return "".join(span.spelt_out for span in spans)


def blocks_to_text(blocks: Iterable[Block]) -> str:
    """For a reader that shows no formatting. Tables must have been laid out."""
    pieces: list[str] = []
    previous = None
    for block in blocks:
        first, rest = block.margins("-", "  ")
        text = block.code if block.kind == "code" else spelt_out(block.spans)
        pieces += block.gap_after(previous), first, text.replace("\n", "\n" + rest)
        previous = block
    return "".join(pieces)
