"""The three parts of the chat: its messages, the card, and the input."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message as Event
from textual.widget import Widget
from textual.widgets import Static, TextArea

from taskcard.i18n import Words
from taskcard.service.transcripts import Author, Message
from taskcard.text import drawn
from taskcard.views.card import CardView
from taskcard_cli.terminal import messages, text

_MESSAGE_MARGINS = 3  # cells, as in app.tcss


class Thread(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[int, Widget] = {}
        self._draft = messages.draft()
        self._draft.display = False

    async def on_mount(self) -> None:
        await self.mount(self._draft)
        self.anchor()

    async def show(self, said: Sequence[Message], draft: str) -> None:
        width = self.scrollable_content_region.width - _MESSAGE_MARGINS
        new: dict[int, Widget] = {}
        for message in said:
            if message.id not in self._shown:
                new[message.id] = view = messages.typed() if message.author is Author.PERSON else messages.answer()
                await view.draw(message.text, width)
        gone = self._shown.keys() - {message.id for message in said}
        if new or gone:
            async with self.batch():
                await self.remove_children([self._shown.pop(message_id) for message_id in gone])
                await self.mount_all(new.values(), before=self._draft)
                self._shown |= new
                self._draft.display = False
        await self._draft.draw(draft, width)
        self._draft.display = bool(draft)

    async def note(self, note: str) -> None:
        """A line from taskcard itself, which is not kept."""
        await self.mount(Static(text.literal(note), classes="note"), before=self._draft)
        self.anchor()

    async def clear_notes(self) -> None:
        await self.remove_children(".note")


class Card(Static):
    def show(self, view: CardView | None, words: Words, now: float) -> None:
        self.display = view is not None
        if view is not None:
            self.border_title = text.literal(view.heading)
            notes = [text.literal(text.timed(note, words, now), "italic $text-muted") for note in view.notes]
            rows = [text.with_icon(text.timed(line, words, now)) for line in view.rows]
            self.update(Content("\n").join([*rows, *notes]))


class Composer(TextArea):
    """Several lines high at need, so that a pasted list arrives whole."""

    @dataclass
    class Submitted(Event):
        text: str

    async def _on_key(self, event: events.Key) -> None:
        if event.key in ("enter", "shift+enter", "ctrl+j"):
            event.stop()
            event.prevent_default()
            if event.key != "enter":
                self.insert("\n")
            elif self.text.strip():
                self.post_message(self.Submitted(self.text))
                self.clear()

    def _on_paste(self, event: events.Paste) -> None:  # type: ignore[override]
        event.text = drawn(event.text)  # the base class's handler runs next
