"""Steps that many contract tests share."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from dataclasses import asdict
from types import SimpleNamespace

from taskcard.service.agent_session import AgentSession
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from tests.core.lists import create, stored, task
from tests.fakes.serving import until

# Every description made by `task` starts with this, and no wording of the product does.
SECRET = "zz-secret"


def secret_task(subject, **fields):
    return task(subject, description=f"{SECRET} about {subject}", **fields)


async def plan(stage, *items, member=None, conversation=None):
    """The agent makes a plan, whose first task starts. Returns the list once its card is up."""
    tasks = stage.tasks(member or stage.ann, conversation)
    items = items or ("Test", "Fix", "Document", secret_task("Deploy", blockedBy=["$2", "$3"]))
    await create(tasks, *(secret_task(item) if isinstance(item, str) else item for item in items))
    await stage.settle()
    return tasks


async def cards(stage, conversation=None):
    await stage.settle()
    return [message for message in stage.messages(conversation) if {"Manage", "Spravovat"} & message.buttons.keys()]


async def card(stage, conversation=None):
    [only] = await cards(stage, conversation)
    return only


async def walk(stage, *labels, member=None):
    """Press these buttons in turn, from the card on."""
    seen = await card(stage)
    for label in labels:
        seen = await stage.press(member or stage.ann, seen, label)
    return seen


async def contents(tasks):
    """The stored tasks, with all their fields and times."""
    return (await stored(tasks)).tasks


def session(stage, driver: Driver):
    return AgentSession(stage.lists, Address(stage.scope(stage.ann)), driver, stage.ann.name)


def assert_refused(answer, words):
    assert (answer.kind, answer.private) == ("toast", True), answer
    assert words in answer.text
    assert SECRET not in answer.text


class RecordedTurns:
    def __init__(self):
        self.prompts, self.forgotten = [], []

    def submit(self, change, message):
        task_list = change.task_list
        whose = {"scope": task_list.scope, "name": task_list.display_name, "groups": task_list.groups}
        self.prompts.append(SimpleNamespace(**asdict(message), **whose))

    def forget(self, change):
        self.forgotten.append(change.task_list.scope)

    def shortfall(self, scope, admission):
        return None


@contextmanager
def database_busy(database_url):
    """Another process is in the midst of a write, so every change has to wait."""
    with closing(sqlite3.connect(database_url.removeprefix("sqlite:///"), timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@asynccontextmanager
async def asking(stage, tasks, question="Which region?", **options):
    """Yields the wait for the answer, once the question is in the chat."""
    async with in_background(tasks.ask(question, **options)) as answer:
        await until_asked(stage, tasks, answer)
        yield answer


async def until_asked(stage, tasks, work):
    async def is_open():
        return work.done() or ((task_list := await stored(tasks)) and task_list.requests)

    await until(is_open)
    assert not work.done(), work.result()
    await stage.settle()


@asynccontextmanager
async def in_background(work):
    """Runs work that never ends by itself, for the length of the block."""
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
