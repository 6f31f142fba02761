"""The terminal chat: messages, the live card, and the input beneath it."""

import asyncio
from dataclasses import replace
from queue import SimpleQueue
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import ActiveBinding, Binding, BindingType
from textual.screen import Screen as Layer
from textual.widgets import Footer

from taskcard.errors import StoreUnavailable
from taskcard.interactions.command_handlers import Command
from taskcard.interactions.commands import read_command
from taskcard.service.transcripts import new_conversation
from taskcard.tasks.model import TaskList
from taskcard.text import drawn
from taskcard.views import card, parsing
from taskcard.views.actions import Verb, read_action
from taskcard.views.card import CardLimits, CardView
from taskcard.views.components import Button, Form, Line, Screen, Toast, UiResponse
from taskcard.views.inline_receipts import receipt_of
from taskcard.views.inline_requests import InlineRequest, inline_request
from taskcard.views.status import agent_buttons, is_at_work, waiting_text
from taskcard_cli.terminal import choices, text
from taskcard_cli.terminal.dialogs import Choice, LiveScreen, SubagentCard
from taskcard_cli.terminal.log import LogWindow
from taskcard_cli.terminal.picker import Picker
from taskcard_cli.terminal.requests import RequestWindow
from taskcard_cli.terminal.session import State, TerminalSession
from taskcard_cli.terminal.widgets import Card, Composer, Thread

TICK_SECONDS = 1.0  # running times move on
FRAME_SECONDS = 0.05  # a burst of changes, or of an answer's words, is drawn once


