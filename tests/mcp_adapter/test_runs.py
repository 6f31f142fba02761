"""Runs through their endpoints: their cards, their steps, and whose messages they get."""

import json
from dataclasses import replace

import pytest

from taskcard.service import runs
from taskcard.store import cards
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Status
from tests.mcp_adapter.outside import ANN, BOB, plan_of
from tests.mcp_adapter.runs import buttons_of, card_of, runs_of, said


async def ask(site, token, action, **fields):
    response = await site.post(f"/mcp/run/{action}", token, json.dumps(fields))
    return response.json()["result"] if response.status_code == 200 else response.status_code


@pytest.fixture
def start(site, token, clock):
    async def start(title, *, is_agent=False):
        clock.advance(seconds=4)
        return await ask(site, token, "start", title=title, is_agent=is_agent)

    return start


async def shown(site):
    return {
        each.title: [row.text for row in card.rows] for each in await runs_of(site) if (card := card_of(site, each))
    }


async def messages(site):
    return {each.title: [n.record.text for n in each.notices if n.is_message] for each in await runs_of(site)}


async def test_each_job_has_its_own_card_and_only_trouble_mentions(site, start, clock):
    failed, killed, *green = [await start(title) for title in ("failed", "killed", "green 1", "green 2")]
    await ask(site, killed, "step", name="Build", attempt="a")
    await ask(site, failed, "end", exit_code=2)
    for each in green:
        await site.call(each, "TaskCreate", plan_of("A"))
        await site.call(each, "TaskUpdate", {"taskId": "1", "status": "completed"})
        await ask(site, each, "end")
    clock.advance(seconds=runs.SILENT_SECONDS)
    await runs.notice_silent(site.lists)

    assert await shown(site) == {
        "failed": ["❌ The run: failed with exit code 2."],
        "killed": ["⬜ #1 Build", "⚠️ The run: gone without a word. Nobody knows how it ended."],
    }
    assert [mentions for _, mentions in await said(site)] == [True, False, False, True]

    assert [item.detail[:1] for item in (await site.type("all")).items] == ["⚠", "❌"]

    await start("failed")
    close = buttons_of(site, (await runs_of(site))[1])
    assert list(close) == ["Manage", "Close"]
    assert (await site.dispatcher.press(BOB, close["Close"])).refused
    await site.dispatcher.press(ANN, close["Close"])
    assert await shown(site) == {"failed": ["⚙️ Running, started"]}


async def test_a_lost_run_comes_back_to_the_stop_that_it_missed(site, start, clock):
    run = await start("job")
    await site.type("stop")
    for _ in range(2):
        clock.advance(seconds=runs.SILENT_SECONDS)
        await runs.notice_silent(site.lists)
        assert await ask(site, run, "report") is True
    assert await ask(site, run, "step", name="Deploy", attempt="a") == "stop"
    assert len(await said(site)) == 1


@pytest.mark.parametrize(
    ("typed", "verdict"),
    [("skip 2", "skip"), ("done 2", "skip"), ("hold 2", "wait"), ("take 2", "wait"), ("rename 2 Other", "run")],
)
async def test_a_step_follows_what_people_did_to_it_before_its_time(site, start, typed, verdict):
    run = await start("job")
    await ask(site, run, "plan", names=["Build", "Deploy"])
    assert not (await site.type(typed)).refused
    for _ in range(2):  # an answer may be lost
        assert await ask(site, run, "step", name=" deploy", attempt="a") == verdict
    assert len((await runs_of(site))[0].tasks) == 2


async def test_a_deleted_step_is_not_made_again(site, start):
    run = await start("job")
    await ask(site, run, "plan", names=["Deploy"])
    await site.dispatcher.press(ANN, (await site.type("delete 1")).buttons[0][0].data)
    assert await ask(site, run, "step", name="Deploy", attempt="a", approve=True) == "skip"


async def test_an_approval_is_for_one_step_and_a_release_is_none(site, start):
    run = await start("job")
    await ask(site, run, "plan", names=["Deploy"])
    step = {"name": "Deploy", "approve": True}
    for typed in ("hold 1", "release 1"):
        await site.type(typed)
        assert await ask(site, run, "step", attempt="a", **step) == "wait"
    await site.type("approve 1")
    assert await ask(site, run, "step", attempt="a", **step) == "run"
    await ask(site, run, "step-end", attempt="a")
    assert await ask(site, run, "step", attempt="b", **step) == "wait"
    assert [task.status for task in (await runs_of(site))[0].tasks.values()] == [Status.COMPLETED, Status.PENDING]


