"""What tests of the turn runner share: an output that records, a runner in the background, and waiting."""

import asyncio
import inspect
import json
import time
from contextlib import asynccontextmanager, suppress

from sqlalchemy import delete, select

from taskcard.access.allow import Admission
from taskcard.errors import StoreUnavailable
from taskcard.i18n import words_for
from taskcard.store.replies import FormattedAnswer
from taskcard.store.tables.delivery import REPLIES
from taskcard.tasks.identity import Address, Person, Scope
from taskcard.turns.messages import MessageToAgent
from taskcard.turns.runner import TurnRunner
from tests.core.lists import PersonAt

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
    """One process's runner with its output, and what people do there."""

    def __init__(self, lists, agent, *, language="en", wants_drafts=False, **options):
        self.lists, self.wants_drafts = lists, wants_drafts
        self.answers, self.replies_to, self.drafts, self.outcomes, self.typing = [], [], [], [], set()
        self.messages, self._read, self._collecting = [], 0, asyncio.Lock()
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

    async def format(self, markdown):
        return FormattedAnswer(markdown, (markdown,))

    async def collect(self):
        """Take what waits in the outbox, as delivery would."""

        def take(connection):
            rows = connection.execute(delete(REPLIES).where(REPLIES.c.platform == "telegram").returning(REPLIES)).all()
            return sorted(rows, key=lambda row: row.id)

        async with self._collecting:
            with suppress(StoreUnavailable):
                if await self.lists.database.read(lambda c: c.scalar(select(REPLIES.c.id).limit(1))):
                    for row in await self.lists.database.write(take):
                        content = json.loads(row.content)
                        self.messages += [content["message"]] if content["message"] else []
                        self.answers.append(content["parts"][0] if content["parts"] else content["message"]["text"])
                        self.replies_to.append(row.reply_to)

    async def keep_collecting(self):
        with self.lists.watch("telegram") as watch:
            while True:
                await self.collect()
                await watch.wait(1)

    async def send(self, text, scope=ANN, admission=Admission.NAMED, message_id=None):
        """None presses Continue."""

        def submit(change):
            change.task_list.display_name = "Ann"
            self.runner.submit(change, MessageToAgent(text, admission, message_id))

        await self.lists.change(Address(scope), submit, create=True)

    async def forget(self, scope=ANN):
        await self.lists.change(Address(scope), self.runner.forget)

    async def next_answer(self):
        await until(lambda: len(self.answers) > self._read)
        self._read += 1
        return self.answers[self._read - 1]

    async def ask(self, text, scope=ANN, admission=Admission.NAMED):
        await self.send(text, scope, admission)
        return await self.next_answer()

    async def ended(self, turns):
        await until(lambda: len(self.outcomes) >= turns)
        await self.collect()
        return self.outcomes

    def person(self, scope=ANN):
        return PersonAt(self.lists, scope, Person("Ann", scope.user))

    async def plan(self, *subagent, scope=ANN):
        return await self.lists.read(Address(scope, subagent))

    async def statuses(self, *subagent, scope=ANN):
        return [task.status.value for task in (await self.plan(*subagent, scope=scope)).tasks.values()]


@asynccontextmanager
async def chatting(lists, agent, **options):
    chat = Chat(lists, agent, **options)
    running = asyncio.create_task(chat.runner.run())
    collecting = asyncio.create_task(chat.keep_collecting())
    try:
        yield chat
    finally:
        running.cancel()
        collecting.cancel()
        await asyncio.wait([running, collecting])
        assert running.cancelled()
