"""Undo brings back exactly what was there, or says why it cannot."""

import random
from contextlib import suppress

import pytest
from sqlalchemy import select

import taskcard
from taskcard.api import lists_of
from taskcard.service import cleanup
from taskcard.store.lists import ListStore
from taskcard.store.tables.lists import UNDO
from taskcard.tasks.changes import Update
from taskcard.tasks.identity import Address
from taskcard.tasks.refusal import Reason, Refusal
from taskcard.views.actions import Verb
from taskcard.views.rights import WANTED_STATE
from tests.core.lists import ANN, SCOPE, PersonAt, create, refusal, stored, task, update
from tests.core.teams import Group


@pytest.fixture
def ann(lists):
    return PersonAt(lists, SCOPE, ANN)


def any_change(chance, ann, ids):
    some = chance.sample(ids, chance.randint(1, len(ids))) if ids else [1]
    one = some[0]
    return chance.choice(
        [
            lambda: ann.set_state(chance.choice([*WANTED_STATE, Verb.TAKE]), some),
            lambda: ann.set_state(chance.choice([Verb.DONE, Verb.START, Verb.HOLD]), [one]),
            lambda: ann.add(["Žluť 🎈", "More"]),
            lambda: ann.delete(some),
            lambda: ann.delete(ids, only_completed=chance.random() < 0.5),
            lambda: ann.update(Update(one, subject=f"Take {chance.random()}")),
            lambda: ann.update(Update(one, description="Other", metadata={"k": None, "n": 1.5}, owner="QA")),
            lambda: ann.set_blockers(one, some[1:]),
            lambda: ann.assign(some, None),
            lambda: ann.set_title(chance.choice(["", "One", "Two"])),
        ]
    )()


async def test_undo_after_any_change_restores_the_list_exactly(any_database_url, clock):
    async with taskcard.connect(any_database_url, clock=clock) as service:
        lists, undone = lists_of(service), 0

        async def state(scope):
            lists.store = ListStore()  # with an empty cache, so that it comes from the database
            found = await lists.read(Address(scope))
            return list(found.tasks.items()), found.title, found.text_bytes

        for seed in range(12):
            chance, scope = random.Random(seed), taskcard.Scope("slack", "U1", f"C{seed}")
            tasks, ann = service.tasks(scope), PersonAt(lists, scope, ANN)
            plan = [task("A", metadata={"k": [1]}), task("B", blockedBy=["$1"]), task("C", held=True), task("D")]
            await tasks.call("TaskCreate", {"title": "Plan", "tasks": plan})
            await update(tasks, 4, failure="No disk", addBlockedBy=[2])
            for _ in range(25):
                clock.advance(seconds=chance.choice([1, 0.125, 777.7]))
                if chance.random() < 0.1:
                    await tasks.begin_turn()
                    await tasks.end_turn()
                before = await state(scope)
                with suppress(Refusal):
                    await any_change(chance, ann, [task_id for task_id, _ in before[0]])
                if await state(scope) != before and chance.random() < 0.7:
                    clock.advance(seconds=5)
                    await ann.undo()
                    assert await state(scope) == before, f"seed {seed}"
                    undone += 1
        assert undone > 80


async def reason(ann, *arguments):
    with pytest.raises(Refusal) as caught:
        await ann.undo(*arguments)
    return caught.value.reason


async def test_undoing_the_first_task_keeps_a_title_that_was_there_before(tasks, ann):
    await ann.set_title("Trip")
    await ann.add(["Pack"])
    await ann.undo()
    assert ((await stored(tasks)).title, (await stored(tasks)).tasks) == ("Trip", {})


async def test_only_the_last_change_can_be_undone_once_and_for_a_day(tasks, ann, clock):
    await create(tasks, "A", "B")
    assert await reason(ann) is Reason.NOTHING_TO_UNDO
    await ann.set_state(Verb.DONE, [1])
    await ann.set_state(Verb.DONE, [2])
    assert await reason(ann, "0") is Reason.NOT_LAST_CHANGE
    clock.advance(hours=23)
    await ann.undo()
    assert await reason(ann) is Reason.NOTHING_TO_UNDO
    await ann.set_state(Verb.HOLD, [2])
    clock.advance(hours=24)
    assert await reason(ann) is Reason.NOTHING_TO_UNDO


@pytest.mark.parametrize(
    ("change", "later"),
    [
        (lambda ann: ann.set_state(Verb.START, [2]), lambda tasks: update(tasks, 2, subject="Other")),
        (lambda ann: ann.add(["C"]), lambda tasks: create(tasks, task("D", blockedBy=[3]))),
        (lambda ann: ann.delete([2]), lambda tasks: update(tasks, 1, status="deleted")),
        (
            lambda ann: ann.set_title("Mine"),
            lambda tasks: tasks.call("TaskCreate", {"title": "Its", "tasks": [task("C")]}),
        ),
    ],
    ids=["changed", "waited for", "its blocker went", "title"],
)
async def test_it_refuses_after_a_later_change_and_changes_nothing(tasks, ann, change, later):
    await create(tasks, "A", task("B", blockedBy=["$1"]))
    await change(ann)
    await later(tasks)
    before = await stored(tasks)
    assert await reason(ann) is Reason.CHANGED_SINCE
    assert await stored(tasks) == before


async def test_a_deletion_of_over_a_mebibyte_is_final(tasks, ann):
    await create(tasks, *(task(f"T{n}", description="x" * 60_000) for n in range(20)))
    await ann.delete(range(1, 21))
    assert await reason(ann) is Reason.TOO_LARGE_TO_UNDO


async def test_who_undid_a_deletion_is_not_named_for_a_later_one(tasks, ann):
    await create(tasks, "A", "B")
    await ann.delete([1])
    await ann.delete([2])
    await ann.undo()
    await update(tasks, 2, status="deleted")
    assert "Ann" in await refusal(tasks, "TaskUpdate", {"taskId": 1, "subject": "X"})
    assert "Ann" not in await refusal(tasks, "TaskUpdate", {"taskId": 2, "subject": "X"})


async def test_each_person_undoes_their_own_change(lists):
    group = Group(lists)
    await group.make_team()
    await group.command("Bob", "add His")
    await group.command("Ann", "add Hers")
    await group.refusal("Cyd", "undo")
    await group.command("Bob", "undo")
    assert await group.subjects() == ["Hers"]


async def test_a_deleted_description_leaves_the_database_after_a_day(lists, tasks, ann, clock):
    await create(tasks, "A")
    await ann.delete([1])
    for hours, is_kept in ((23, True), (1, False)):
        clock.advance(hours=hours)
        await cleanup.drop_expired(lists)
        rows = await lists.database.read(lambda connection: connection.execute(select(UNDO)).all())
        assert ("private A" in str(rows)) is is_kept
