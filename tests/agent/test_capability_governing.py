"""Someone's own pydantic-ai agent is held to people's word too."""

import asyncio

import pytest
from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.messages import ModelMessagesTypeAdapter
from pydantic_ai.models import infer_model

from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.components import PanelLimits
from taskcard_agent import TaskCard
from tests.core.lists import ANN, SCOPE, create, update
from tests.core.test_requests import latest
from tests.fakes.model import after, call, say
from tests.fakes.turns import until


@pytest.fixture
def ran():
    return []


@pytest.fixture
async def agent_for(model, model_name, ran):
    llm = infer_model(model_name)

    def build(capability, **options):
        agent = Agent(llm, capabilities=[capability], **options)

        @agent.tool_plain
        def restart() -> str:
            ran.append("restart")
            return "ok"

        @agent.tool_plain(metadata={"read_only": True})
        def look() -> str:
            ran.append("look")
            return "ok"

        @agent.tool_plain(requires_approval=True)
        def deploy(tag: str, region: str = "eu") -> str:
            ran.append(f"deploy {tag}")
            return "ok"

        return agent

    yield build
    await llm.client.close()


@pytest.mark.parametrize("as_subagent", [False, True])
async def test_an_overtaken_call_is_not_run_and_the_model_decides_again(service, model, agent_for, ran, as_subagent):
    tasks, go = service.tasks(SCOPE), asyncio.Event()
    await create(tasks, "A", "B")
    model.add(after(go, call("restart") + call("look") + call("deploy", {"tag": "1"})), call("restart"), say("Done."))
    run = asyncio.create_task(agent_for(TaskCard(tasks.subagent("x") if as_subagent else tasks)).run("Go"))
    await model.until(lambda: model.requests)
    await update(tasks, 2, ANN, held=True)
    go.set()
    assert ((await run).output, ran) == ("Done.", ["look", "restart"])
    assert "put it on hold" in model.requests[1].text


@pytest.mark.parametrize("verb", ["Approve", "Deny"])
async def test_a_tool_that_requires_approval_asks_on_the_card(service, lists, model, agent_for, ran, verb):
    dispatcher = Dispatcher(PlatformContext(lists, SCOPE.platform, words_for(), PanelLimits(5, 1700)))
    ann = Sender(SCOPE.user, "Ann", SCOPE.conversation)
    model.add(call("deploy", {"tag": "5.0"}), say("Over."))
    run = asyncio.create_task(agent_for(TaskCard(service.tasks(SCOPE))).run("Go"))
    screen = await dispatcher.press(ann, (await until(lambda: latest(lists))).buttons[0].data)
    assert (screen.items[0].code, ran) == ('{"tag": "5.0", "region": "eu"}', [])
    await dispatcher.press(ann, next(button.data for button in screen.buttons[0] if button.label == verb))
    assert ((await run).output, ran) == ("Over.", ["deploy 5.0"] if verb == "Approve" else [])
    assert ("denied it" in model.requests[-1].tool_results[0]) == (verb == "Deny")


async def test_a_program_can_go_on_handling_approvals_itself(service, model, agent_for, ran):
    model.add(call("deploy", {"tag": "5.0"}), say("Over."))
    agent = agent_for(TaskCard(service.tasks(SCOPE), approvals=False), output_type=[str, DeferredToolRequests])
    first = await agent.run("Go")
    results = first.output.build_results(approve_all=True)
    assert (await agent.run(message_history=first.all_messages(), deferred_tool_results=results)).output == "Over."
    assert ran == ["deploy 5.0"]


async def test_a_call_that_a_program_deferred_is_overtaken_between_its_runs(service, model, agent_for, ran):
    tasks = service.tasks(SCOPE)
    await create(tasks, "A", "B")
    model.add(call("deploy", {"tag": "5.0"}), say("Over."))
    agent = agent_for(TaskCard(tasks, approvals=False), output_type=[str, DeferredToolRequests])
    first = await agent.run("Go")
    await update(tasks, 2, ANN, held=True)
    history = ModelMessagesTypeAdapter.validate_json(first.all_messages_json())
    await agent.run(message_history=history, deferred_tool_results=first.output.build_results(approve_all=True))
    assert (ran, "Not run" in model.requests[-1].tool_results[0]) == ([], True)
