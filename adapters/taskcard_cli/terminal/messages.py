"""A message on the screen. Its lines are made on a thread, and only those in view are drawn."""

import asyncio
from collections.abc import Callable, Sequence

from rich.cells import cell_len
from rich.style import Style
from textual.geometry import Size
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from taskcard.markdown.drafts import Draft
from taskcard.markdown.parser import parse
from taskcard.markdown.tree import Block
from taskcard_cli.terminal.markdown import answer_lines, typed_lines

Drawing = Callable[[str, int], list[Strip]]  # from a text and a width


class MessageView(Widget):
    DEFAULT_CSS = "MessageView { height: auto; }"

    def __init__(self, drawing: Drawing, classes: str) -> None:
        super().__init__(classes=classes)
        self._drawing, self._lines = drawing, list[Strip]()
        self._drawn = "", 0
        self._one_at_a_time = asyncio.Lock()

    async def draw(self, text: str | None, width: int) -> None:
        """With no text, the last one is wrapped anew."""
        async with self._one_at_a_time:
            wanted = self._drawn[0] if text is None else text, max(2, width)
            if wanted != self._drawn:
                self._lines, self._drawn = await asyncio.to_thread(self._drawing, *wanted), wanted
                self.refresh(layout=True)

    def on_resize(self) -> None:
        if self.size.width not in (0, self._drawn[1]):
            self.call_later(self._wrap_anew)

    async def _wrap_anew(self) -> None:
        await self.draw(None, self.size.width)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._lines)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(line.text for line in self._lines)), "\n"

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else Strip([])
        if self.text_selection and (span := self.text_selection.get_span(y)):
            start, end = (cell_len(line.text if offset < 0 else line.text[:offset]) for offset in span)
            selected = line.crop(start, end).apply_style(Style(reverse=True))
            line = Strip.join([line.crop(0, start), selected, line.crop(end)])
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style).apply_offsets(0, y)


def typed() -> MessageView:
    return MessageView(typed_lines, "person")


def answer() -> MessageView:
    return MessageView(lambda markdown, width: answer_lines(parse(markdown), width), "answer")


def draft() -> MessageView:
    return MessageView(_DraftDrawing(), "answer")


class _DraftDrawing:
    def __init__(self) -> None:
        self._width, self._draft = 0, Draft(self._piece)

    def __call__(self, markdown: str, width: int) -> list[Strip]:
        if width != self._width:
            self._width, self._draft = width, Draft(self._piece)
        self._draft.update(markdown)
        return [line for piece in self._draft.pieces for line in piece][:-1]

    def _piece(self, blocks: Sequence[Block]) -> list[Strip]:
        return [*answer_lines(blocks, self._width), Strip([])]
