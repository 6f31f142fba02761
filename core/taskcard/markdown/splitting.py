"""Cutting a long answer into messages, each of which is sound Markdown on its own."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

_FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<item>(?:[-*+]|\d{1,9}[.)])[ \t]+)?(?P<marks>`{3,}|~{3,})(?P<info>.*)")
# Where to cut, the best first. Each is used only if it leaves a message at least half full.
_BREAKS = (re.compile(r"\n[ \t]*\n"), re.compile(r"\n"), re.compile(r"[.!?…][ \t]|[。！？]"), re.compile(r"[ \t]"))
_FIRST_GUESS = 1024
_LONGEST_FENCE_LINE = 80
_LONGEST_CLUSTER = 32
_JOINER = "\u200d"
_EMOJI_MODIFIER = re.compile("[\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")  # a skin tone, or a region's tag
_FLAG_HALVES = "".join(map(chr, range(0x1F1E6, 0x1F200)))


class _Block(NamedTuple):
    """A fenced code block, by offsets into the text."""

    start: int
    code_start: int
    code_end: int
    end: int
    opening: str
    closing: str


def split_markdown(text: str, fits: Callable[[str], bool]) -> list[str]:
    """Cut between paragraphs if possible, else between lines, sentences or words. Only white space is dropped.

    A code block that fits one message stays whole. A longer one is closed at each cut, and opened again after it.
    """
    text = text.replace("\r\n", "\n").rstrip()
    splitter, parts, start = _Splitter(text, fits), [], 0
    while start < len(text):
        end = splitter.cut(start)
        if part := splitter.part(start, end):
            parts.append(part)
        start = splitter.resume(end)
    return parts


class _Splitter:
    def __init__(self, text: str, fits: Callable[[str], bool]) -> None:
        self._text, self._fits, self._blocks = text, fits, _code_blocks(text)

    def part(self, start: int, end: int) -> str:
        body, begins_in, ends_in = self._text[start:end], self._around(start), self._around(end)
        if not body.strip():
            return ""
        body = f"{begins_in.opening}\n{body}" if begins_in else body.lstrip("\n")
        return body.removesuffix("\n") + "\n" + ends_in.closing if ends_in else body.rstrip()

    def cut(self, start: int) -> int:
        end = self._furthest(start)
        while True:
            cut = self._best_break(start, end)
            # Less text nearly always fits too, but half of a link can be longer than the whole, once drawn.
            if cut == start + 1 or self._fit(start, cut):
                return cut
            end = start + max(1, (cut - start) * 9 // 10)

    def resume(self, end: int) -> int:
        """Where the next part begins: past the spaces of a cut between words, but keeping a line's indentation."""
        if not self._around(end) and self._text[end - 1] != "\n":
            while self._text[end : end + 1] in (" ", "\t"):
                end += 1
        return end

    def _fit(self, start: int, end: int) -> bool:
        part = self.part(start, end)
        return not part or self._fits(part)

    def _furthest(self, start: int) -> int:
        """Doubles, then halves, so that `fits` never sees much more than one message."""
        length, fitting, reach = len(self._text), start + 1, _FIRST_GUESS
        while self._fit(start, too_far := min(length, start + reach)):
            if too_far == length:
                return length
            fitting, reach = too_far, reach * 2
        while too_far - fitting > 1:
            middle = (fitting + too_far) // 2
            fitting, too_far = (middle, too_far) if self._fit(start, middle) else (fitting, middle)
        return fitting

    def _best_break(self, start: int, end: int) -> int:
        """Past `start`, and past `end` only where that is known to fit. Otherwise `cut` would never finish."""
        if end == len(self._text):
            return end
        block = self._around(end)
        if block is None:
            return self._break_between(start, end, _BREAKS, in_code=False)
        if end >= block.code_end and self._fit(start, block.end):  # half a fence and a whole one are longer than one
            return block.end
        if block.start > start and (end <= block.code_start + 1 or self._fit(block.start, block.end)):
            return block.start
        # The last line of code stays with the closing fence, so that no message is an empty block.
        first, last = max(start, block.code_start), min(end, block.code_end - 2)
        if block.start > start and "\n" not in self._text[first:last]:
            return block.start
        if last <= first:  # a fence's own line is longer than a message
            return self._break_between(start, end, _BREAKS[-1:], in_code=True)
        line_end = self._text.rfind("\n", first + 1, last)
        return line_end + 1 if line_end > 0 else self._break_between(first, last, _BREAKS[-1:], in_code=True)

    def _break_between(self, start: int, end: int, breaks: tuple[re.Pattern[str], ...], *, in_code: bool) -> int:
        for pattern in breaks:
            for found in reversed(list(pattern.finditer(self._text, (start + end + 1) // 2, end))):
                if in_code or not self._around(found.end()):
                    return found.end()
        for cut in range(end, max(start, end - _LONGEST_CLUSTER), -1):
            if not _belong_together(self._text[start:cut], self._text[cut]) and (in_code or not self._around(cut)):
                return cut
        return max(end, start + 1)

    def _around(self, offset: int) -> _Block | None:
        index = bisect_left(self._blocks, offset, key=lambda block: block.start) - 1
        return self._blocks[index] if index >= 0 and offset < self._blocks[index].end else None


def _code_blocks(text: str) -> list[_Block]:
    blocks: list[_Block] = []
    opened: re.Match[str] | None = None

    def close(fence: re.Match[str], code_end: int, end: int) -> None:
        closing = fence["indent"] + fence["marks"] if not fence["item"] else fence["marks"]
        opening = closing + fence["info"]
        if len(closing) <= _LONGEST_FENCE_LINE:  # else there might be no room for code between the two
            opening = opening if len(opening) <= _LONGEST_FENCE_LINE else closing
            blocks.append(_Block(fence.start(), fence.end() + 1, code_end, end, opening, closing))

    for line in re.finditer(r"^.*(```|~~~).*$", text, re.MULTILINE):
        fence = _FENCE.fullmatch(text, line.start(), line.end())
        if fence is None:
            continue
        if opened is None:
            is_inline_code = fence["marks"][0] == "`" and "`" in fence["info"]
            opened = None if is_inline_code else fence
        elif fence["marks"].startswith(opened["marks"]) and not (fence["item"] or fence["info"].strip()):
            close(opened, fence.start(), fence.end())
            opened = None
    if opened:
        close(opened, len(text), len(text))
    return blocks


def _belong_together(before: str, after: str) -> bool:
    """Whether a cut between this text and the next character would take a letter's accent, or an emoji, apart."""
    is_modifier = unicodedata.category(after)[0] == "M" or _EMOJI_MODIFIER.match(after) is not None
    ends_a_flag = after in _FLAG_HALVES and (len(before) - len(before.rstrip(_FLAG_HALVES))) % 2 == 1
    return is_modifier or ends_a_flag or _JOINER in (before[-1], after)
