"""`/tasks log`: who did what, the newest first."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, Static

from taskcard.i18n import Words
from taskcard.tasks.records import Record
from taskcard.views import log
from taskcard.views.status import short_name
from taskcard_cli.terminal import text


class LogWindow(ModalScreen[None]):
    def __init__(self, words: Words, records: Sequence[Record]) -> None:
        super().__init__()
        self._words, self._records = words, records
        self._bindings.bind("escape", "dismiss", words.say("Close"))

    def compose(self) -> ComposeResult:
        lines = [*map(self._line, self._records)] or [text.literal(self._words.say("Nothing has happened here yet."))]
        with VerticalScroll(classes="window") as window:
            window.border_title = text.literal(self._words.say("Log"))
            yield Static(Content("\n").join(lines))
        yield Footer()

    def _line(self, record: Record) -> Content:
        when = text.literal(f"{text.local_time(record.at):%Y-%m-%d %H:%M:%S}", "$text-muted")
        who = text.literal(short_name(record.name) if record.user else self._words.say("Agent"), "bold")
        return Content("  ").join([when, who, text.literal(log.deed(record, self._words))])
