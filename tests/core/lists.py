"""Short ways to work a list in a test."""

import taskcard
from taskcard.api import session_of
from taskcard.service.edits import Editor
from taskcard.tasks.identity import Address

SCOPE = taskcard.Scope("slack", "U1", "T1/C1/1.1")
ANN = taskcard.Person("Ann", "U1")
BOB = taskcard.Person("Bob", "U2")


def task(subject, **fields):
    return {"subject": subject, "description": f"private {subject}", **fields}


async def ok(tasks, tool, arguments=None, actor=None):
    result = await tasks.call(tool, arguments, actor=actor)
    assert not result.is_error, result.data
    return result.data


async def refusal(tasks, tool, arguments, actor=None):
    """The error of a call that must be refused, and must change nothing."""
    before = await stored(tasks)
    result = await tasks.call(tool, arguments, actor=actor)
    assert result.is_error
    assert result.data.keys() == {"success", "error"}
    assert await stored(tasks) == before
    return result.data["error"]


async def create(tasks, *items, actor=None):
    batch = [task(item) if isinstance(item, str) else item for item in items]
    return (await ok(tasks, "TaskCreate", {"tasks": batch}, actor))["tasks"]


async def update(tasks, task_id, actor=None, **fields):
    return await ok(tasks, "TaskUpdate", {"taskId": str(task_id), **fields}, actor)


async def get(tasks, task_id):
    return (await ok(tasks, "TaskGet", {"taskId": str(task_id)}))["task"]


async def statuses(tasks):
    return {int(row["id"]): row["status"] for row in (await ok(tasks, "TaskList"))["tasks"]}


async def stored(tasks):
    session = session_of(tasks)
    return await session.lists.read(session.address)


class PersonAt:
    """An Editor's methods, each as a transaction of its own."""

    def __init__(self, lists, scope, person):
        self._lists, self._scope, self._person = lists, scope, person

    def __getattr__(self, name):
        def call(*arguments, **options):
            def edit(change):
                return getattr(Editor(self._lists, change, self._person), name)(*arguments, **options)

            return self._lists.change(Address(self._scope), edit, create=True)

        return call
