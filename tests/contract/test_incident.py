"""Three people and the real agent, with a scripted model, work through an outage. `pytest -s` prints what they see."""

import asyncio

import pytest

from taskcard.access.permissions import Permissions
from taskcard.i18n import words_for
from taskcard.turns.runner import TurnRunner
from taskcard_agent.config import AgentConfig
from taskcard_agent.hosted import HostedAgent
from tests.agent.conftest import MODELS, files, model  # noqa: F401
from tests.contract.acts import SECRET, card, cards, contents, in_background, secret_task
from tests.core.lists import stored
from tests.fakes.model import after, call, say
from tests.fakes.turns import until

pytestmark = pytest.mark.slow

PLAN = [
    secret_task("Find the cause"),
    secret_task("Fail over the database", blockedBy=["$1"]),
    secret_task("Check the API", blockedBy=["$2"]),
    secret_task("Write the report", blockedBy=["$2"]),
]


def update(task_id, **fields):
    return call("TaskUpdate", {"taskId": task_id, **fields})


class Onlooker:
    """Does what people do, and prints each answer and each public message that is new or has changed."""

    def __init__(self, stage):
        self.stage, self._printed = stage, {}

    async def say(self, member, text):
        return await self._show(f"{member.name}: @bot {text}", await self.stage.say(member, text))

    async def command(self, member, text):
        answer = await self.stage.command(member, text)
        return await self._show(f"{member.name}: {self.stage.command_name} {text}", answer)

    async def press(self, member, seen, label):
        return await self._show(f"{member.name} presses {label}", await self.stage.press(member, seen, label))

    async def wait_for(self, text):
        found = await until(lambda: [each for each in self.stage.messages() if text in each.text])
        await self._show("…", None)
        return found[-1]

    async def _show(self, deed, answer):
        await self.stage.settle()
        print(f"\n{deed}")
        if answer and answer.kind != "nothing" and answer.private:
            self._print("private", answer)
        for message in self.stage.messages():
            if self._printed.get(message.id) != message.text:
                self._print("edited" if message.id in self._printed else "public", message)
                self._printed[message.id] = message.text
        return answer

    def _print(self, kind, seen):
        lines = [*seen.text.splitlines(), " ".join(f"[{label}]" for label in seen.buttons)]
        print(f"  {kind:8}" + "\n          ".join(filter(None, lines)))


@pytest.fixture
async def hosted(stage_class, service, lists, model, files):  # noqa: F811
    async with HostedAgent(MODELS["openai"], AgentConfig(mcp_servers=files), words_for()) as agent:
        runner = TurnRunner(lists, agent, words_for(), permissions=Permissions(named={"auto": "*"}))
        async with stage_class(service, turns=runner) as stage, in_background(runner.run()):
            runner.add_output(stage.platform, stage.delivery)
            yield stage


async def test_an_outage(hosted, model, tmp_path):  # noqa: F811
    stage, chat, killed = hosted, Onlooker(hosted), tmp_path / "killed"
    ann, bob, cy, tasks = stage.ann, stage.bob, await stage.new_member("Cy"), stage.tasks(stage.ann)
    await stage.make_moderator(cy)
    decided, first_taken, second_taken, never = (asyncio.Event() for _ in range(4))
    model.add(
        say("I will look.") + call("TaskCreate", {"title": "API outage", "tasks": PLAN}),
        after(decided, call("files_write", {"path": str(killed), "text": "4711"})),
        # Held back, or an agent's answer could pass for what the bot says at once.
        after(first_taken, say("I only know that another agent works on it.")),
        after(second_taken, say("Ask its user.")),
        update(1, status="completed") + update(2, owner=bob.name),
        say("I left the process alone. The database needs a failover by hand."),
        update(3, status="in_progress"),
        after(never, say("Never said.")),
    )
    await chat.say(ann, "The API is down. Fix it.")
    await model.until(lambda: len(model.requests) == 2)
    await chat.wait_for("API outage")

    # A newcomer is told once that the working agent does not hear him.
    assert "does not hear you" in (await chat.say(bob, "What is going on?")).text
    first_taken.set()
    await chat.wait_for("another agent")
    assert "does not hear you" not in (await chat.say(bob, "Can you stop it?")).text
    second_taken.set()
    await chat.wait_for("Ask its user.")

    proposal = await chat.command(ann, "team")
    assert not (await stored(tasks)).team
    await chat.press(ann, proposal, "Confirm")
    await chat.wait_for("now has a team list")

    # His word overtakes a call that the model had already decided on.
    await chat.say(bob, "Don't kill that process, it is the backup!")
    decided.set()
    await chat.wait_for("I left the process alone.")
    assert not killed.exists()
    assert "Not run" in model.requests[4].tool_results[-1]
    assert "it is the backup" in model.requests[4].user_texts[-1]

    # He gets one mention for his step, and his tick lets the agent go on.
    ready = await chat.wait_for("Ready for you: #2")
    assert "Ready for you: #2" in (await chat.command(bob, "all")).text
    await chat.command(ann, "all")
    await chat.press(bob, ready, "Done 2")
    await model.until(lambda: len(model.requests) == 8)
    await chat.wait_for("▶️ #3")

    before = await contents(tasks)
    receipt = await chat.press(bob, await card(stage), "Done 4")
    assert not (await contents(tasks))[4].is_open
    assert "#4 Write the report" in receipt.text if stage.has_press_receipts else receipt.kind == "nothing"
    await (chat.press(bob, receipt, "Undo") if receipt.buttons else chat.command(bob, "undo"))
    assert await contents(tasks) == before

    panel = await chat.press(cy, await card(stage), "Manage")
    await chat.press(cy, panel, "Stop")
    await chat.wait_for("The agent is idle.")
    await chat.press(cy, await chat.press(cy, await card(stage), "Manage"), "Close card")
    assert await cards(stage) == []

    log = await chat.command(bob, "log")
    assert f"{cy.name} · Stopped the agent." in log.text
    assert f"{bob.name} · Done: #2 Fail over the database." in log.text
    assert SECRET not in panel.text + log.text + stage.ever_public()
    assert stage.pings().count(bob.id) == 1
    assert cy.id not in stage.pings()
