"""Every action of the task panel."""

import re

import pytest
from playwright.async_api import expect

from tests.web.browser.axe import is_accessible
from tests.web.browser.tab import PHONE, button, in_the_browsers_loop, shows

pytestmark = [pytest.mark.slow, in_the_browsers_loop]


async def test_the_card_the_sidebar_and_the_command_open_it_and_only_it_has_descriptions(web, tab):
    await tab.say("/Tasks ")
    await expect(tab.panel).to_contain_text("There are no tasks here.")
    await expect(tab.new_tasks).to_be_focused()
    assert await web.plan() is None
    await web.add("Milk")
    for opener in (button(tab.card, "Manage"), tab.side.get_by_text("Milk")):
        await button(tab.panel, "Close").click()
        await expect(tab.panel).to_be_hidden()
        await opener.click()
        await expect(tab.panel.get_by_text("Private: Milk")).to_be_visible()
    await expect(tab.page.get_by_text("Private")).to_have_count(1)


async def test_adding_one_task_or_a_pasted_list_and_a_refused_one_stays_in_the_box(web, tab):
    await button(tab.page, "Add tasks").click()
    await tab.keyboard.type("Milk")
    await tab.panel.get_by_label("Description (optional)").fill("Two litres")
    await button(tab.panel, "Add").click()
    await tab.new_tasks.fill("- [ ] Eggs\r\n\r\n2. Flour ")
    await tab.keyboard.press("Enter")
    await shows(tab.panel, "Milk", "Eggs", "Flour")
    await expect(tab.panel.locator(".description")).to_have_text(["Two litres"])
    await expect(tab.conversations).to_have_text(["Milk"])
    assert {task.status for task in (await web.plan()).tasks.values()} == {"pending"}

    await tab.new_tasks.fill(paste := f"Salt\n\n{'x' * 201}\nOil")
    await tab.keyboard.press("Enter")
    await expect(tab.panel.locator(".notice")).to_contain_text(re.compile("line 3.*The name is too long"))
    await expect(tab.new_tasks).to_have_value(paste)
    assert await tab.new_tasks.evaluate("box => box.selectionStart") == paste.index("\nOil")


async def test_ticks_the_status_menu_and_hold(web, tab):
    await web.add("Milk", "Eggs")
    await tab.open_panel()
    tick, menu = tab.task(1).get_by_role("checkbox"), tab.panel.get_by_label("Status of #1")
    await tick.click()
    await tab.has_state(1, "completed")
    await expect(menu).to_have_text("Completed")
    await tick.click()
    await tab.has_state(1, "pending")

    for label, state, ticks in [("In progress", "in_progress", 0), ("Completed", "completed", 1)]:
        await tab.choose(1, label)
        await tab.has_state(1, state)
        await expect(tick).to_have_count(ticks)
    await expect(tick).to_be_checked()
    await tab.choose(1, "Pending")
    await expect(tick).not_to_be_checked()

    await button(tab.panel, "Hold 1").dblclick(delay=150)
    await expect(tab.task(1)).to_contain_text("held by Ann")
    assert (await web.tasks().call("TaskUpdate", {"taskId": 1, "status": "in_progress"})).is_error
    await button(tab.panel, "Release 1").click()
    await tab.has_state(1, "pending")


async def test_a_tick_that_did_not_reach_the_server_is_taken_back(web, tab):
    await web.add("Milk")
    await tab.open_panel()
    await tab.page.route("**/api/press", lambda route: route.abort())
    await tab.task(1).get_by_role("checkbox").click()
    await expect(tab.panel.locator(".notice")).to_contain_text("has not confirmed")
    await expect(tab.task(1).get_by_role("checkbox")).not_to_be_checked()


async def test_the_filter_ignores_case_and_accents_and_reads_descriptions(web, tab):
    await web.add("Žluťoučký kůň", {"subject": "Coffee", "description": "At the CAFÉ"}, "Milk")
    await tab.open_panel()
    for query, subjects in [("ZLUTOUCKY", ["Žluťoučký kůň"]), (" cafe ", ["Coffee"]), ("#3", ["Milk"]), ("tea", [])]:
        await tab.filter.fill(query)
        await expect(tab.panel.locator(".tally")).to_contain_text(f"“{query.strip()}”")
        await shows(tab.panel, *subjects)
        await expect(tab.panel.locator(".sweeps")).to_have_count(0)
    await button(tab.panel, "Show all").click()
    await shows(tab.panel, "Žluťoučký kůň", "Coffee", "Milk")


