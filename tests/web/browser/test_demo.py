"""The scripted agent answers what people do to its card."""

import asyncio

import pytest
import pytest_asyncio
from playwright.async_api import expect

from taskcard.i18n import words_for
from taskcard_web.demo.agent import BEAT_SECONDS, DemoAgent
from tests.web.browser.tab import button, in_the_browsers_loop

pytestmark = [pytest.mark.slow, in_the_browsers_loop]


class Metronome:
    """The agent's pretended work takes the beats that the test gives it."""

    def __init__(self):
        self._beats = asyncio.Semaphore(0)

    async def pause(self, seconds):
        await (self._beats.acquire() if seconds == BEAT_SECONDS else asyncio.sleep(0))

    def give(self, beats=1000):
        for _ in range(beats):
            self._beats.release()


@pytest_asyncio.fixture(loop_scope="session")
async def demo(host, visit):
    metronome = Metronome()
    web = await host(DemoAgent(words_for(), metronome.pause))
    web.chat.label_as_demo()
    tab = await visit(await web.link())
    await button(tab.page, "Fix the login bug and ship the release").click()
    await expect(tab.draft).to_contain_text("Scripted agent My plan is on the card.")
    return web, tab, metronome


async def answer(tab, label):
    await button(tab.waiting, label).click()


async def test_it_reacts_to_hold_delete_and_add_and_finishes_once_released(demo):
    web, tab, metronome = demo
    await button(tab.card, "Hold 5").click()
    await expect(tab.card).to_contain_text("The agent has not seen the latest change yet.")
    metronome.give(1)
    await expect(tab.draft).to_contain_text("You put #5 (Build the release) on hold")

    await tab.open_panel()
    await button(tab.panel, "Delete #4").click()
    await button(tab.screen, "Delete").click()
    await expect(tab.task(4)).to_have_count(0)
    metronome.give(1)
    await expect(tab.draft).to_contain_text("You deleted #4 (Update the changelog)")

    await tab.new_tasks.fill("Tell *everyone* <b>")
    await tab.keyboard.press("Enter")
    await tab.has_state(7, "pending")
    await button(tab.panel, "Close").click()
    metronome.give()
    for said in ("You added #7 (Tell *everyone* <b>)", "I pretended to do #7", "waits for you: #5 (Build the release)"):
        await expect(tab.messages.nth(1)).to_contain_text(said)
    await expect(tab.messages.nth(1)).not_to_contain_text("The changelog has its entry.")
    await expect(tab.page.locator("#subagents")).to_contain_text("explore-1 3 of 3 done")
    assert [task.id for task in (await web.plan()).tasks.values() if task.is_open] == [5, 6]

    await button(tab.card, "Release 5").click()
    await button(tab.card, "Skip 5").click()
    await answer(tab, "Approve for #6")
    await expect(tab.messages.nth(3)).to_contain_text("You skipped #5")
    await expect(tab.messages.last).to_contain_text("The release is out.")
    await expect(tab.card).to_be_empty()


async def test_it_asks_fails_and_deploys_only_once_approved(demo):
    _, tab, metronome = demo
    metronome.give()
    await expect(tab.waiting).to_contain_text("Which version number")
    await expect(tab.messages.last).to_contain_text("all 214 tests pass")
    await tab.say("3.0 *beta*")
    await tab.has_state(5, "failed")
    await expect(tab.messages.last).to_contain_text("It will be version 3.0 *beta*.")
    await expect(tab.messages.last).not_to_contain_text("cannot read")
    await button(tab.card, "Retry 5").click()
    await expect(tab.waiting.locator("pre")).to_have_text('{"environment": "production", "version": "3.0 *beta*"}')

    await answer(tab, "Deny 6")
    await expect(tab.messages.last).to_contain_text("I did not deploy.")
    await tab.has_state(6, "sign_off")
    await button(tab.card, "Approve 6").click()
    await expect(tab.waiting).to_be_visible()
    await button(tab.card, "Hold 6").click()
    await expect(tab.requests.last).to_contain_text("Withdrawn")
    await expect(tab.messages.last).to_contain_text("You put #6")
    await expect(tab.page.locator("#messages")).not_to_contain_text("The release is out.")

    await button(tab.card, "Release 6").click()
    await answer(tab, "Approve 6")
    await expect(tab.messages.last).to_contain_text("The release is out.")
    await tab.say("Again")
    await expect(tab.messages.last).to_contain_text("Try Hold on #12")


async def test_it_drops_a_running_task_that_is_held_and_goes_on_after_stop(demo):
    _, tab, metronome = demo
    await button(tab.card, "Hold 4").click()
    await button(tab.card, "Hold 1").click()
    await tab.has_state(1, "held")
    metronome.give(1)
    await expect(tab.messages.last).to_contain_text("All that is left waits for you: #1 (Run the tests), #4")
    await button(tab.card, "Release 1").click()
    await tab.has_state(1, "in_progress")
    async with tab.page.expect_response("**/api/say*"):
        await tab.say("Hurry up")
    metronome.give(3)
    await expect(tab.draft).to_contain_text("I cannot read your message")

    await button(tab.card, "Stop").click()
    await expect(tab.messages.last).to_contain_text("You released #1")
    await button(tab.card, "Release 4").click()
    await button(tab.card, "Continue").click()
    await expect(tab.draft).to_contain_text("You released #4")
    metronome.give()
    await answer(tab, "2.5.0")
    await expect(tab.messages.last).to_contain_text("It will be version 2.5.0.")
