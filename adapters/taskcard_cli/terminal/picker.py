"""`/tasks`: the conversation's list with its descriptions, to change a task's status or delete it."""

from collections.abc import Awaitable, Callable

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.widgets import Footer, OptionList, Static

from taskcard.i18n import Words
from taskcard.tasks.model import Status, Task, TaskList
from taskcard.views import card
from taskcard.views.actions import Action, Verb
from taskcard.views.panel import state_choices
from taskcard.views.status import is_at_work
from taskcard_cli.terminal import text
from taskcard_cli.terminal.dialogs import Choice, LiveScreen
from taskcard_cli.terminal.session import State


class Picker(LiveScreen):
    """`press` takes the data of a button, as a card would carry it."""

    def __init__(
        self, words: Words, press: Callable[[str], Awaitable[None]], undo: Callable[[], Awaitable[None]]
    ) -> None:
        super().__init__(words)
        self._press, self.action_undo = press, undo
        self._task_list: TaskList | None = None
        self._now, self._at_work = 0.0, False
        self._list, self._detail = OptionList(), Static(id="detail")
        self._window = Vertical(self._list, VerticalScroll(self._detail), classes="window")
        self._list._bindings.key_to_bindings["enter"] = [Binding("enter", "select", words.say("Status"))]
        self._bindings.bind("space", "tick", words.say("Tick or untick"))
        self._bindings.bind("h", "hold", words.say("Hold"))
        self._bindings.bind("delete", "delete", words.say("Delete"))
        self._bindings.bind("ctrl+z", "undo", words.say("Undo"))

    def compose(self) -> ComposeResult:
        yield self._window
        yield Footer()

    def show(self, state: State, now: float) -> None:
        task_list, shown, chosen = state.task_list, self._task_list, self._chosen()
        self._task_list, self._now, tasks = task_list, now, list(task_list.tasks.values())
        self._at_work = is_at_work(task_list, now)
        if shown and (shown.id, shown.revision) == (task_list.id, task_list.revision):
            for position, task in enumerate(tasks):
                if task.status is Status.IN_PROGRESS:  # its time moves on
                    self._list.replace_option_prompt_at_index(
                        position, text.task_entry(task_list, task, self.words, now, self._at_work)
                    )
        else:
            self._window.border_title = text.literal(card.heading(task_list, self.words))
            self._list.set_options(text.task_entry(task_list, task, self.words, now, self._at_work) for task in tasks)
            # The highlight stays with its task, or the next key would hit another.
            wanted = (i for i, task in enumerate(tasks) if (task.id >= chosen.id if chosen else task.is_open))
            self._list.highlighted = next(wanted, len(tasks) - 1) if tasks else None
        self._show_detail()

    def on_option_list_option_highlighted(self) -> None:
        self._show_detail()

    def on_option_list_option_selected(self) -> None:
        if task := self._chosen():
            self._act(task, None)

    def action_tick(self) -> None:
        if task := self._chosen():
            self._act(task, Verb.DONE if task.is_open else Verb.REOPEN)

    def action_hold(self) -> None:
        if (task := self._chosen()) and task.is_open:
            self._act(task, Verb.HOLD)

    def action_delete(self) -> None:
        if task := self._chosen():
            self._act(task, Verb.DELETE)

    @work
    async def _act(self, task: Task, verb: Verb | None) -> None:
        assert self._task_list is not None
        list_id, say = self._task_list.id, self.words.say
        if verb is None:
            take = [(say("Take"), Verb.TAKE)] if task.is_open and task.assignee is None else []
            choices: list[tuple[str, Verb | None]] = [
                *state_choices(task, self.words),
                *take,
                (say("Delete"), Verb.DELETE),
            ]
            if task.sign_off:  # starting it would approve it, which Enter twice must not
                choices.insert(0, (say("Cancel"), None))
            options = [(text.with_icon(label), verb) for label, verb in choices]
            verb = await self.app.push_screen_wait(Choice[Verb | None](say("Task #{id}", id=task.id), options))
        if verb is not None:
            await self._press(Action(verb, list_id, task.id).data)

    def _chosen(self) -> Task | None:
        position = self._list.highlighted
        return None if self._task_list is None or position is None else list(self._task_list.tasks.values())[position]

    def _show_detail(self) -> None:
        if self._task_list and (task := self._chosen()):
            row = text.task_row(self._task_list, task, self.words, self._now, self._at_work)
            self._detail.update(row + "\n\n" + text.literal(text.preview(task.description)))
        else:
            self._detail.update(text.literal(self.words.say("There are no tasks here.")))
