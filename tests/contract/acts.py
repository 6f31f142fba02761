"""Steps that many contract tests share."""

from taskcard.session import Session
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Driver
from tests.core.lists import create, stored, task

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
    return Session(stage.lists, Address(stage.scope(stage.ann)), driver, stage.ann.name)


def assert_refused(answer, words):
    assert (answer.kind, answer.private) == ("toast", True), answer
    assert words in answer.text
    assert SECRET not in answer.text


class RecordedTurns:
    def __init__(self):
        self.prompts, self.forgotten = [], []

    async def submit(self, prompt):
        self.prompts.append(prompt)

    async def forget(self, scope):
        self.forgotten.append(scope)
