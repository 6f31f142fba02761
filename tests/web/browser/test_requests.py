"""Approvals, questions, sign-off and failure on the page."""

import re

import pytest
from playwright.async_api import expect

from taskcard.access.permissions import Approval
from taskcard.tasks.requests import Result, question
from taskcard.text import literal_json
from taskcard.turns.agent import Suspension
from tests.web.browser.tab import PHONE, button, in_the_browsers_loop
from tests.web.hosting import asking, create

pytestmark = [pytest.mark.slow, in_the_browsers_loop]

MOVING = ".in_progress, [data-since], .typing, .busy"


async def begin(web, tab, *tasks):
    await tab.say("Go")
    turn = await web.agent.turn()
    if tasks:
        await create(turn.tasks, *tasks)
    return turn


async def decision(web):
    turn = await web.agent.turn()
    return await turn.decision(turn.suspended)


async def test_an_approval_is_whole_and_literal_and_keeps_its_place_across_a_restart(web, tab):
    arguments = {"script": "<img src=x onerror=alert(1)> **b**  \u202e " + "x" * 30_000 + " the end"}
    turn = await begin(web, tab, {"subject": "Ship", "activeForm": "Rolling out"})
    await tab.has_state(1, "in_progress")
    web.agent.answer(await asking(turn, arguments))
    await expect(tab.waiting).to_contain_text("May I run deploy for #1 Ship?")
    assert await tab.waiting.locator("pre").text_content() == literal_json(arguments)
    await tab.has_state(1, "paused")
    await expect(tab.card).to_contain_text("Waiting for you: approval to run deploy.")
    await expect(tab.page.locator(MOVING)).to_have_count(0)
    await expect(tab.page).to_have_title(re.compile("^● "))

    await web.stop()
    await web.start()
    await tab.page.reload()
    await button(tab.card, "Review").click()
    await expect(tab.waiting).to_be_focused()
    await expect(tab.waiting.get_by_role("button")).to_have_text(["Approve 1", "Approve for #1", "Deny 1"])
    await expect(tab.waiting).to_contain_text("“Approve 1” allows this one call.")
    await button(tab.waiting, "Approve 1").click()
    assert (await decision(web)).result is Result.APPROVED
    await expect(tab.requests).to_contain_text("Ann approved it.")
    await expect(tab.screen).to_be_hidden()
    web.agent.answer("Shipped.")
    for each in (tab, await tab.another()):
        entries = each.page.locator("#messages > *")
        await expect(entries).to_have_text([re.compile(text) for text in ("Go", "May I run", "Shipped")])
        await expect(each.requests.get_by_role("button")).to_have_count(0)


async def test_writing_denies_an_approval_and_answers_a_question(web, visit):
    tab = await visit(await web.link(), **PHONE)
    web.agent.answer(await asking(await begin(web, tab), {}, Approval.ALWAYS))
    await expect(tab.waiting.get_by_role("button")).to_have_text(["Approve", "Deny"])
    await tab.say("Not today")
    turn = await web.agent.turn()
    assert (await turn.decision(turn.suspended)).result is Result.DENIED
    await turn.new_text()
    await turn.save("")
    long = "The one in Asia, " + "far " * 12 + "away"
    asked = question("Which <b>region</b>?", ["Europe", long])
    web.agent.answer(Suspension([asked], asked.id))
    await expect(tab.waiting).to_contain_text(long)
    await tab.say("Mars")
    assert (await decision(web)).text == "Mars"
    order = ("Go", "Ann denied it", "Not today", r"<b>region</b>[\s\S]*Ann answered", "Mars")
    await expect(tab.page.locator("#messages > *")).to_have_text([re.compile(text) for text in order])
    assert await tab.page.evaluate("thread.scrollWidth <= thread.clientWidth")


async def test_a_request_for_another_approver_has_no_buttons_and_stop_withdraws_it(web, tab):
    web.agent.answer(await asking(await begin(web, tab), {}, approvers=("bob",)))
    await expect(tab.waiting).to_contain_text("Only an approver can answer this")
    await expect(tab.waiting.get_by_role("button")).to_have_count(0)
    await button(tab.page, "Stop").click()
    await expect(tab.requests).to_contain_text("Withdrawn, because Ann stopped the agent")


async def test_sign_off_failure_and_skip_on_the_card_in_the_panel_and_typed(web, tab):
    turn = await begin(
        web, tab, "Build", "Lint", *({"subject": name, "held": True} for name in ("Ship", "Tell", "Bill"))
    )
    for task_id in (1, 2):
        await turn.tasks.call("TaskUpdate", {"taskId": task_id, "failure": "No <disk>"})
    web.agent.answer("Stuck.")
    await expect(tab.card).to_contain_text("The agent is idle.")
    await expect(tab.card).to_contain_text("Waiting for you: #1, #2 failed; #3, #4, #5 need approval.")
    await expect(tab.side).to_contain_text("Build No <disk>")
    await expect(tab.card.locator('[data-key="3"]').get_by_role("button")).to_have_text(["Approve", "Skip"])
    await button(tab.card, "Retry 1").click()
    await web.agent.turn()  # one tap goes on
    await tab.has_state(1, "pending")
    await tab.say("/tasks skip 2")
    await tab.has_state(2, "skipped")
    await tab.open_panel()
    await expect(tab.task(2).locator(".status")).to_have_text("Skipped")
    await tab.choose(3, "Approve")
    await tab.has_state(3, "pending")
    await expect(tab.task(3).locator(".status")).to_have_text("Pending")
    await button(tab.panel, "Approve 4").click()
    await tab.has_state(4, "pending")
    await button(tab.panel, "Hold 5").click()
    await tab.has_state(5, "held")


async def test_a_task_left_in_progress_by_an_idle_agent_is_paused_everywhere(web, tab):
    await begin(web, tab, "Build")
    web.agent.answer("More later.")
    await tab.open_panel()
    await expect(tab.task(1)).to_have_attribute("data-state", "paused")
    await expect(tab.side).to_contain_text("paused")
    await expect(tab.page.locator(f":is({MOVING}, .needs-you, .calls):not(.status-menu *)")).to_have_count(0)
