"""Cutting a parsed answer into messages. Each part keeps its styles, links, lists, quotes and table header."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from taskcard.markdown.tables import laid_out
from taskcard.markdown.tree import Block, Span
from taskcard.text import is_blank

Fits = Callable[[Sequence[Block]], bool]

# Cuts are looked for in the text of all blocks, in which a control character ends each. No text has these.
_BEFORE_BLOCK, _BEFORE_ITEM, _BEFORE_NESTED, _AFTER_HEADING = "\x01\x02\x03\x04"
# The best first. Each is used only if it leaves a message at least half full.
_BREAKS = [
    re.compile(pattern)
    for pattern in (_BEFORE_BLOCK, _BEFORE_ITEM, _BEFORE_NESTED, "\n", r"[.!?…؟।] |[\u3002\uff01\uff1f]", r"[ \t\x04]")
]
_GRAPHEME = regex.compile(r"\X")
_FITS_NO_MESSAGE = 16_384  # characters: so long a text is not even tried
_FITS_ANY_MESSAGE = 200
_RULE = Span("———")


def split(blocks: Sequence[Block], fits: Fits) -> list[list[Block]]:
    """Parts of only paragraphs, headings and code. Nothing but white space is dropped.

    The cut is between blocks if possible, else between lines, sentences, words or graphemes. A code block, a table,
    a row, a link or a piece of inline code stays whole if it fits one message.
    """
    return list(_Splitter([_splittable(block, fits) for block in blocks], fits).parts())


def _splittable(block: Block, fits: Fits) -> Block:
    """Gives up what would be repeated in each part, where that leaves too little room."""
    if block.kind == "rule":
        return block._replace(kind="paragraph", spans=(_RULE,))
    if block.kind == "table":
        block = laid_out(block)
        header = Span(block.header)
        if len(block.header) > _FITS_NO_MESSAGE or not fits([block._replace(spans=(header,))]):
            return block._replace(header="", spans=(header, *block.spans))
        return block

    def has_room(link: Span) -> bool:
        sample = link if link.is_address else link._replace(text=link.text[: 2 * _FITS_ANY_MESSAGE])
        return len(link.url) <= _FITS_NO_MESSAGE // 4 and fits([block._replace(spans=(sample,))])

    if all(len(span.url) <= _FITS_ANY_MESSAGE for span in block.spans):
        return block
    return block._replace(
        spans=tuple(s if not s.url or has_room(s) else Span(s.spelt_out, ("code",)) for s in block.spans)
    )


class _Splitter:
    def __init__(self, blocks: list[Block], fits: Fits) -> None:
        self._blocks, self._fits = blocks, fits
        ends = [_end_of(block, following) for block, following in pairwise([*blocks, Block("rule")])]
        texts = ["".join(span.text for span in block.spans) + end for block, end in zip(blocks, ends, strict=True)]
        self._text = "".join(texts)
        self._starts = [0, *accumulate(map(len, texts))]
        self._known_span_starts: dict[int, list[int]] = {}

    def parts(self) -> Iterator[list[Block]]:
        start, reach = 0, 2_048
        while start < len(self._text):
            end = self._furthest(start, reach)
            reach = end - start
            # Less text nearly always fits too, but half of an address is longer than the whole, as a link.
            while (cut := self._best_cut(start, end)) > start + 1 and not self._fit(start, cut):
                end = start + max(1, (min(cut, end) - start) * 9 // 10)
            if part := [block for block in self._slice(start, cut) if _shows_something(block)]:
                yield part
            start = cut

    def _fit(self, start: int, end: int) -> bool:
        return end - start <= _FITS_NO_MESSAGE and self._fits(self._slice(start, end))

    def _furthest(self, start: int, reach: int) -> int:
        """To within a few percent. Parts are alike, so it looks near `reach` first, and then in steps that double."""
        fitting, too_far = start + 1, len(self._text) + 1
        end, step = min(start + reach, len(self._text)), 1 + reach // 34
        while True:
            fits = self._fit(start, end)
            fitting, too_far = (end, too_far) if fits else (fitting, end)
            if too_far - fitting <= (1 if too_far > len(self._text) else 1 + (fitting - start) // 32):
                return fitting
            end, step = min(end + step, len(self._text)) if fits else end - step, step * 2
            if not fitting < end < too_far:
                end = (fitting + too_far) // 2

    def _best_cut(self, start: int, end: int) -> int:
        if end == len(self._text):
            return end
        cut = self._best_break(start, end)
        for first, last in self._kept_whole(cut):
            if start <= first < cut < last and self._fit(first, last):
                return first if first > start else last
        return cut

    def _best_break(self, start: int, end: int) -> int:
        for pattern in _BREAKS:
            if found := [match.end() for match in pattern.finditer(self._text, (start + end) // 2, end)]:
                return found[-1]
        graphemes = _GRAPHEME.finditer(self._text[start : end + 1])
        return max((start + match.end() for match in graphemes if start + match.end() <= end), default=end)

    def _kept_whole(self, offset: int) -> Iterator[tuple[int, int]]:
        """The stretches around an offset that had better not be cut, the largest first."""
        index = bisect_right(self._starts, offset) - 1
        block = self._blocks[index]
        if block.kind == "code":
            if index and self._blocks[index - 1].kind == "heading":
                yield self._starts[index - 1], self._starts[index + 1]
            yield self._starts[index], self._starts[index + 1]
        starts = self._span_starts(index)
        place = bisect_right(starts, offset) - 1
        if place < len(block.spans) and (block.spans[place].url or "code" in block.spans[place].styles):
            yield starts[place], starts[place + 1]

    def _span_starts(self, index: int) -> list[int]:
        if index not in self._known_span_starts:
            lengths = (len(span.text) for span in self._blocks[index].spans)
            self._known_span_starts[index] = list(accumulate(lengths, initial=self._starts[index]))
        return self._known_span_starts[index]

    def _slice(self, start: int, end: int) -> list[Block]:
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        blocks = self._blocks[first : last + 1]
        blocks[0], blocks[-1] = self._clipped(first, start, end), self._clipped(last, start, end)
        return blocks

    def _clipped(self, index: int, start: int, end: int) -> Block:
        block, starts = self._blocks[index], self._span_starts(index)
        places = range(max(0, bisect_right(starts, start) - 1), min(len(block.spans), bisect_left(starts, end)))
        spans = [
            block.spans[place]._replace(text=self._text[max(start, starts[place]) : min(end, starts[place + 1])])
            for place in places
        ]
        if spans and block.kind != "code":
            if start > starts[0]:
                spans[0] = spans[0]._replace(text=spans[0].text.lstrip())
            if end < starts[-1]:
                spans[-1] = spans[-1]._replace(text=spans[-1].text.rstrip())
        opens = block.opens if start <= starts[0] else 0
        return block._replace(spans=tuple(span for span in spans if span.text), opens=opens)


def _end_of(block: Block, following: Block) -> str:
    if block.kind == "heading" and following.kind != "rule":
        return _AFTER_HEADING
    if following.gap_after(block) == "\n\n":
        return _BEFORE_BLOCK
    return _BEFORE_ITEM if len(following.new_items) == len(following.items) else _BEFORE_NESTED


def _shows_something(block: Block) -> bool:
    return bool(block.new_items) or not all(is_blank(span.text) for span in block.spans)
