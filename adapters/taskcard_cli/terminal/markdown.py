"""Messages as finished lines of the terminal, so that all of the work can be done off the event loop.

Links are spelt out, so that no address is hidden.
"""

import io
from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console, JustifyMethod
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax
from rich.table import Column, Table
from rich.text import Text
from textual.strip import Strip

from taskcard.markdown.parser import cleaned
from taskcard.markdown.tables import laid_out
from taskcard.markdown.tree import Block, Quote, Span

_STYLES = {"bold": "bold", "italic": "italic", "strike": "strike", "code": "cyan"}
_DIM = Style(dim=True)
_NARROWEST_TEXT = 10
_HIGHLIGHTED_CHARACTERS = 8_000  # lexers are slow, and some are more than linear
_BOXED_CELLS = 1_000


def typed_lines(text: str, width: int) -> list[Strip]:
    return [Strip(line) for line in _wrapped(_console(width), Text(cleaned(text)), width)]


def answer_lines(blocks: Sequence[Block], width: int) -> list[Strip]:
    console, lines = _console(width), []
    previous: Block | None = None
    for block in blocks:
        if block.gap_after(previous) == "\n\n":
            in_one_quote = previous is not None and block.is_quoted and previous.parents[:1] == block.parents[:1]
            lines.append(Strip([Segment("▌", _DIM)] if in_one_quote else []))
        first = rest = ""
        for depth, parent in enumerate(block.parents, -len(block.parents)):
            mark = "▌ " if isinstance(parent, Quote) else parent.marker("•")
            blank = mark if isinstance(parent, Quote) else " " * len(mark)
            first, rest = first + (mark if depth >= -block.opens else blank), rest + blank
        room = max(width - len(rest), min(width, _NARROWEST_TEXT))
        for number, line in enumerate(_lines(console, block, room)):
            margin = rest if number else first
            lines.append(Strip([Segment(margin[len(margin) + room - width :], _DIM), *line]))
        previous = block
    return lines


def _lines(console: Console, block: Block, width: int) -> Iterator[list[Segment]]:
    columns = len(block.alignments)
    if block.kind == "table" and len(block.rows) * columns <= _BOXED_CELLS and columns * _NARROWEST_TEXT <= width:
        return iter(console.render_lines(_table(block), console.options.update_width(width), pad=False))
    if block.kind in ("table", "code"):
        return _wrapped(console, _code(laid_out(block) if block.kind == "table" else block), width)
    if block.kind == "rule":
        return iter([[Segment("─" * min(width, 40), _DIM)]])
    return _wrapped(console, _text(block.spans, "bold underline" if block.kind == "heading" else ""), width)


def _code(block: Block) -> Text:
    if not block.language or len(block.code) > _HIGHLIGHTED_CHARACTERS:
        return Text(block.code, _STYLES["code"] if not block.header else "")
    text = Syntax("", block.language, theme="ansi_dark").highlight(block.code)
    text.rstrip()
    return text


def _table(block: Block) -> Table:
    header, *rows = block.rows
    sides: list[JustifyMethod] = [alignment or "left" for alignment in block.alignments]
    columns = (Column(_text(cell), justify=side, overflow="fold") for cell, side in zip(header, sides, strict=False))
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _text(spans: Sequence[Span], style: str = "") -> Text:
    return Text.assemble(
        *((span.spelt_out, " ".join(map(_STYLES.__getitem__, span.styles))) for span in spans), style=style
    )


def _wrapped(console: Console, text: Text, width: int) -> Iterator[list[Segment]]:
    for line in text.wrap(console, width, justify="default", overflow="fold", tab_size=4, no_wrap=False):
        yield list(Segment.apply_style(line.render(console), console.get_style(line.style)))


def _console(width: int) -> Console:
    return Console(file=io.StringIO(), width=width, markup=False, emoji=False, highlight=False)
