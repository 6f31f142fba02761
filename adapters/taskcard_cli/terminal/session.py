"""What the terminal reads of a conversation, and how it acts on it."""

from dataclasses import dataclass

from taskcard.i18n import Words
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service import queries
from taskcard.service.lists import ListService
from taskcard.service.transcripts import Conversation, Message, Transcripts
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Record
from taskcard.tasks.requests import Request
from taskcard.turns.runner import TurnRunner
from taskcard.views.components import PanelLimits, Toast, UiResponse
from taskcard_cli.terminal.identity import PLATFORM

MESSAGES = 100
CONVERSATIONS = 200
_ROOM = PanelLimits(items=10, text_units=4096)


@dataclass(frozen=True, slots=True)
class State:
    task_list: TaskList  # with the id "" until the conversation has a list
    subagents: list[TaskList]
    messages: list[Message]
    requests: list[Request]


class TerminalSession:
    def __init__(self, lists: ListService, words: Words, turns: TurnRunner | None, scope: Scope) -> None:
        self.lists, self.words, self.has_agent = lists, words, turns is not None
        self.transcripts = Transcripts(lists)
        self.scope = scope
        self._dispatcher = Dispatcher(
            PlatformContext(lists, PLATFORM, words, _ROOM, turns=turns, withheld=("rename", "clear", "prune"))
        )
        self._opened = {self.scope}
        if turns:
            # Another terminal on this database has a model and tools of its own, and must get its own turns.
            turns.add_output(PLATFORM, self.transcripts, only=self._opened.__contains__)

    def open(self, conversation: str) -> None:
        self.scope = Scope(PLATFORM, self.scope.user, conversation)
        self._opened.add(self.scope)

    async def conversations(self) -> list[Conversation]:
        return (await queries.conversation(self.lists, self.scope, messages=0, others=CONVERSATIONS)).conversations

    async def log(self) -> list[Record]:
        task_list = await self.lists.read(Address(self.scope))
        return (await queries.log(self.lists, task_list.id)).records if task_list else []

    async def conversation_of(self, list_id: str) -> str | None:
        return next((each.scope.conversation for each in await queries.by_ids(self.lists, [list_id])), None)

    async def read(self, before: State | None = None) -> State:
        view = await queries.conversation(
            self.lists, self.scope, messages=MESSAGES, known=before.requests if before else ()
        )
        return State(view.task_list, view.subagents, view.messages, view.requests)

    async def send(self, text: str) -> Toast | None:
        return await self._dispatcher.message(self._sender, text, in_public=False)

    async def command(self, text: str) -> UiResponse:
        return await self._dispatcher.command(self._sender, text, private=True)

    async def press(self, data: str) -> UiResponse:
        return await self._dispatcher.press(self._sender, data)

    @property
    def _sender(self) -> Sender:
        return Sender(self.scope.user, self.scope.user, self.scope.conversation)
