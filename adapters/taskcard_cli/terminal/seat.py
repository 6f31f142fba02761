"""One person's place at the desk: what the terminal reads of a conversation, and how it acts on it."""

from dataclasses import dataclass

from sqlalchemy import Connection

from taskcard.chat.runner import TurnRunner
from taskcard.chat.transcripts import Conversation, Message, Transcripts
from taskcard.desk.desk import Desk
from taskcard.desk.visit import Office, Visitor
from taskcard.service import Lists
from taskcard.store import transcripts
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Plan
from taskcard.views.parts import Answer, PanelRoom, Toast
from taskcard.views.words import Words
from taskcard_cli.terminal.identity import PLATFORM

MESSAGES = 100
_ROOM = PanelRoom(items=10, text_units=4096)


@dataclass(frozen=True, slots=True)
class State:
    plan: Plan  # with the id "" until the conversation has a list
    subagents: list[Plan]
    messages: list[Message]


class Seat:
    def __init__(self, lists: Lists, words: Words, turns: TurnRunner | None, scope: Scope) -> None:
        self.lists, self.words, self.has_agent = lists, words, turns is not None
        self.transcripts = Transcripts(lists)
        self.scope = scope
        self._desk = Desk(Office(lists, PLATFORM, words, _ROOM, turns=turns, withheld=("rename", "clear", "prune")))
        self._opened = {self.scope}
        if turns:
            # Another terminal on this database has a model and tools of its own, and must get its own turns.
            turns.add_outlet(PLATFORM, self.transcripts, only=self._opened.__contains__)

    def open(self, conversation: str) -> None:
        self.scope = Scope(PLATFORM, self.scope.user, conversation)
        self._opened.add(self.scope)

    async def conversations(self) -> list[Conversation]:
        return await self.transcripts.conversations(PLATFORM, self.scope.user)

    async def read(self) -> State:
        lists, scope = self.lists, self.scope

        def read(connection: Connection) -> State:
            plan, subagents = lists.load_with_subagents(connection, scope)
            return State(plan, subagents, transcripts.latest(connection, plan.id, MESSAGES))

        return await lists.database.read(read)

    async def send(self, text: str) -> Toast | None:
        return await self.transcripts.send(self._desk, self._visitor, text)

    async def command(self, text: str) -> Answer:
        return await self._desk.command(self._visitor, text, private=True)

    async def press(self, data: str) -> Answer:
        return await self._desk.press(self._visitor, data)

    @property
    def _visitor(self) -> Visitor:
        return Visitor(self.scope.user, self.scope.user, self.scope.conversation)
