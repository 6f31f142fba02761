"""What tests of the turn runner share: an outlet that records, a runner in the background, and waiting."""

import asyncio
import inspect
import time
from contextlib import asynccontextmanager

from taskcard.access.allow import Admission
from taskcard.i18n import words_for
from taskcard.service.edits import Editor
from taskcard.tasks.identity import Address, Person, Scope
from taskcard.turns.messages import MessageToAgent
from taskcard.turns.runner import TurnRunner

ANN = Scope("telegram", "1", "100")
BOB = Scope("telegram", "2", "100")


async def until(condition, timeout=60):
    """Return the first true value of a plain or async function."""
    deadline = time.monotonic() + timeout
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, "the condition never came true"
        await asyncio.sleep(0.01)


def plan_of(*subjects):
    return {"tasks": [{"subject": subject, "description": f"How to {subject}"} for subject in subjects]}


class Chat:
    """One process's runner with its outlet, and what people do there."""

    def __init__(self, lists, agent, *, language="en", wants_drafts=False, **options):
        self.lists, self.wants_drafts = lists, wants_drafts
        self.answers, self.replies_to, self.drafts, self.outcomes, self.typing = [], [], [], [], set()
        self._read = 0
        self.runner = TurnRunner(
            lists, agent, words_for(language), on_turn=lambda _, outcome, __: self.outcomes.append(outcome), **options
        )
        self.runner.add_output("telegram", self)

    @asynccontextmanager
    async def working(self, scope):
        self.typing.add(scope)
        try:
            yield
        finally:
            self.typing.discard(scope)

    async def draft(self, scope, markdown):
        self.drafts.append(markdown)

    async def answer(self, scope, markdown, reply_to):
        self.answers.append(markdown)
        self.replies_to.append(reply_to)

    async def send(self, text, scope=ANN, admission=Admission.NAMED, message_id=None):
        """None presses Continue."""
        await self.runner.submit(MessageToAgent(scope, "Ann", text, admission, message_id=message_id))

    async def next_answer(self):
        await until(lambda: len(self.answers) > self._read)
        self._read += 1
        return self.answers[self._read - 1]

    async def ask(self, text, scope=ANN, admission=Admission.NAMED):
        await self.send(text, scope, admission)
        return await self.next_answer()

    async def ended(self, turns):
        await until(lambda: len(self.outcomes) >= turns)
        return self.outcomes

    def person(self, scope=ANN):
        return Editor(self.lists, Address(scope), Person("Ann", scope.user))

    async def plan(self, *subagent, scope=ANN):
        return await self.lists.read(Address(scope, subagent))

    async def statuses(self, *subagent, scope=ANN):
        return [task.status.value for task in (await self.plan(*subagent, scope=scope)).tasks.values()]


@asynccontextmanager
async def chatting(lists, agent, **options):
    chat = Chat(lists, agent, **options)
    running = asyncio.create_task(chat.runner.run())
    try:
        yield chat
    finally:
        running.cancel()
        await asyncio.wait([running])
        assert running.cancelled()
