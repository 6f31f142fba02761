"""Small windows over the chat."""

from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, Static

from taskcard.i18n import Words
from taskcard.tasks.model import TaskList
from taskcard.views import card
from taskcard.views.inline_requests import subagent_is_at_work
from taskcard_cli.terminal import text
from taskcard_cli.terminal.session import State

T = TypeVar("T")


class Choice(ModalScreen[T | None], Generic[T]):
    """Answers with the chosen value, or with None on Escape."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, title: str, options: Sequence[tuple[Content, T]], lines: Sequence[Content] = ()) -> None:
        super().__init__()
        self._heading, self._options, self._lines = title, options, lines

    def compose(self) -> ComposeResult:
        with Vertical(classes="window") as window:
            window.border_title = text.literal(self._heading)
            if self._lines:
                yield Static(Content("\n").join(self._lines), classes="lines")
            yield OptionList(*(label for label, _ in self._options))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._options[event.option_index][1])


class LiveScreen(ModalScreen[None]):
    """A window that the app keeps equal to the conversation's state."""

    def __init__(self, words: Words) -> None:
        super().__init__()
        self.words = words
        self._bindings.bind("escape", "dismiss", words.say("Close"))

    def show(self, state: State, now: float) -> None:
        raise NotImplementedError


class SubagentCard(LiveScreen):
    """All its rows, and nothing that changes them."""

    def __init__(self, words: Words, task_list: TaskList) -> None:
        super().__init__(words)
        self._task_list, self._rows = task_list, Static()
        self._window = VerticalScroll(self._rows, classes="window")

    def compose(self) -> ComposeResult:
        self._window.border_subtitle = text.literal(self.words.say("A sub-agent's list is read-only."))
        yield self._window
        yield Footer()

    def show(self, state: State, now: float) -> None:
        task_list = self._task_list = next(
            (task_list for task_list in state.subagents if task_list.id == self._task_list.id), self._task_list
        )
        self._window.border_title = text.literal(card.heading(task_list, self.words))
        at_work = subagent_is_at_work(task_list, state.task_list, now)
        self._rows.update(
            Content("\n").join(text.task_row(task_list, t, self.words, now, at_work) for t in task_list.tasks.values())
        )
