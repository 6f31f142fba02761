"""The editor and the Add form lose no typed text, and overwrite nobody's."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.web.browser.axe import is_accessible
from tests.web.browser.tab import button, in_the_browsers_loop, shows

pytestmark = [pytest.mark.slow, in_the_browsers_loop]


def field(tab, label):
    return tab.editor.get_by_label(label, exact=True)


async def hold_replies(tab, path):
    """The server gets each request at once. Returns the events that it has, and that lets its replies through."""
    stored, release = asyncio.Event(), asyncio.Event()

    async def delay(route):
        response = await route.fetch()
        stored.set()
        await release.wait()
        await route.fulfill(response=response)

    await tab.page.route(
        f"**/api/{path}*", lambda route: delay(route) if route.request.method == "POST" else route.fallback()
    )
    return stored, release


async def test_a_draft_outlives_escape_a_reload_and_a_slow_save(web, tab):
    await web.add("Milk", "Eggs")
    await tab.open_panel()
    await tab.new_tasks.fill("Half a thought")
    await tab.edit(1, Name="Oat milk")
    await tab.editor.get_by_label("#2 Eggs").check()
    await tab.keyboard.press("Escape")
    await expect(tab.panel.locator(".notice")).to_contain_text("not saved yet")
    await expect(tab.task(1).locator(".unsaved")).to_be_visible()
    await tab.edit(1, Owner="Bob")
    await tab.page.reload()
    await expect(field(tab, "Name")).to_have_value("Oat milk")
    await expect(tab.new_tasks).to_have_value("Half a thought")

    stored, release = await hold_replies(tab, "edit")
    await button(tab.editor, "Save").click()
    await stored.wait()
    await field(tab, "Name").fill("Oat milk, cold")
    await field(tab, "Owner").fill("")
    release.set()
    await expect(tab.editor.get_by_role("alert")).to_contain_text("Saved, except")
    assert (await web.plan()).tasks[1].owner == "Bob"
    await tab.save()
    task = (await web.plan()).tasks[1]
    assert (task.subject, task.owner, task.blocked_by) == ("Oat milk, cold", None, (2,))

    await tab.edit(1, Name="Never mind")
    await button(tab.editor, "Discard changes").click()
    await expect(tab.panel.locator(".unsaved")).to_have_count(0)
    await tab.edit(1)
    await expect(field(tab, "Name")).to_have_value("Oat milk, cold")


async def test_a_field_that_both_changed_shows_both_versions_and_waits_for_a_choice(web, tab):
    await web.add("Milk")
    await tab.open_panel()
    await tab.edit(1, Name="Mine", Description="My notes", Owner="Me")
    await web.update(1, subject="<b>Theirs</b>", description="Their\r\nnotes", owner="They")
    before = (await web.plan()).tasks[1]
    for _ in range(2):
        await field(tab, "Name").press("Enter")
        await expect(tab.editor.locator("[aria-busy]")).to_have_count(0)
        await expect(tab.editor.locator(".theirs")).to_have_text(["<b>Theirs</b>", "Their notes", "They"])
    assert (await web.plan()).tasks[1] == before
    await is_accessible(tab.page)

    for name, choice in [("subject", "Keep mine"), ("description", "Keep both"), ("owner", "Use theirs")]:
        await button(tab.editor.locator(f"[data-field={name}]"), choice).click()
    await web.update(1, subject="Theirs again")
    await button(tab.editor, "Save").click()
    await expect(tab.editor.locator(".theirs:visible")).to_have_text(["Theirs again"])
    await button(tab.editor, "Keep mine").click()
    await tab.save()
    task = (await web.plan()).tasks[1]
    assert (task.subject, task.description, task.owner) == ("Mine", "Their\nnotes\n\nMy notes", "They")


async def test_an_add_with_no_answer_outlives_a_reload_and_its_retry_adds_it_once(web, tab):
    async def lose_the_reply(route):
        await route.fetch()
        stored.set()

    stored = asyncio.Event()
    await tab.page.route("**/api/add*", lose_the_reply, times=1)
    await button(tab.page, "Add tasks").click()
    await tab.keyboard.type("Milk\nEggs\nFlo")
    await stored.wait()
    await expect(tab.panel.locator("#adding span")).to_have_text(["Milk", "Eggs"])
    await tab.page.reload()
    await tab.open_panel()
    await expect(tab.new_tasks).to_have_value("Flo")
    await is_accessible(tab.page)
    for left in (1, 0):
        await button(tab.panel, "Retry").first.click()
        await expect(tab.panel.locator("#adding li")).to_have_count(left)
    await shows(tab.panel, "Milk", "Eggs")
