"""The three parts of the chat: its messages, the card, and the input."""

from collections.abc import Sequence
from dataclasses import dataclass
from heapq import merge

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
from taskcard.views.inline_requests import InlineRequest
from taskcard_cli.terminal import messages, requests, text

_MESSAGE_MARGINS = 3  # cells, as in app.tcss

Key = int | tuple[str, str]  # a message's id, or a request's with its outcome, so that it is drawn anew when it closes


class Thread(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[Key, Widget] = {}
        self._draft = messages.draft()
        self._draft.display = False

    async def on_mount(self) -> None:
        await self.mount(self._draft)
        self.anchor()

    async def show(self, said: Sequence[Message], asked: Sequence[InlineRequest], draft: str, words: Words) -> None:
        width = self.scrollable_content_region.width - _MESSAGE_MARGINS
        sources: list[Sequence[Message | InlineRequest]] = [said, asked]
        entries = {_key(each): each for each in merge(*sources, key=_time)}
        new: dict[Key, Widget] = {}
        for key, entry in entries.items():
            if key not in self._shown:
                new[key] = view = _view(entry, words)
                await view.draw(entry.text, width)
        gone = self._shown.keys() - entries.keys()
        if new or gone:
            async with self.batch():
                await self.remove_children([self._shown.pop(key) for key in gone])
                waiting: list[Widget] = []
                for key in entries:
                    if key in new:
                        waiting.append(new[key])
                    elif waiting:
                        await self.mount_all(waiting, before=self._shown[key])
                        waiting = []
                await self.mount_all(waiting, before=self._draft)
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


def _key(entry: Message | InlineRequest) -> Key:
    return entry.id if isinstance(entry, Message) else (entry.id, entry.outcome)


def _time(entry: Message | InlineRequest) -> float:
    return entry.sent_at if isinstance(entry, Message) else entry.created_at


def _view(entry: Message | InlineRequest, words: Words) -> messages.MessageView:
    if isinstance(entry, InlineRequest):
        return requests.in_conversation(entry, words)
    return messages.typed() if entry.author is Author.PERSON else messages.answer()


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
