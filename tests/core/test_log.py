"""What a list's log keeps, and what it never holds."""

import pytest
from sqlalchemy import select

from taskcard.service import queries
from taskcard.store.tables.lists import LOG, UNDO
from taskcard.tasks.changes import Update
from taskcard.tasks.records import Kind
from tests.core.lists import ANN, SCOPE, PersonAt, create, stored, task, update


async def rows(lists, table=LOG):
    return await lists.database.read(lambda connection: connection.execute(select(table)).all())


async def records(lists, tasks):
    return (await queries.log(lists, (await stored(tasks)).id)).records[::-1]


async def test_it_keeps_the_last_thousand_records(lists, tasks):
    await create(tasks, "A")
    for number in range(1005):
        await update(tasks, 1, subject=f"Take {number}")
    assert len(await rows(lists)) == 1000
    assert [r.diffs[0].subject for r in await records(lists, tasks)] == [f"Take {n}" for n in range(5, 1005)]


async def test_large_records_stay_within_a_mebibyte(lists, tasks):
    for _ in range(60):
        await create(tasks, *(task("🎈" * 1000, description="d") for _ in range(14)))
    assert 0.95 * 2**20 < sum(len(row.record.encode()) for row in await rows(lists)) <= 2**20
    last = (await records(lists, tasks))[-1]
    assert (last.diffs[0].id, len(last.diffs) + last.left_out) == (59 * 14 + 1, 14)


async def test_it_outlives_the_tasks_and_holds_nothing_private(lists, tasks):
    ann = PersonAt(lists, SCOPE, ANN)
    await create(tasks, task("A", metadata={"private": 1}))
    await update(tasks, 1, description="private too", metadata={"k": "private"})
    await ann.update(Update(1, description="private, by hand"))
    await ann.tell_outside_agent("private words", "private quote")
    await ann.delete([1])
    await ann.undo()
    await ann.delete([1])
    assert [(r.kind, r.user) for r in await records(lists, tasks)] == [
        *[(Kind.ADDED, None), (Kind.CHANGED, None), (Kind.CHANGED, "U1")],
        *[(Kind.DELETED, "U1"), (Kind.ADDED, "U1"), (Kind.DELETED, "U1")],
    ]
    assert "private" not in str(await rows(lists))


@pytest.mark.parametrize("what", ["user", "conversation"])
async def test_it_goes_with_its_account_or_conversation(service, lists, tasks, what):
    await create(tasks, "A")
    await PersonAt(lists, SCOPE, ANN).delete([1])
    assert await rows(lists) and await rows(lists, UNDO)
    await getattr(service, f"remove_{what}")("slack", getattr(SCOPE, what))
    assert await rows(lists) == [] == await rows(lists, UNDO)
