"""Every screen of the page passes axe-core's rules, in light and dark."""

import pytest
from playwright.async_api import expect

from tests.web.browser.axe import is_accessible
from tests.web.browser.tab import PHONE, button, in_the_browsers_loop
from tests.web.browser.test_access import busy
from tests.web.hosting import Puppet, asking

pytestmark = [pytest.mark.slow, in_the_browsers_loop]


async def test_the_conversation(host, visit):
    web = await host(Puppet(), endpoints=frozenset({"web", "mcp"}))
    tab = await visit(await web.link())
    await is_accessible(tab.page)
    await busy(web, tab)
    await is_accessible(tab.page)
    web.agent.answer("# Plan\n| a | b |\n|---|---|\n| `1` | [2](https://a.example) |\n\n- [x] one\n\n```\n" + "b" * 200)
    await expect(tab.page.locator("#messages table")).to_be_visible()
    await tab.say("Deploy")
    web.agent.answer(await asking(await web.agent.turn(), {"to": "production"}))
    await expect(tab.waiting).to_be_visible()
    await is_accessible(tab.page)
    for command in ("help", "all"):
        await tab.say(f"/tasks {command}")
        await expect(tab.screen).to_be_visible()
        await is_accessible(tab.page)
        await tab.keyboard.press("Escape")
    await tab.conversations.first.hover()
    await tab.page.locator("#conversations button").first.click()
    await expect(tab.page.locator("#forget")).to_be_visible()
    await is_accessible(tab.page)

    await tab.page.goto(f"{web.url}/?new")
    await tab.say("/tasks connect")
    await expect(tab.screen.locator("pre").first).to_be_visible()
    await is_accessible(tab.page)
    await tab.page.context.clear_cookies()
    await tab.page.goto(web.url)
    await is_accessible(tab.page)


async def test_the_panel_and_its_dialogs_on_a_phone(web, visit):
    tab = await visit(await web.link(), **PHONE)
    await tab.open_panel()
    await expect(tab.panel).to_contain_text("There are no tasks here.")
    await is_accessible(tab.page)
    await button(tab.panel, "Close").click()
    await busy(web, tab)
    await is_accessible(tab.page)
    await button(tab.page, "Conversations").click()
    await is_accessible(tab.page)
    await tab.side.get_by_text("Milk").click()
    await expect(tab.task(6)).to_be_visible()
    await is_accessible(tab.page)
    for name, dialog in [
        ("Edit #3", tab.editor),
        ("Delete all", tab.screen),
        ("Log", tab.screen),
        ("explore", tab.subagent),
    ]:
        await tab.panel.get_by_role("button", name=name).click()
        await expect(dialog).to_be_visible()
        await is_accessible(tab.page)
        await tab.keyboard.press("Escape")


async def test_a_fault_is_noticed(tab):
    await tab.page.evaluate("document.querySelector('main').append(document.createElement('button'))")
    with pytest.raises(AssertionError, match="button-name"):
        await is_accessible(tab.page)