async def test_renaming_the_description_and_the_owner(web, tab):
    await web.add("Milk")
    await tab.open_panel()
    await tab.edit(1, Name=" ", Description="Two\nlitres", Owner="Bob")
    await button(tab.editor, "Save").click()
    await expect(tab.editor.get_by_role("alert")).to_contain_text("The name is blank")
    await expect(tab.editor.locator("[aria-invalid]:focus")).to_have_attribute("name", "subject")
    await tab.editor.get_by_label("Name").fill(" Oat milk ")
    await tab.save()
    await expect(tab.card).to_contain_text("Oat milk Owner: Bob")
    assert (await web.plan()).tasks[1].description == "Two\nlitres"

    await tab.edit(1, Description="", Owner="")
    await tab.save()
    await expect(tab.task(1).locator(".owner, .description")).to_have_count(0)


async def test_blockers_are_set_drawn_and_followed_and_a_cycle_is_refused(web, tab):
    await web.add("Milk", "Eggs", "Cake")
    await tab.open_panel()
    await tab.edit(3)
    await tab.editor.get_by_label("#1 Milk").check()
    await tab.editor.get_by_label("#2 Eggs").check()
    await tab.save()
    await expect(tab.card).to_contain_text("Cake blocked by #1, #2")
    await expect(tab.page.locator("#arrows path")).to_have_count(2)
    await expect(tab.task(1)).to_contain_text("Blocks Blocked: #3 Cake")
    await tab.task(3).get_by_role("button", name="#2 Eggs").click()
    await expect(tab.task(2)).to_be_focused()

    await tab.edit(1)
    await tab.editor.get_by_label("#3 Cake").check()
    await button(tab.editor, "Save").click()
    await expect(tab.editor.get_by_role("alert")).to_contain_text("cycle")
    await button(tab.editor, "Discard changes").click()

    await tab.edit(3)
    await tab.editor.get_by_label("#1 Milk").uncheck()
    await tab.save()
    await expect(tab.page.locator("#arrows path")).to_have_count(1)
    await web.update(2, status="completed")
    await tab.has_state(3, "pending")
    await expect(tab.task(2)).not_to_contain_text("Blocks")


async def test_each_deletion_asks_first_and_takes_only_what_it_named_and_still_matches(web, tab):
    await web.add("Milk", "Eggs", "Flour", "Salt")
    await tab.open_panel()
    await button(tab.panel, "Delete #1").click()
    await expect(tab.screen.get_by_role("listitem")).to_have_text(["#1 Milk"])
    await button(tab.screen, "Cancel").click()
    assert len((await web.plan()).tasks) == 4
    await button(tab.panel, "Delete #1").click()
    await button(tab.screen, "Delete").click()
    await shows(tab.panel, "Eggs", "Flour", "Salt")

    await web.update(2, status="completed")
    await web.update(3, status="completed")
    await button(tab.panel, "Delete completed").click()
    await expect(tab.screen).to_contain_text("Delete 2 tasks?")
    await web.update(3, status="pending")
    await web.update(4, status="completed")
    await button(tab.screen, "Delete").click()
    await expect(tab.panel.locator(".notice")).to_have_text(re.compile(r"^Deleted 1 task\. #\d .*Undo$"))
    await shows(tab.panel, "Flour", "Salt")

    await button(tab.panel, "Delete all").click()
    await expect(tab.screen).to_contain_text("Delete 2 tasks?")
    await web.add("Late")
    await button(tab.screen, "Delete").click()
    await shows(tab.panel, "Late")


async def test_every_task_of_a_long_list_can_be_reached(web, tab):
    await web.add({"subject": "First", "blockedBy": ["$120"]}, *(f"Step {number}" for number in range(2, 121)))
    await tab.open_panel()
    await button(tab.panel, "Next").click()
    await expect(tab.task(51)).to_be_in_viewport()
    await button(tab.panel, "Previous").click()
    await tab.task(1).get_by_role("button", name="#120").click()
    await expect(tab.task(120)).to_be_in_viewport()
    await expect(tab.panel).to_contain_text("Page 3 of 3")

    for name, pages in [("Previous", (2, 1, 1)), ("Next", (2, 3, 3))]:
        await button(tab.panel, name).focus()
        for page in pages:
            await tab.keyboard.press("Enter")
            await expect(tab.panel).to_contain_text(f"Page {page} of 3")
            await expect(button(tab.panel, name)).to_be_focused()
            await expect(button(tab.panel, name)).to_be_in_viewport()

    await tab.edit(110)
    await expect(tab.editor.get_by_role("checkbox")).to_have_count(6)
    await tab.editor.get_by_label("Find a task").fill("37 step")
    await tab.keyboard.press("Enter")
    await expect(tab.editor.get_by_label("#37 Step 37")).to_be_checked()
    await tab.keyboard.type("nothing")
    await expect(tab.editor).to_contain_text("No task matches.")
    await expect(tab.editor.get_by_role("checkbox")).to_have_count(1)
    await tab.save()
    assert (await web.plan()).tasks[110].blocked_by == (37,)


