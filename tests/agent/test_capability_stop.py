"""Stop, for `TaskCard` on somebody's own pydantic-ai agent."""

import asyncio

import pytest
from pydantic_ai import Agent, RunCancelled

from taskcard.tasks.model import Phase, Status
from taskcard_agent import TaskCard
from tests.agent.running import WAYS_TO_RUN, by_run
from tests.agent.test_capability import CREATE
from tests.core.lists import stored
from tests.core.test_stoppable import stop
from tests.fakes.model import after, call, say
from tests.fakes.turns import ANN, until


@pytest.mark.parametrize("run", WAYS_TO_RUN)
@pytest.mark.parametrize("stalls_in", ["model", "tool"])
async def test_stop_cancels_the_run_and_its_history_goes_on(service, model, clock, run, stalls_in):
    tasks, never, in_tool = service.tasks(ANN), asyncio.Event(), []

    async def deploy():
        in_tool.append(True)
        await never.wait()

    model.add(CREATE, after(never, say("Late.")) if stalls_in == "model" else call("deploy"), say("Stopped, then."))
    async with Agent("openai-chat:scripted", tools=[deploy], capabilities=[TaskCard(tasks, stoppable=True)]) as agent:
        working = asyncio.create_task(run(agent))
        await until(lambda: in_tool or (stalls_in == "model" and len(model.requests) == 2))
        await stop(service, ANN)
        with pytest.raises(RunCancelled) as cancelled:
            await asyncio.wait_for(working, 60)
        never.set()
        ended = await stored(tasks)
        assert (ended.tasks[1].status, ended.turn.phase(clock.seconds())) == (Status.PENDING, Phase.IDLE)
        assert await by_run(agent, message_history=cancelled.value.all_messages()) == "Stopped, then."
    assert "stopped your turn" in model.requests[-1].text
    assert (await stored(tasks)).turn.phase(clock.seconds()) is Phase.IDLE


async def test_stop_ends_a_run_that_waits_for_the_one_before_it(service, lists, model):
    never = asyncio.Event()
    model.add(after(never, say("Late.")))
    async with Agent("openai-chat:scripted", capabilities=[TaskCard(service.tasks(ANN), stoppable=True)]) as agent:
        runs = asyncio.gather(by_run(agent), by_run(agent), return_exceptions=True)
        await until(lambda: model.requests and [turn._earlier_stops for turn in lists.stoppable_turns] == [[], []])
        await stop(service, ANN)
        assert [type(each) for each in await runs] == [RunCancelled] * 2
        never.set()
