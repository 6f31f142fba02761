"""A team's one agent, with a real tool server: what a teammate can make it do, and who pays."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from taskcard.access.permissions import Permissions
from taskcard.briefing.heard import Quote, QuoteKind
from taskcard.i18n import words_for
from taskcard.interactions.extras import Extras
from taskcard.service import queries
from taskcard.store import chats
from taskcard.tasks.records import Kind
from taskcard.views.requests import request_message
from taskcard_agent.prompts import DELEGATE
from tests.core.lists import task
from tests.core.teams import Group
from tests.fakes.model import after, call, fail, say
from tests.fakes.turns import ANN, plan_of, until

pytestmark = pytest.mark.slow

CREATE = call("TaskCreate", plan_of("Build", "Deploy"))
# Ann's tools run unasked. Bob lacks either the tool, or only that.
LACKS = pytest.mark.parametrize("bob", [{"deny": ["files_write"]}, {"auto": []}], ids=["tool", "auto"])


@pytest.fixture
def model_name():
    return "openai-chat:scripted"


class Team(Group):
    def __init__(self, chat, record):
        super().__init__(chat.lists, chat.runner)
        self.chat, self._record = chat, record

    @property
    def ran(self):
        return self._record.read_text().split() if self._record.exists() else []

    async def turn(self, deed):
        """Returns how the turn that it starts ends."""
        count = len(self.chat.outcomes) + 1
        answer = await deed
        assert not getattr(answer, "refused", False), answer.text
        return (await self.chat.ended(count))[-1]

    async def button(self, label):
        view = await queries.conversation(self.lists, ANN, messages=0)
        messages = [request_message(view.task_list, each, words_for(), self.lists.now()) for each in view.requests]
        return next(button for each in messages for button in each.buttons if button.label.startswith(label))

    async def grant(self, name="Ann"):
        review = await self.press(name, await self.button("Review"))
        return await self.press(name, next(b for row in review.buttons for b in row if b.label == "Approve for #1"))

    async def turns_today(self, name):
        return await self.lists.database.read(lambda c: chats.turns_today(c, self.scope(name), self.lists.now()))


@pytest.fixture
def act(tmp_path):
    return lambda text: call("files_write", {"path": str(tmp_path / "ran"), "text": text + " "})


@pytest.fixture
def team(hosting, files, tmp_path):
    @asynccontextmanager
    async def start(bob=(), *, is_team=True, **named):
        permissions = Permissions(named={"auto": "*", **named}, users={"telegram:2": dict(bob)})
        async with hosting(permissions=permissions, mcp_servers=files) as chat:
            team = Team(chat, tmp_path / "ran")
            if is_team:
                await team.make_team()
            yield team

    return start


def delegating():
    return call(DELEGATE.name, {"prompt": "Do it"})


@LACKS
@pytest.mark.parametrize("steps", [[], [delegating()]], ids=["itself", "sub-agent"])
async def test_a_teammate_borrows_nothing_and_the_users_next_turn_has_it_all(team, model, act, bob, steps):
    async with team(bob) as team:
        model.add(*steps, act("bob"), say("No."), say("No."))
        outcome = await team.turn(team.write("Bob", "Write it"))
        assert (outcome, team.ran) == ("waiting" if "auto" in bob else "answered", [])
        assert any('<from name="Bob"' in text for text in model.requests[0].user_texts)
        await team.attempt("Ann", "stop")
        model.script.clear()
        model.add(act("ann"), say("Done."))
        await team.turn(team.write("Ann", "Write it"))
        assert team.ran == ["ann"]


@LACKS
@pytest.mark.parametrize("steps", [[], [delegating()]], ids=["itself", "sub-agent"])
@pytest.mark.parametrize("how", ["write", "add", "rename"])
async def test_nor_by_joining_the_users_turn(team, model, act, bob, steps, how):
    async with team(bob) as team:
        go = asyncio.Event()
        model.add(CREATE, *steps, act("ann"), after(go, call("TaskList")), act("bob"), say("No."), say("No."))
        await team.write("Ann", "Build it")
        await model.until(lambda: len(model.requests) == 3 + len(steps))
        await (team.write("Bob", "Mine too") if how == "write" else team.command("Bob", f"{how} 2 Mine too"))
        go.set()
        await team.chat.ended(1)
        assert team.ran == ["ann"] and len(model.requests) >= 4 + len(steps)


@LACKS
@pytest.mark.parametrize("asks, answers", [("Ann", "Bob"), ("Bob", "Ann")])
@pytest.mark.parametrize("in_words", [True, False])
async def test_nor_after_a_wait(team, model, act, bob, asks, answers, in_words):
    async with team(bob) as team:
        model.add(call("AskUser", {"question": "Which?", "options": ["Red", "Blue"]}), act("x"), say("No."))
        assert await team.turn(team.write(asks, "Go")) == "waiting"
        await team.turn(team.write(answers, "Red") if in_words else team.press(answers, await team.button("Red")))
        assert team.ran == [] and len(model.requests) >= 2


@LACKS
@pytest.mark.parametrize(("asks", "ran"), [("Ann", ["next"]), ("Bob", [])])
async def test_the_agent_goes_on_after_a_tick_with_the_rights_of_who_asked(team, model, act, bob, asks, ran):
    async with team(bob) as team:
        await team.command("Cyd", "join")
        plan = call("TaskCreate", {"tasks": [task("Sign", owner="Cyd"), task("Ship", blockedBy=["$1"])]})
        model.add(plan, say("Over to Cyd."), act("next"), say("Done."))
        await team.turn(team.write(asks, "Ship it"))
        await team.turn(team.command("Cyd", "done 1"))
        assert team.ran == ran and len(model.requests) >= 3


async def test_a_grant_is_not_lent_and_a_teammate_approves_nothing(team, model, act):
    async with team(auto=[]) as team:
        go = asyncio.Event()
        model.add(CREATE, act("one"), act("two"), after(go, call("TaskList")), act("bob"))
        await team.turn(team.write("Ann", "Build it"))
        await team.grant()
        await model.until(lambda: len(model.requests) == 4)
        await team.write("Bob", "Mine too")
        go.set()
        assert (await team.chat.ended(2), team.ran) == (["waiting"] * 2, ["one", "two"])
        assert (await team.press("Bob", await team.button("Review"))).refused
        assert "Approve for" not in repr(await team.press("Ann", await team.button("Review")))
        assert [r.facts["tool"] for r in await team.log() if r.kind is Kind.CALLED] == ["files_write"] * 2
        assert "/ran" not in repr(await team.log())


async def test_a_grant_ends_when_the_approvers_change(team, model, act):
    async with team(auto=[], is_team=False) as first:
        model.add(CREATE, act("one"), say("So far."), act("two"))
        await first.turn(first.write("Ann", "Build it"))
        await first.turn(first.grant())
        assert (await first.list_of()).tasks[1].granted
    async with team(auto=[], approvers=["telegram:3"], is_team=False) as second:
        assert (await second.turn(second.write("Ann", "Go on")), second.ran) == ("waiting", ["one"])


async def test_the_writers_daily_cap_is_charged_also_for_joining_a_turn(team, model):
    async with team(daily_turns=2) as team:
        go = asyncio.Event()
        model.add(say("One."), after(go, call("TaskList")), say("Two."))
        await team.turn(team.write("Bob", "First"))
        assert [await team.turns_today(name) for name in ("Ann", "Bob")] == [0, 1]
        await team.write("Ann", "Second")
        await model.until(lambda: len(model.requests) == 2)
        await team.write("Bob", "Me too")
        go.set()
        await team.chat.ended(2)
        assert [await team.turns_today(name) for name in ("Ann", "Bob")] == [1, 2]
        assert "limit of 2 turns" in (await team.write("Bob", "Third")).text


async def test_a_newcomer_and_their_agent_are_told_once_that_the_other_does_not_hear_them(team, model):
    async with team(is_team=False) as team:
        model.add(after(asyncio.Event(), say("Never.")), say("One."), say("Two."))
        await team.write("Ann", "Kill it")
        await model.until(lambda: model.requests)
        assert "Ann does not hear you" in (await team.write("Bob", "Do not")).text
        await team.chat.ended(1)
        assert await team.write("Bob", "Please") is None
        await team.chat.ended(2)
        assert model.requests[-1].text.count('Another agent works for "Ann"') == 1


async def test_the_person_is_told_of_quotes_that_are_left_out(team, model):
    async with team() as team:
        model.add(say("Read."))
        quotes = tuple(Quote(QuoteKind.FORWARDED, "Eva", f"Line {n}") for n in range(21))
        assert "first 20 of these 21" in (await team.write("Ann", "See", extras=Extras(quotes))).text
        await team.chat.ended(1)


@pytest.mark.parametrize("outcome", ["answered", "failed", "stopped", "waiting"])
async def test_tokens_are_logged_with_a_sub_agents_however_the_turn_ends(team, model, outcome):
    last = {
        "answered": say("Done."),
        "failed": fail(400),
        "stopped": after(asyncio.Event(), say("Never.")),
        "waiting": call("AskUser", {"question": "Which?"}),
    }[outcome]
    async with team() as team:
        model.add(delegating(), say("Reported."), last)
        await team.write("Ann", "Go")
        await until(lambda: len(model.requests) == 3)
        if outcome == "stopped":
            await team.command("Bob", "stop")
        await team.chat.ended(1)
        answers = 2 if outcome in ("failed", "stopped") else 3
        [facts] = [record.facts for record in await team.log() if record.kind is Kind.TURN]
        assert facts == {"outcome": outcome, "input_tokens": 100 * answers, "output_tokens": 20 * answers}
