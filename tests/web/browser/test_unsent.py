"""Typed text is never lost, and never sent twice."""

import asyncio

import pytest
from playwright.async_api import expect

from taskcard.service import accounts
from tests.web.browser.tab import PHONE, Tab, button, in_the_browsers_loop, shows

pytestmark = [pytest.mark.slow, in_the_browsers_loop]


async def lose_the_reply(route):
    await route.fetch()
    await route.abort()


async def test_a_lost_reply_doubles_nothing_and_a_stalled_send_shows(web, tab):
    outgoing = tab.page.locator("#outbox .outgoing")
    await tab.page.route("**/api/add*", lose_the_reply, times=3)
    await tab.open_panel()
    await tab.new_tasks.fill("Milk")
    await tab.new_tasks.press("Enter")
    await expect(tab.panel.locator(".notice")).to_contain_text("has not confirmed")
    await tab.panel.locator("#adding [data-retry]").click()
    await expect(tab.panel.locator(".notice")).to_contain_text("had already gone through")
    await shows(tab.panel, "Milk")
    await button(tab.panel, "Close").click()

    stalled = asyncio.Queue()
    await tab.page.route("**/api/say*", stalled.put, times=1)
    await tab.say("Hello")
    await expect(outgoing.get_by_text("Sending…")).to_be_visible()
    async with tab.page.expect_response("**/api/say*"):
        await lose_the_reply(await stalled.get())
    await expect(outgoing).to_have_count(0)
    await expect(tab.messages).to_have_text(["Hello"])
    await expect(tab.box).to_have_value("")


async def test_a_message_outlives_a_reload_in_mid_send_and_is_offered_only_if_it_never_arrived(web, tab):
    outgoing, stalled = tab.page.locator("#outbox .outgoing"), asyncio.Queue()
    await tab.page.route("**/api/say*", stalled.put, times=1)
    await tab.say("/tasks add Milk")
    await tab.say("/tasks add Eggs")
    first = (await stalled.get()).request
    url, again = first.url, {"headers": first.headers, "data": first.post_data}
    await tab.page.reload()
    await expect(outgoing.locator(".typed")).to_have_text(["/tasks add Milk", "/tasks add Eggs"])
    await tab.page.request.post(url, **again)
    await expect(outgoing.locator(".typed")).to_have_text(["/tasks add Eggs"])
    await button(outgoing, "Edit").click()
    await expect(tab.box).to_have_value("/tasks add Eggs")
    await tab.box.press("Enter")
    await shows(tab.card, "Milk", "Eggs")


async def test_unsent_text_waits_for_its_account_and_for_no_other(web, tab):
    async def new_conversation(tab):
        await tab.page.goto(f"{web.url}/?new")

    await web.add("Milk")
    await shows(tab.card, "Milk")
    await tab.box.fill("Secret at home")
    await new_conversation(tab)
    await tab.box.fill("Secret and new")
    await tab.conversations.get_by_text("Milk").click()
    await expect(tab.box).to_have_value("Secret at home")

    await accounts.link(web.lists, "Ann", web.url, revoke=True)
    await expect(tab.page.locator("h1")).to_have_text("You are not signed in.")
    later = await Tab.open(tab.page.context, await web.link())
    await expect(later.box).to_have_value("Secret at home")
    await new_conversation(later)
    await expect(later.box).to_have_value("Secret and new")

    await tab.page.goto(await web.link("Bob"))
    await later.page.reload()
    await expect(later.box).to_have_value("")
    assert "Secret" not in await later.page.evaluate("JSON.stringify(localStorage)")
    await later.box.fill("Secret of Bob's")
    await button(later.page, "Sign out").click()
    await expect(later.page.locator("h1")).to_have_text("You are not signed in.")
    assert await later.page.evaluate("localStorage.length") == 0


async def test_a_phone_has_room_to_add_to_read_and_to_write_two_lines(host, visit):
    web = await host()
    tab = await visit(await web.link(), **PHONE)
    await expect(button(tab.page, "Add tasks")).to_be_in_viewport(ratio=1)
    await tab.page.set_viewport_size({"width": 640, "height": 320})
    await expect(button(tab.page, "Add tasks")).to_be_in_viewport(ratio=1)
    await tab.box.fill("/tasks add Milk")
    for subject in "ABCDE":
        await tab.box.press("Enter")
        await tab.box.press(subject)
    await button(tab.page, "Send").tap()
    await shows(tab.card, "Milk", *"ABCDE")
    await expect(tab.box).to_be_focused()
    await expect(tab.notice).to_contain_text("Added")
    assert (await tab.page.locator("#thread").bounding_box())["height"] > 150

    await web.update(6, status="in_progress")
    await tab.has_state(6, "in_progress")
    await web.update(6, failure="The shop is closed, and will be for the rest of the week.")
    await expect(button(tab.card, "Retry 6")).to_be_in_viewport(ratio=0.9)
    await tab.page.set_viewport_size({"width": 360, "height": 500})
    await expect(button(tab.card, "Retry 6")).to_be_in_viewport(ratio=0.9)