class Chat(Layer[None]):
    """Its keys are its own, so that none of them works under a window."""

    AUTO_FOCUS = "Composer"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+y", "decide", "Answer", priority=True),
        Binding("escape", "stop", "Stop", priority=True),
        Binding("ctrl+g", "continue", "Continue", priority=True),
        Binding("ctrl+z", "undo", "Undo", priority=True),
        Binding("ctrl+t", "tasks", "Tasks", priority=True),
        Binding("ctrl+o", "agents", "Sub-agents", priority=True),
        Binding("ctrl+r", "resume", "Conversations", priority=True),
        Binding("ctrl+n", "new", "New", priority=True),
        Binding("ctrl+q", "app.quit", "Quit", priority=True),
        Binding("pageup", "turn_page(-1)", show=False, priority=True),
        Binding("pagedown", "turn_page(1)", show=False, priority=True),
    ]

    def __init__(self, session: TerminalSession, warnings: SimpleQueue[str]) -> None:
        super().__init__()
        self._session, self._warnings, say = session, warnings, session.words.say
        self._state = State(TaskList("", session.scope), [], [], [])
        self._requests: list[InlineRequest] = []
        self._agent_buttons: dict[Verb, str] = {}
        self._undo: Button | None = None  # of the last receipt
        self._drawing = asyncio.Lock()
        self._thread, self._card = Thread(), Card()
        self._composer = Composer(
            placeholder=say("Tell the agent what to do, or type /help"), highlight_cursor_line=False
        )
        self._labels = {
            "decide": say("Answer"),
            "stop": say("Stop"),
            "continue": say("Continue"),
            "undo": say("Undo"),
            "tasks": say("Tasks"),
            "agents": say("Sub-agents"),
            "resume": say("Conversations"),
            "new": say("New"),
            "app.quit": say("Quit"),
        }

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """What the footer shows, in the user's language."""
        shown = super().active_bindings
        for key, active in shown.items():
            if label := self._labels.get(active.binding.action):
                shown[key] = active._replace(binding=replace(active.binding, description=label))
        return shown

    def compose(self) -> ComposeResult:
        self._card.display = False
        yield from (self._thread, self._card, self._composer, Footer())

    async def on_mount(self) -> None:
        self._follow()
        if not self._session.has_agent:
            await self._thread.note(
                self._session.words.say(
                    "No model is set: set TASKCARD_MODEL for an agent. /tasks add works without one."
                )
            )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in (Verb.STOP, Verb.CONTINUE):
            return action in self._agent_buttons
        if action == "undo":  # while there is text, the key is the input's own
            return self._undo is not None and not self._composer.text
        if action == "decide":
            return bool(self._open_request() or choices.waiting_tasks(self._state.task_list))
        return bool(self._state.subagents) if action == "agents" else True

    @work
    async def on_composer_submitted(self, event: Composer.Submitted) -> None:
        word, rest = parsing.split_verb(event.text)
        own = {"/agents": "agents", "/resume": "resume", "/new": "new", "/quit": "app.quit", "/exit": "app.quit"}
        answer: UiResponse = None
        command, self._undo = read_command(rest) if word == "/tasks" else None, None
        if word in own and not rest:
            if not await self.app.run_action(own[word], self):
                self._tell(self._session.words.say("There are no sub-agents."))
        elif word == "/answer":  # never a message, which would deny what waits
            if not await self.app.run_action("decide", self):
                self._tell(self._session.words.say("Nothing waits for you."))
        elif word == "/help" or (word, rest.lower()) == ("/tasks", "help"):
            await self._help()
        elif word == "/tasks" and not rest:
            await self.action_tasks()
        elif command == Command("log"):
            await self._show_log()
        elif command == Command("all"):
            await self._show_all()
        else:
            answer = await self._deliver(event.text, rest if word == "/tasks" else None)
        if isinstance(answer, Form) or (isinstance(answer, Toast) and answer.refused):
            self._composer.insert(event.text, (0, 0))
        await self._answer(answer)

    async def action_undo(self) -> None:
        await self._answer(
            await (self._session.press(self._undo.data) if self._undo else self._session.command("undo"))
        )

    async def action_stop(self) -> None:
        await self._press(self._agent_buttons[Verb.STOP])

    async def action_continue(self) -> None:
        await self._press(self._agent_buttons[Verb.CONTINUE])

    @work
    async def action_decide(self) -> None:
        """The oldest request, or else the buttons of the tasks that wait for a person."""
        words, task_list = self._session.words, self._state.task_list
        if request := self._open_request():
            await self._open(RequestWindow(words, request, self._answer_request))
        elif chosen := await self.app.push_screen_wait(choices.decision(task_list, words)):
            await self._press(chosen.data)

    def _open_request(self) -> InlineRequest | None:
        return next((request for request in self._requests if request.buttons), None)

    async def _answer_request(self, data: str) -> None:
        answer = await self._session.press(data)
        if isinstance(answer, Toast):  # the conversation shows any other result
            await self._answer(answer)

    async def action_tasks(self) -> None:
        await self._draw()
        if self._state.task_list.tasks:
            await self._open(Picker(self._session.words, self._press, self.action_undo))
        else:
            self._tell(
                self._session.words.say("There are no tasks here. Add one with {command} add.", command="/tasks")
            )

    @work
    async def action_agents(self) -> None:
        words = self._session.words
        options = [(text.literal(card.heading(task_list, words)), task_list) for task_list in self._state.subagents]
        if task_list := await self.app.push_screen_wait(Choice(words.say("Sub-agents"), options)):
            await self._open(SubagentCard(words, task_list))

    @work
    async def action_resume(self) -> None:
        say = self._session.words.say
        try:
            found = await self._session.conversations()
        except StoreUnavailable as error:
            self._tell(str(error), refused=True)
            return
        if not found:
            self._tell(say("There is no earlier conversation."))
        elif chosen := await self.app.push_screen_wait(choices.conversation(found, self._session.words)):
            await self._switch(chosen)

    async def action_new(self) -> None:
        await self._switch(new_conversation())

    def action_turn_page(self, direction: int) -> None:
        self._thread.scroll_relative(y=direction * self._thread.size.height, animate=False)

    async def _switch(self, conversation: str) -> None:
        self._session.open(conversation)
        self._undo = None
        await self._thread.clear_notes()
        self._thread.anchor()
        self._follow()

    @work(exclusive=True, group="following")
    async def _follow(self) -> None:
        session = self._session
        with session.lists.watch(session.scope) as watch, session.transcripts.watch_draft(session.scope, watch):
            while True:
                # A switch of conversation must not leave the messages half drawn.
                await asyncio.shield(self._draw())
                await asyncio.sleep(FRAME_SECONDS)
                await watch.wait(TICK_SECONDS)

    async def _draw(self) -> None:
        session = self._session
        async with self._drawing:
            while not self._warnings.empty():
                self._tell(self._warnings.get(), refused=True)
            try:
                self._state = state = await session.read(self._state)
            except StoreUnavailable:
                outage = session.words.say("The task database is not available. Please try again in a moment.")
                self._card.show(CardView(session.words.say("Tasks"), notes=(Line(outage),)), session.words, 0)
                return
            if not self.is_attached:
                return
            now, room = session.lists.now(), CardLimits(max(3, self.app.size.height // 3), 0, lambda _: True, "/tasks")
            self._card.show(
                card.card_view(state.task_list, session.words, now, room, hosting=session.has_agent), session.words, now
            )
            self._card.set_class(bool(waiting_text(state.task_list, session.words, now)), "waits")
            self._requests = [inline_request(state.task_list, each, session.words, now) for each in state.requests]
            buttons = agent_buttons(state.task_list, session.words, now, hosting=session.has_agent)
            self._agent_buttons = {action.verb: action.data for b in buttons if (action := read_action(b.data))}
            at_work = state.task_list.in_turn(now) and is_at_work(state.task_list, now)
            working = at_work and not self._card.display  # a card says so itself
            self._composer.border_title = session.words.say("The agent is working.") if working else None
            self.refresh_bindings()
            for window in self.app.screen_stack:
                if isinstance(window, LiveScreen):
                    window.show(state, now)
            draft = session.transcripts.draft_of(state.task_list.scope) or ""
            await self._thread.show(state.messages, self._requests, draft, session.words)

    async def _open(self, window: LiveScreen) -> None:
        await self.app.push_screen(window)
        window.show(self._state, self._session.lists.now())

    async def _deliver(self, said: str, command: str | None) -> UiResponse:
        self._thread.anchor()
        try:
            return await (self._session.send(said) if command is None else self._session.command(command))
        except StoreUnavailable as error:
            return Toast(str(error), refused=True)

    async def _press(self, data: str) -> None:
        await self._answer(await self._session.press(data))

    async def _answer(self, answer: UiResponse) -> None:
        match answer:
            case Toast():
                self._undo = next(iter(answer.buttons), None)
                key = f"\nCtrl+Z: {self._undo.label}" if self._undo else ""
                self._tell(answer.text + key, refused=answer.refused)
                self.refresh_bindings()
            case Form():
                self._tell(self._session.words.say("Write the task after “add”, or paste a list there."))
            case Screen():
                await self._confirm(answer)

    async def _confirm(self, question: Screen) -> None:
        if confirm := await self.app.push_screen_wait(choices.confirmation(question)):
            result = await self._session.press(confirm.data)
            await self._answer(receipt_of(result) if isinstance(result, Screen) else result)

    async def _show_all(self) -> None:
        answer = await self._session.command("all")
        while isinstance(answer, Screen) and answer.items:
            chosen = await self.app.push_screen_wait(choices.one_of_all_lists(answer))
            if not (chosen and (action := read_action(chosen.data))):
                return
            if action.verb is Verb.SHOW and (conversation := await self._session.conversation_of(action.list_id)):
                await self._switch(conversation)
                return
            answer = await self._session.press(chosen.data)
        await self._answer(Toast(answer.lines[0]) if isinstance(answer, Screen) else answer)

    async def _show_log(self) -> None:
        try:
            await self.app.push_screen(LogWindow(self._session.words, await self._session.log()))
        except StoreUnavailable as error:
            self._tell(str(error), refused=True)

    async def _help(self) -> None:
        overview, say = await self._session.command("help"), self._session.words.say
        own = say("/agents: sub-agents' cards · /resume: earlier conversations · /new: a new one · /quit")
        keys = say("Enter sends, and Ctrl+J starts a new line. Page Up and Page Down scroll.")
        answer = say("/answer or Ctrl+Y: decide on what waits for you")
        await self._thread.note("\n".join([overview.text if isinstance(overview, Toast) else "", answer, own, keys]))

    def _tell(self, line: str, *, refused: bool = False) -> None:
        self.notify(drawn(line), severity="warning" if refused else "information", markup=False)
