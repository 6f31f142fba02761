"""Stop, for an agent that somebody's own program runs."""

import asyncio

import pytest

import taskcard
from taskcard.tasks.model import Status
from tests.contract.acts import card, contents, plan, walk


@pytest.mark.slow
async def test_each_way_to_stop_ends_the_work_in_another_process(stage, database_url, clock):
    await stage.make_moderator(stage.bob)
    await plan(stage)

    async def by_moderator():
        await walk(stage, "Manage", "Stop", member=stage.bob)

    async def work(tasks, begun):
        async with tasks.stoppable_turn():
            await tasks.call("TaskUpdate", {"taskId": 1, "status": "in_progress"})
            begun.set()
            await asyncio.Event().wait()

    async with taskcard.connect(database_url, clock=clock) as other:
        tasks = other.tasks(stage.scope(stage.ann))
        await tasks.begin_turn()
        assert "Stop" not in (await card(stage)).buttons
        for stop in (lambda: walk(stage, "Stop"), lambda: stage.command(stage.ann, "stop"), by_moderator):
            async with asyncio.timeout(60):
                working = asyncio.create_task(work(tasks, begun := asyncio.Event()))
                await begun.wait()
                assert "Stop" in (await card(stage)).buttons
                await stop()
                with pytest.raises(taskcard.Stopped, match="A person"):
                    await working
            assert (await contents(tasks))[1].status is Status.PENDING
            shown = await card(stage)
            assert not {"Stop", "Continue"} & shown.buttons.keys() and "stopping" not in shown.text
        assert "stopped your turn" in await tasks.begin_turn()


async def test_stop_leaves_the_card_of_a_program_that_died(stage, clock):
    tasks = await plan(stage)
    async with tasks.stoppable_turn():
        [turn] = stage.lists.stoppable_turns
        turn._watcher.cancel()  # all that a killed process leaves is its lease
        clock.advance(seconds=20)
        await tasks.call("TaskList")
        offering = await card(stage)
        assert "Stop" in offering.buttons
        clock.advance(seconds=11)
        assert "Stop" not in (await card(stage)).buttons
        assert "No agent that can be stopped" in (await stage.command(stage.ann, "stop")).text