async def test_a_command_that_fits_two_runs_asks_which(site, start):
    for title in ("one", "two"):
        await ask(site, await start(title), "plan", names=["Build"])
    [two] = [item for item in (await site.type("hold 1")).items if "two" in item.text]
    await site.dispatcher.press(ANN, two.buttons[0].data)
    assert [each.tasks[1].held_by for each in await runs_of(site)] == [None, "Ann"]


async def test_a_message_goes_to_the_one_agent_or_to_the_one_that_is_chosen(site, start):
    await start("script")
    assert "not delivered" in (await site.write("anyone?")).text
    await start("one", is_agent=True)
    await site.write("first")
    await start("two", is_agent=True)
    question = await site.write("second")
    assert [button.label for button in question.buttons] == ["1. one", "2. two"]
    assert (await site.dispatcher.press(BOB, question.buttons[1].data)).refused
    await site.dispatcher.press(ANN, question.buttons[1].data)

    def post(connection, task_list):
        cards.save(connection, replace(cards.get(connection, task_list.id), message_id=task_list.title))

    for each in await runs_of(site):
        await site.lists.database.write(lambda connection, each=each: post(connection, each))
    await site.write("third", replace(ANN, replied_to="one"))
    assert (await site.write("fourth", replace(ANN, replied_to="script"))).refused
    assert await messages(site) == {"script": [], "one": ["first", "third"], "two": ["second"]}
    assert not (await site.plan()).notices


async def test_what_a_run_never_read_reaches_no_other(site, start):
    one = await start("one", is_agent=True)
    await site.write("drop the table")
    await ask(site, one, "end")
    await start("two", is_agent=True)
    assert await messages(site) == {"one": [], "two": []}
    assert "1 message to it was not delivered" in (await said(site))[-1][0]


@pytest.mark.parametrize("ending", ["revoked", "expired"])
async def test_what_a_token_never_read_reaches_no_other(site, clock, ending):
    await site.token(seconds=60)
    await site.write("drop the table")
    await site.type("disconnect") if ending == "revoked" else clock.advance(seconds=61)
    assert (await site.call(await site.token(), "TaskList")).note is None
    assert "1 message to it was not delivered" in (await said(site))[-1][0]


async def test_a_runs_token_starts_nothing_and_ends_with_its_parent(site, token, start):
    run = await start("job")
    assert await ask(site, run, "start", title="inner") == 409
    assert await ask(site, token, "end") == await ask(site, token, "plan", names=["A"]) == 409
    await site.type("disconnect")
    assert (await site.status(run), await shown(site)) == (401, {})


async def test_sharing_reaches_runs_and_removal_takes_them(site, start):
    await ask(site, await start("job"), "step", name="Deploy", attempt="a", approve=True)
    hold = buttons_of(site, (await runs_of(site))[0])["Approve 1"]
    assert (await site.dispatcher.press(BOB, hold)).refused
    await site.lists.change((await site.plan()).id, lambda c: (setattr(c.task_list, "shared", True), runs.share(c)))
    assert not (await site.dispatcher.press(BOB, hold)).refused
    await site.lists.remove_user("telegram", ANN.user)
    assert await runs_of(site) == []


@pytest.mark.slow
async def test_runs_are_limited_and_old_ones_go(site, start):
    live = [await start(f"job {number}") for number in range(runs.MOST_LIVE)]
    assert await start("one too many") == 409
    for each in live:
        await ask(site, each, "end", exit_code=1)
    for number in range(runs.ENDED_KEPT + 3):
        await ask(site, await start(f"later {number}"), "end", exit_code=1)
    assert len(await shown(site)) == runs.FAILED_CARDS + 1
    assert len(await runs_of(site)) == runs.FAILED_CARDS + runs.ENDED_KEPT + 1


async def test_in_the_web_chat_a_run_is_a_conversation(site):
    await ask(site, await site.token(home := Scope("web", "ann", "home")), "start", title="job")
    [run] = await runs_of(site)
    assert (run.run_key, run.scope.user) == ("", "ann")
    assert run.scope != home
