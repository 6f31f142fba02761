"""A program's turn that can be stopped, in a coroutine and in a thread."""

import asyncio

import pytest

import taskcard
from taskcard.api import lists_of
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address
from taskcard.tasks.model import Phase, Status
from tests.core.lists import create, stored, task
from tests.fakes.serving import until

SCOPE = taskcard.Scope("telegram", "5", "5")


@pytest.fixture
async def service(any_database_url, clock):
    async with taskcard.connect(any_database_url, clock=clock) as service:
        yield service


@pytest.fixture
def tasks(service):
    return service.tasks(SCOPE)


async def stop(service, scope=SCOPE):
    person = taskcard.Person("Ann", scope.user)
    assert await lists_of(service).change(Address(scope), lambda c: turn_state.request_stop(c.task_list, person, c.now))


async def at_work(tasks, wait=lambda: asyncio.Event().wait()):
    """The task that runs a turn, once that has a plan."""
    begun = asyncio.Event()

    async def work():
        async with tasks.stoppable_turn():
            await create(tasks, task("Test"))
            begun.set()
            await wait()

    working = asyncio.create_task(work())
    await begun.wait()
    return working


async def stopped(working, why):
    with pytest.raises(taskcard.Stopped, match=why):
        await asyncio.wait_for(working, 60)


async def until_asked(tasks):
    async def is_open():
        return (task_list := await stored(tasks)) and task_list.requests

    await until(is_open)


async def test_a_turn_that_ends_by_itself_is_like_any_other(tasks, clock):
    async with tasks.stoppable_turn() as context:
        await create(tasks, task("Test"))
    assert (context, (await stored(tasks)).tasks[1].status) == ("", Status.IN_PROGRESS)
    with pytest.raises(TimeoutError, match="its own"):
        async with tasks.stoppable_turn() as context:
            raise TimeoutError("its own")
    after = await stored(tasks)
    assert "Test" in context
    assert (after.tasks[1].status, after.turn.phase(clock.seconds())) == (Status.PENDING, Phase.IDLE)


async def test_the_lease_is_renewed_and_stays_short(tasks, lists, clock):
    async with tasks.stoppable_turn():
        for _ in range(3):
            clock.advance(seconds=25)
            await create(tasks, task("Test"))

            async def is_renewed():
                return (await stored(tasks)).turn.lease_until == clock.seconds() + 30

            await until(is_renewed)


async def test_no_step_follows_a_question_that_stop_withdrew_and_sub_agents_end(service, tasks):
    helper, steps = tasks.subagent("explore"), []

    async def ask():
        await helper.begin_turn()
        await create(helper, task("Look"))
        steps.append(await tasks.ask("Where?"))

    working = await at_work(tasks, ask)
    await until_asked(tasks)
    await stop(service)
    await stopped(working, "A person")
    assert (steps, (await stored(helper)).tasks[1].status) == ([], Status.PENDING)
    with pytest.raises(ValueError, match="parent's"):
        async with helper.stoppable_turn():
            pass


@pytest.mark.parametrize("is_stopped", [False, True])
async def test_a_second_turn_waits_for_the_first_and_stop_ends_both(service, tasks, lists, is_stopped):
    async def later():
        async with tasks.stoppable_turn():
            return first.done() or finished.is_set()

    finished = asyncio.Event()
    first, second = await at_work(tasks, finished.wait), asyncio.create_task(later())
    await until(lambda: [turn._earlier_stops for turn in lists.stoppable_turns] == [[], []])
    if is_stopped:
        await stop(service)
        await stopped(first, "A person")
        await stopped(second, "A person")
        async with tasks.stoppable_turn() as context:
            assert "stopped your turn" in context
    else:
        finished.set()
        assert await asyncio.gather(first, second) == [None, True]
    assert lists.stoppable_turns == {}


async def test_work_never_goes_on_without_its_turn(service, tasks, any_database_url, clock):
    working = await at_work(tasks)
    await tasks.begin_turn()
    await stopped(working, "one at a time")
    assert (await stored(tasks)).in_turn(clock.seconds())

    working = await at_work(tasks)
    await service.remove_user("telegram", "5")
    await stopped(working, "removed")

    async with taskcard.connect(any_database_url, clock=clock) as closing:
        working = await at_work(closing.tasks(SCOPE))
    await stopped(working, "shutting down")
    assert not (await stored(tasks)).in_turn(clock.seconds())


async def test_a_thread_is_stopped_in_its_question_and_freed_when_the_service_closes(
    service, tasks, any_database_url, clock
):
    def work(blocking):
        with blocking.stoppable_turn():
            blocking.call("TaskCreate", {"tasks": [task("Test")]})
            blocking.ask("Where?")
            pytest.fail("It went on")

    with taskcard.connect_sync(any_database_url, clock=clock) as synchronous:
        blocking = synchronous.tasks(SCOPE)
        working = asyncio.create_task(asyncio.to_thread(work, blocking))
        await until_asked(tasks)
        await stop(service)
        await stopped(working, "A person")
        assert [row.status for row in blocking.card().rows] == ["pending"]
        waiting = asyncio.create_task(asyncio.to_thread(blocking.ask, "And now?"))
        await until_asked(tasks)
    await stopped(waiting, "shutting down")
    assert not (await stored(tasks)).requests
    with pytest.raises(taskcard.Stopped, match="shutting down"):
        blocking.card()
