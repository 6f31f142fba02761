"""The page by keyboard, to a screen reader, on a phone, in the dark and in Czech."""

import re

import pytest
from playwright.async_api import expect

from tests.web.browser.tab import PHONE, button, in_the_browsers_loop, shows
from tests.web.hosting import Puppet, create

pytestmark = [pytest.mark.slow, in_the_browsers_loop]

# Each text in view, with the contrast ratio that WCAG defines, where that is below what its level AA asks.
FAINT_TEXTS = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? behind(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
  return [...document.querySelectorAll("body *")].filter((e) => e.checkVisibility() && hasText(e)).flatMap((e) => {
    const pair = [light(getComputedStyle(e).color), light(behind(e))];
    const ratio = Math.max(...pair) / Math.min(...pair);
    return ratio < 4.5 ? [[e.textContent, ratio]] : [];
  });
}"""


async def tab_to(tab, target):
    await expect(target).to_be_visible()
    for _ in range(40):
        if await target.evaluate("element => element === document.activeElement"):
            return
        await tab.keyboard.press("Tab")
    pytest.fail(f"Tab does not reach {target}.")


async def busy(web, tab):
    """Puts some of everything on the page."""
    await tab.say("Bake")
    turn = await web.agent.turn()
    long = {"subject": "x" * 150, "owner": "y" * 64, "activeForm": "Doing " * 10, "description": "z" * 300}
    await create(turn.tasks, "Milk", long, {"subject": "Cake", "blockedBy": ["$1", "$2"]}, "Eggs")
    await create(await turn.subagent("explore"), "Look")
    await turn.draft(f"> See https://a.example/{'a' * 100}\n```\n{'b' * 200}\n```")
    await create(turn.tasks, "Oven", {"subject": "Serve", "held": True})
    await web.update(5, failure="No gas")
    await web.update(1, status="completed")
    await web.update(2, status="in_progress")
    await tab.say("/tasks hold 4")
    await tab.has_state(4, "held")


async def test_a_list_can_be_kept_by_keyboard_and_the_focus_is_never_lost(web, tab):
    press, write = tab.keyboard.press, tab.keyboard.type
    await expect(tab.box).to_be_focused()
    await write("/tasks add Milk")
    await press("Shift+Enter")
    await write("Eggs\n")
    await tab_to(tab, button(tab.card, "Hold 2"))
    await press("Enter")
    await expect(button(tab.card, "Release 2")).to_be_focused()

    await tab_to(tab, button(tab.card, "Manage"))
    await press("Enter")
    await tab_to(tab, tab.task(1).get_by_role("checkbox"))
    await press("Space")
    await expect(tab.task(1)).to_have_attribute("data-state", "completed")
    await tab_to(tab, tab.panel.get_by_label("Status of #1"))
    for key in ("ArrowUp", "ArrowUp", "Enter"):  # the first opens the menu
        await press(key)
    await expect(tab.task(1)).to_have_attribute("data-state", "in_progress")
    await expect(tab.panel.get_by_label("Status of #1")).to_be_focused()

    await press("Tab")
    await press("Enter")
    await expect(tab.editor.get_by_label("Name")).to_be_focused()
    await press("End")
    await write("shake\n")
    await shows(tab.panel, "Milkshake", "Eggs")
    await expect(button(tab.panel, "Edit #1")).to_be_focused()

    await press("Tab")
    await press("Enter")
    await expect(button(tab.screen, "Cancel")).to_be_focused()
    await press("Tab")
    await press("Enter")
    await shows(tab.panel, "Eggs")
    await expect(tab.panel.locator(":focus")).to_have_count(1)
    await press("Escape")
    await expect(button(tab.card, "Manage")).to_be_focused()


async def test_a_screen_reader_gets_a_name_for_every_control_and_each_state_in_words(web, tab):
    await busy(web, tab)
    await tab.open_panel()
    await tab.edit(3)
    tree = await tab.page.locator("body").aria_snapshot()
    controls = re.findall(r"- '?(?:button|link|textbox|searchbox|checkbox|combobox|dialog)\b(.*)", tree)
    assert len(controls) > 30 and all(rest.startswith(' "') for rest in controls)
    card = await tab.card.aria_snapshot()
    for row in ("Completed: #1 Milk", "In progress: #2", "Blocked: #3 Cake", "On hold: #4 Eggs", "status: 1 of 6 done"):
        assert row in card
    assert "Failed: #5 Oven No gas" in card and "Needs approval: #6 Serve" in card


async def test_text_is_legible_in_light_and_dark(web, tab):
    await busy(web, tab)
    await tab.open_panel()
    await button(tab.panel, "Delete all").click()
    await expect(tab.screen).to_be_visible()
    backgrounds = set()
    for scheme in ("light", "dark"):
        await tab.page.emulate_media(color_scheme=scheme)
        assert await tab.page.evaluate(FAINT_TEXTS) == []
        backgrounds.add(await tab.page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


async def test_on_a_phone_in_czech_everything_fits_and_works(host, visit):
    web = await host(Puppet(), language="cs")
    tab = await visit(await web.link(), **PHONE)
    await busy(web, tab)
    await expect(tab.page.locator("html")).to_have_attribute("lang", "cs")
    await expect(tab.card).to_contain_text("hotovo 1 z 6")

    async def fits(*selectors):
        for selector in selectors:
            assert await tab.page.locator(selector).evaluate("e => e.scrollWidth - e.clientWidth") == 0, selector

    await fits("body", "#thread", "#card header", "#card .rows")
    await tab.page.set_viewport_size({"width": 360, "height": 340})  # as with the keyboard up
    await expect(tab.box).to_be_in_viewport(ratio=1)
    await tab.page.set_viewport_size(PHONE["viewport"])
    await button(tab.card, "Zobrazit všechny řádky").tap()
    await expect(tab.card.locator(".row:visible .number")).to_have_text(
        ["#2", "#5", "#6"]
    )  # running, or waiting for Ann

    await expect(tab.side).to_be_hidden()
    await button(tab.page, "Konverzace").tap()
    await tab.side.get_by_text("Milk").tap()
    await button(tab.panel, "Uvolnit 4").tap()
    await tab.has_state(4, "pending")
    await fits("#panel", "#panel > .body")
