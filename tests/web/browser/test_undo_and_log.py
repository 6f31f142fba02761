from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.async_api import expect

from taskcard.service import queries
from tests.web.browser.tab import button, in_the_browsers_loop, shows

pytestmark = in_the_browsers_loop


async def test_a_click_a_deletion_and_taking_a_task_each_have_a_receipt_with_undo(web, tab):
    await web.add("Milk", "Eggs")
    await button(tab.card, "Hold 1").click()
    await expect(tab.notice).to_contain_text("On hold: #1 Milk.")
    await button(tab.notice, "Undo").click()
    await expect(tab.notice).to_have_text("Undone: #1 Milk.")
    await tab.has_state(1, "pending")

    await tab.open_panel()
    await button(tab.panel, "Delete all").click()
    await button(tab.screen, "Delete").click()
    await shows(tab.panel)
    await button(tab.panel, "Undo").click()
    await shows(tab.panel, "Milk", "Eggs")

    await tab.choose(2, "Take")
    await tab.has_state(2, "assigned")
    await expect(tab.card).to_contain_text("Ready for you: #2 Eggs.")
    await button(tab.panel, "Undo").click()
    await tab.has_state(2, "pending")


async def test_the_title_the_log_in_local_time_and_all_lists(web, visit):
    await web.add("Elsewhere", conversation="other")
    await web.add("<b>Milk</b>")
    tab = await visit(await web.link(), timezone_id="Asia/Kathmandu")
    await tab.say("/tasks title <i>Shop</i>")
    await expect(tab.card.locator(".list-title")).to_have_text("<i>Shop</i>")
    await expect(tab.conversations).to_have_text(["<i>Shop</i>", "Elsewhere"])

    await tab.say("/tasks log")
    await expect(tab.screen.locator("li span")).to_have_text(["Title: <i>Shop</i>", "Added: #1 <b>Milk</b>."])
    record = (await queries.log(web.lists, (await web.plan()).id)).records[0]
    local = datetime.fromtimestamp(record.at, ZoneInfo("Asia/Kathmandu"))
    await expect(tab.screen.locator("time").first).to_contain_text(f"{local.hour % 12 or 12}:{local:%M}")
    await tab.keyboard.press("Escape")

    await tab.say("/tasks all")
    await tab.screen.get_by_role("button", name="Elsewhere").click()
    await shows(tab.card, "Elsewhere")
