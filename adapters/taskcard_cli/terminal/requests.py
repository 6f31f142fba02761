"""An approval or a question: its lines in the conversation, and the window in which it is answered."""

from collections.abc import Awaitable, Callable
from functools import partial

from rich.cells import chop_cells
from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.strip import Strip
from textual.widgets import Footer, OptionList

from taskcard.i18n import Words
from taskcard.text import drawn
from taskcard.views.inline_requests import InlineRequest
from taskcard_cli.terminal import text
from taskcard_cli.terminal.dialogs import LiveScreen
from taskcard_cli.terminal.markdown import typed_lines
from taskcard_cli.terminal.messages import MessageView
from taskcard_cli.terminal.session import State

_CODE = Style(color="cyan")


def in_conversation(request: InlineRequest, words: Words) -> MessageView:
    if request.result:
        return MessageView(partial(_lines, request, text.with_icon(request.outcome).plain), "request")
    labels = " · ".join(button.label for button in request.buttons)
    ending = "\n".join(filter(None, [labels and words.say("Ctrl+Y: {answers}", answers=labels), request.hint]))
    return MessageView(partial(_lines, request, ending), "request open")


def _lines(request: InlineRequest, ending: str, asked: str, width: int) -> list[Strip]:
    lines = [line.apply_style(Style(bold=not request.result)) for line in typed_lines(asked, width)]
    # Cut at the edge rather than between words, which would drop the spaces there.
    for line in drawn(request.code).splitlines():
        lines += [Strip([Segment(piece, _CODE)]) for piece in chop_cells(line, width)]
    return [*lines, *(typed_lines(ending, width) if ending else ())]


class RequestWindow(LiveScreen):
    """It never opens by itself, and starts on "Not now", so no key that was meant for something else answers."""

    AUTO_FOCUS = "OptionList"

    def __init__(self, words: Words, request: InlineRequest, press: Callable[[str], Awaitable[None]]) -> None:
        super().__init__(words)
        self._request, self._press = request, press
        self._text = MessageView(partial(_lines, request, ""), "")
        self._reading = VerticalScroll(self._text, can_focus=False)
        self._bindings.key_to_bindings["pageup"] = [Binding("pageup", "turn_page(-1)", show=False, priority=True)]
        self._bindings.bind("pagedown", "turn_page(1)", words.say("Read on"), priority=True)

    def compose(self) -> ComposeResult:
        labels = [self.words.say("Not now"), *(button.label for button in self._request.buttons)]
        with Vertical(classes="window") as window:
            window.border_title = text.literal(self._request.title)
            yield self._reading
            yield OptionList(*map(text.literal, labels))
        yield Footer()

    async def on_mount(self) -> None:
        await self._text.draw(self._request.text, self._text.size.width or self.app.size.width)

    def show(self, state: State, now: float) -> None:
        if self.is_active and all(each.id != self._request.id for each in state.task_list.open_requests(now)):
            self.dismiss()

    def action_turn_page(self, direction: int) -> None:
        self._reading.scroll_relative(y=direction * self._reading.size.height, animate=False)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if not self.is_active:
            return
        self.dismiss()
        if event.option_index:
            self.app.run_worker(self._press(self._request.buttons[event.option_index - 1].data))
