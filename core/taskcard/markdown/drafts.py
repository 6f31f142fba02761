"""An answer that is still being written, drawn without reading all of it again at each word."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from taskcard.markdown.parser import cleaned, parse
from taskcard.markdown.tree import Block, Kind, Span

_PARSED_AT_EACH_CHANGE = 2_000  # characters

T = TypeVar("T")


class Draft(Generic[T]):
    """It is drawn in pieces, and most changes touch only the last.

    Pieces are parsed apart, so a reference link may stay as written until the answer is whole.
    """

    def __init__(self, draw: Callable[[Sequence[Block]], T]) -> None:
        self._draw = draw
        self._restart()

    def _restart(self) -> None:
        self._settled: list[T] = []
        self._end: list[T] = []
        self._markdown, self._open, self._parsed = "", "", 0
        self._kind: Kind = "paragraph"

    @property
    def pieces(self) -> list[T]:
        return self._settled + self._end

    def update(self, markdown: str) -> None:
        if not markdown.startswith(self._markdown):
            self._restart()
        if markdown == self._markdown:
            return
        self._open += cleaned(markdown[len(self._markdown) :])
        self._markdown = markdown
        if self._parsed > _PARSED_AT_EACH_CHANGE and len(self._open) < self._parsed * 9 // 8:
            # One long block is parsed again only when it has grown by an eighth. Until then, new text is as written.
            self._end = [self._end[0], self._draw([Block(self._kind, (Span(self._open[self._parsed :]),))])]
            return
        blocks = parse(self._open)
        if len(self._open) > _PARSED_AT_EACH_CHANGE:
            blocks = self._settle(blocks)
        self._parsed, self._end = len(self._open), [self._draw(blocks)]
        self._kind = "code" if blocks and blocks[-1].kind in ("code", "table") else "paragraph"

    def _settle(self, blocks: list[Block]) -> list[Block]:
        """Up to the last outermost block or item whose first line is whole."""
        lines = self._open.split("\n")
        for index in range(len(blocks) - 1, 0, -1):
            block = blocks[index]
            if block.opens == len(block.parents) and 0 < block.line < len(lines) - 1:
                self._settled.append(self._draw(blocks[:index]))
                self._open = "\n".join(lines[block.line :])
                return blocks[index:]
        return blocks