async def test_the_logs_last_page_keeps_the_focus(web, tab):
    await web.add("Milk")
    for number in range(50):
        await web.update(1, owner=f"Owner {number}")
    await tab.say("/tasks log")
    await button(tab.screen, "Next").press("Enter")
    await expect(tab.screen).to_contain_text("Page 2 of 2")
    await expect(button(tab.screen, "Next")).to_be_focused()


async def test_looking_through_a_status_menu_by_keyboard_changes_nothing(web, tab):
    await web.add("Deploy", "Other")
    await tab.open_panel()
    await button(tab.panel, "Hold 1").click()
    await tab.has_state(1, "held")
    status = tab.panel.get_by_label("Status of #1: On hold")
    await status.focus()
    for key in ("ArrowRight", "End", "PageDown", "i", "ArrowDown", "ArrowDown"):
        await tab.keyboard.press(key)
    await expect(tab.panel.get_by_role("menuitemradio", name="In progress")).to_be_focused()
    await web.update(2, subject="Renamed")
    await expect(tab.task(2)).to_contain_text("Renamed")
    await expect(tab.panel.get_by_role("menu")).to_be_visible()
    await is_accessible(tab.page)
    await tab.keyboard.press("Escape")
    await expect(status).to_be_focused()
    await button(tab.panel, "Hold 2").click()  # presses go in order
    await tab.has_state(2, "held")
    assert (await web.plan()).tasks[1].held_by == "Ann"


async def test_on_a_phone_a_tick_is_easy_to_hit_and_moves_no_row(web, visit):
    await web.add("Milk", {"subject": "Cake", "blockedBy": ["$1"], "held": True}, "Serve")
    tab = await visit(await web.link(), **PHONE)
    await tab.open_panel()
    box = await tab.task(1).get_by_role("checkbox").bounding_box()
    places = [await tab.task(task).bounding_box() for task in (1, 2)]
    assert min(box["width"], box["height"]) >= 24
    await tab.page.mouse.click(box["x"] + box["width"] / 2 - 21, box["y"] + box["height"] / 2 + 21)
    await expect(tab.task(1)).to_have_attribute("data-state", "completed")
    assert await tab.task(1).bounding_box() == places[0]
    assert (await tab.task(2).bounding_box())["y"] == places[1]["y"]


async def test_no_update_wipes_or_interrupts_typing_and_saving_undoes_nobodys_change(web, tab):
    await web.add({"subject": "Milk", "description": "mk, so that the filter keeps it"}, "Eggs")

    async def type_across_an_update(field, where):
        await field.press_sequentially("mk")
        await tab.keyboard.press("ArrowLeft")
        await web.update(1, owner=where)
        await expect(tab.task(1) if await tab.panel.is_visible() else tab.card).to_contain_text(where)
        await tab.keyboard.type("il")
        await expect(field).to_have_value("milk")

    await type_across_an_update(tab.box, "one")
    await tab.open_panel()
    await type_across_an_update(tab.new_tasks, "two")
    await type_across_an_update(tab.filter, "three")
    await tab.edit(1, Name="")
    await type_across_an_update(tab.editor.get_by_label("Name"), "four")
    await tab.save()
    task = (await web.plan()).tasks[1]
    assert (task.subject, task.owner) == ("milk", "four")

    await tab.edit(1, Name="Too late")
    await web.update(1, status="deleted")
    await button(tab.editor, "Save").click()
    await expect(tab.editor.get_by_role("alert")).to_contain_text("no task #1")
    await expect(tab.editor.get_by_label("Name")).to_have_value("Too late")
    await tab.page.reload()
    await expect(tab.new_tasks).to_have_value("Too late\nmilk")
    await expect(tab.box).to_have_value("milk")
