"""`TaskCard` on somebody's own pydantic-ai agent."""

import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ModelHTTPError, RunContext

import taskcard
from taskcard.tasks.identity import Address
from taskcard_agent import TaskCard
from tests.agent.running import WAYS_TO_RUN, by_run
from tests.agent.tools import TASK_TOOLS
from tests.fakes.model import after, by_prompt, call, fail, say
from tests.fakes.turns import ANN, BOB, plan_of, until

CREATE = call("TaskCreate", plan_of("Pack", "Book"))
HOLD = ("TaskUpdate", {"taskId": "2", "held": True})
PERSON = taskcard.Person("Ann")


@pytest.fixture
def tasks(service):
    return service.tasks(ANN)


@pytest.fixture
async def agent(model, model_name, tasks):
    async with Agent(model_name, instructions="Be brief.", capabilities=[TaskCard(tasks)]) as agent:
        yield agent


@pytest.mark.parametrize("run", WAYS_TO_RUN)
async def test_each_way_to_run_is_one_turn_with_notices(agent, model, tasks, lists, run):
    async def hold(_):
        assert (await lists.read(Address(ANN))).in_turn(lists.now())
        await tasks.call(*HOLD, actor=PERSON)
        return call("TaskList")

    model.add(CREATE, hold, say("Planned."))
    assert await run(agent) == "Planned."
    plan = await lists.read(Address(ANN))
    assert (plan.turn_number, plan.in_turn(lists.now()), plan.notices, plan.quiet_messages) == (1, False, (), 2)
    assert "put it on hold" in model.requests[-1].user_texts[-1] and "Be brief." in model.requests[0].system


async def test_one_agent_serves_several_users_side_by_side(model, model_name, service):
    both = asyncio.Event()
    model.script = by_prompt(
        {name: [after(both, call("TaskCreate", plan_of(f"For {name}"))), say("Done.")] for name in ("Ann", "Bob")}
    )
    ann, bob = service.tasks(ANN), service.tasks(BOB)
    async with Agent(model_name, capabilities=[TaskCard(lambda ctx: ctx.deps)]) as agent:
        runs = asyncio.gather(agent.run("Ann", deps=ann), agent.run("Bob", deps=bob))
        await until(lambda: len(model.requests) == 2)
        both.set()
        await runs
        with pytest.raises(TypeError, match=r"service\.tasks"):
            await agent.run("Hello", deps=ANN)
    assert [(await tasks.card()).rows[0].text for tasks in (ann, bob)] == ["For Ann", "For Bob"]


async def test_it_goes_with_own_tools_structured_output_and_a_subagent(model, model_name, tasks):
    class Trip(BaseModel):
        city: str

    async def research(ctx: RunContext) -> str:
        async with Agent(model_name, capabilities=[TaskCard(tasks.subagent("explore-1"))]) as subagent:
            return (await subagent.run("Research")).output

    model.add(CREATE + call("research"), call("TaskCreate", plan_of("Read")), say("Brno"))
    model.add(call("final_result", {"city": "Brno"}))
    async with Agent(model_name, tools=[research], output_type=Trip, capabilities=[TaskCard(tasks)]) as agent:
        assert (await agent.run("Plan")).output == Trip(city="Brno")
    assert {*TASK_TOOLS, "research"} <= set(model.requests[0].tools)
    assert [(await each.card()).total for each in (tasks, tasks.subagent("explore-1"))] == [2, 1]


async def test_refusals_spend_no_retries(agent, model):
    model.add(*[call("TaskGet", '{"taskId": '), call("TaskGet", {"ctx": 1})] * 3, say("Mended."))
    assert await by_run(agent) == "Mended."
    assert all("Nothing changed" in result for result in model.requests[-1].tool_results)


async def test_our_words_are_marked_in_the_history_and_not_repeated(agent, model, tasks):
    await tasks.call("TaskCreate", plan_of("Pack", "Book"), actor=PERSON)
    model.add(say("One."), say("Two."))
    messages = (await agent.run("First")).all_messages()
    ours, theirs = messages[0].parts
    assert ours.content[0].metadata == {"source": "taskcard"} and theirs.content == "First"
    await agent.run("Second", message_history=messages)
    assert model.requests[-1].text.count('"Ann" added') == 1


@pytest.mark.parametrize("ending", ["error", "cancellation"])
async def test_a_run_that_breaks_ends_its_turn_and_loses_no_notice(agent, model, tasks, lists, ending):
    await tasks.call("TaskCreate", plan_of("Pack"), actor=PERSON)
    model.add(fail(500) if ending == "error" else after(asyncio.Event(), say("Too late.")))
    running = asyncio.create_task(by_run(agent))
    await until(lambda: model.requests)
    if ending == "cancellation":
        running.cancel()
    with pytest.raises((ModelHTTPError, asyncio.CancelledError)):
        await running
    assert not (await lists.read(Address(ANN))).in_turn(lists.now())
    assert '"Ann" added' in await tasks.begin_turn()


@pytest.fixture(autouse=True)
def own_system_messages(model):
    """How many there are is up to the program's own model."""
    model.takes_system_anywhere = True
