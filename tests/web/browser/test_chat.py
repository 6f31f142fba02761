"""Conversations, the card, and the page staying true."""

import pytest
from playwright.async_api import expect

from taskcard import Scope
from taskcard.service import accounts
from tests.web.browser.tab import button, in_the_browsers_loop, shows
from tests.web.hosting import HOME, create

pytestmark = [pytest.mark.slow, in_the_browsers_loop]

MARKUP = "\"'></textarea><img src=x onerror=alert(1)><b>{{7*7}}&amp;"


async def test_an_answer_streams_in_and_the_card_comes_follows_and_goes(web, tab):
    await tab.say("Bake a *cake*")
    turn = await web.agent.turn()
    await expect(tab.box).to_have_value("")
    await turn.draft("First **the")
    await expect(tab.draft).to_contain_text("First **the")
    await turn.draft("First **the milk**")
    await expect(tab.draft.locator("strong")).to_have_text("the milk")

    await create(turn.tasks, {"subject": "Milk", "activeForm": "Pouring"}, {"subject": "Bake", "blockedBy": ["$1"]})
    for place in (tab.card, tab.side):
        await expect(place.locator(".what")).to_have_text(["Milk Pouring", "Bake blocked by #1"])
    await turn.tasks.call("TaskUpdate", {"taskId": 1, "status": "completed"})
    await expect(tab.card).to_contain_text("1 of 2 done")
    await button(tab.card, "Done 2").click()
    await expect(tab.card).to_be_empty()
    await expect(tab.side).to_be_empty()
    assert "Ann" in await turn.tasks.assistant_message()

    web.agent.answer("Baked.")
    await expect(tab.messages).to_have_text(["Bake a *cake*", "Baked."])
    await expect(tab.draft).to_be_empty()


async def test_stop_keeps_what_was_said_and_continue_starts_a_turn(web, tab):
    await tab.say("Bake")
    turn = await web.agent.turn()
    await create(turn.tasks, "Milk")
    await turn.save("")  # or the message counts as unread, and comes with the next turn
    await turn.draft("So far")
    await button(tab.card, "Stop").click()
    await expect(tab.card).to_contain_text("The agent is idle.")
    await expect(tab.messages).to_have_text(["Bake", "So far"])

    await button(tab.card, "Continue").click()
    assert (await web.agent.turn()).text is None
    await expect(tab.card).to_contain_text("The agent is working.")
    await button(tab.page.locator("#composer"), "Stop").click()
    await expect(button(tab.card, "Continue")).to_be_visible()
    await expect(tab.messages).to_have_count(2)


async def test_two_tabs_stay_in_step(web, tab):
    other = await tab.another()
    await other.open_panel()
    await tab.say("/tasks add Milk\nEggs")
    await shows(other.panel, "Milk", "Eggs")
    await button(other.panel, "Hold 2").click()
    await tab.has_state(2, "held")
    await button(tab.card, "Done 1").click()
    await expect(other.task(1).get_by_role("checkbox")).to_be_checked()

    await tab.say("Hello")
    await (await web.agent.turn()).draft("So far")
    await expect(other.draft).to_contain_text("So far")
    web.agent.answer("Hi")
    await expect(other.messages).to_have_text(["Hello", "Hi"])
    await button(tab.page, "Sign out").click()
    for each in (tab, other):
        await expect(each.page.locator("h1")).to_have_text("You are not signed in.")


async def test_two_accounts_stay_apart_and_a_removed_one_is_signed_out(web, tab, visit):
    bob = await visit(await web.link("Bob"))
    await tab.say("/tasks add Secret")
    await tab.say("Secret words")
    await (await web.agent.turn()).draft("Secret draft")
    await expect(tab.draft).to_contain_text("Secret")
    await bob.say("/tasks add Own")
    await bob.open_panel()
    await shows(bob.panel, "Own")
    assert "Secret" not in await bob.page.content()
    await accounts.remove(web.lists, "web", "bob")
    await expect(bob.page.locator("h1")).to_have_text("You are not signed in.")
    await shows(tab.card, "Secret")


async def test_a_reload_in_mid_turn_loses_nothing(web, tab):
    await tab.say("Bake")
    turn = await web.agent.turn()
    await create(turn.tasks, "Milk")
    await turn.draft("So far")
    await tab.page.reload()
    await shows(tab.card, "Milk")
    await expect(tab.draft).to_contain_text("So far")
    web.agent.answer("Baked.")
    await expect(tab.messages).to_have_text(["Bake", "Baked."])


async def test_a_dropped_connection_is_said_and_then_made_up_for(web, tab, service):
    await web.add("Milk")
    await shows(tab.card, "Milk")
    await web.stop()
    await expect(tab.page.get_by_text("The connection is lost.")).to_be_visible()
    await tab.say("Anyone there?")
    await expect(tab.page.get_by_text("The server has not confirmed this.")).to_be_visible()
    await tab.open_panel()
    await expect(tab.panel).to_contain_text("cannot be reached")
    await create(service.tasks(Scope("web", "ann", HOME)), "Eggs")

    await web.start()
    await shows(tab.card, "Milk", "Eggs")
    await shows(tab.side, "Milk", "Eggs")
    await expect(tab.page.get_by_text("The connection is lost.")).to_be_hidden()
    await expect(tab.page.get_by_text("cannot be reached")).to_have_count(0)
    await button(tab.panel, "Close").click()
    await button(tab.page, "Send again").click()
    assert (await web.agent.turn()).text == "Anyone there?"


async def test_conversations_are_made_switched_and_deleted(web, tab):
    await tab.say("/tasks add Milk")
    await shows(tab.card, "Milk")
    await tab.page.get_by_role("link", name="New conversation").click()
    await expect(tab.page).to_have_title("New conversation · taskcard")
    await expect(tab.card).to_be_empty()
    await tab.say("Plan the trip")
    web.agent.answer("Planned.")
    await expect(tab.messages).to_have_count(2)
    await expect(tab.conversations).to_have_text(["Plan the trip", "Milk"])

    await tab.conversations.get_by_text("Milk").click()
    await expect(tab.page).to_have_title("Milk · taskcard")
    await button(tab.page, "Delete the conversation “Milk”").click()
    await button(tab.page.get_by_role("dialog"), "Delete").click()
    await expect(tab.messages).to_have_text(["Plan the trip", "Planned."])
    await expect(tab.conversations).to_have_text(["Plan the trip"])
    assert await web.plan() is None


async def test_earlier_messages_are_fetched_on_request_and_stay(web, visit):
    await web.add("Milk")
    texts = [f"Word {number}" for number in range(61)]
    for text in texts[:-1]:
        await web.answer(text)
    tab = await visit(await web.link())
    await expect(tab.messages).to_have_text(texts[10:-1])
    await expect(tab.messages.last).to_be_in_viewport()
    await button(tab.page, "Show earlier messages").click()
    await expect(tab.messages).to_have_count(60)
    await web.answer(texts[-1])
    await expect(tab.messages).to_have_text(texts)
    await expect(tab.messages.nth(10)).to_be_in_viewport()  # whoever reads is not pulled to the end


async def test_a_subagent_opens_with_a_live_card_that_has_no_controls(web, tab):
    await web.add("Milk")
    await web.subagent("explore-1", "Look", "Report")
    await tab.page.get_by_role("button", name="Sub-agent explore-1 0 of 2 done").click()
    await shows(tab.subagent, "Look", "Report")
    await web.tasks().subagent("explore-1").call("TaskUpdate", {"taskId": 1, "status": "completed"})
    await expect(tab.subagent).to_contain_text("1 of 2 done")
    await expect(tab.subagent.locator(".card :is(button, input, select)")).to_have_count(0)
    await shows(tab.card, "Milk")
    await web.lists.remove_scope(Scope("web", "ann", HOME))
    await expect(tab.subagent).to_be_hidden()


async def test_markup_in_every_field_is_shown_and_not_obeyed(web, visit):
    tab = await visit(await web.link("O'Neil"), MARKUP.replace("&", "%26"))

    async def is_text_in(*places):
        for place in places:
            await expect(place).to_contain_text(MARKUP)
        await expect(tab.page.locator("img[src=x], [onerror]")).to_have_count(0)

    await tab.say(f"`{MARKUP}` {MARKUP} [a](javascript:alert(1))")
    turn = await web.agent.turn()
    assert turn.scope.conversation == MARKUP
    await turn.draft(f"`{MARKUP}` {MARKUP}")
    fields = {"subject": MARKUP, "owner": MARKUP, "description": f"{MARKUP}.", "activeForm": f"{MARKUP}!"}
    await create(turn.tasks, fields, {"subject": MARKUP, "blockedBy": ["$1"]})
    await create(turn.tasks.subagent(MARKUP), fields)
    for _ in ("as updates", "in the page itself"):
        rows = (
            place.locator(part).first for place in (tab.card, tab.side) for part in (".subject", ".owner", ".activity")
        )
        await is_text_in(tab.messages, tab.draft, tab.conversations, tab.page.locator("#title"), *rows)
        await tab.page.reload()
    await expect(tab.messages.locator("a")).to_have_count(0)

    await tab.page.locator("#subagents button").click()
    await is_text_in(tab.subagent.locator("h2"), tab.subagent.locator(".subject"))
    await tab.keyboard.press("Escape")
    await tab.open_panel()
    await tab.filter.fill(MARKUP)
    await is_text_in(tab.panel.locator(".tally"), tab.task(1).locator(".description"), tab.task(2).locator("h3"))
    await tab.edit(1, Description=f"{MARKUP}?")
    await tab.save()
    await tab.edit(1)
    for label, text in {"Name": MARKUP, "Description": f"{MARKUP}?", "Owner": MARKUP}.items():
        await expect(tab.editor.get_by_label(label, exact=True)).to_have_value(text)
    await is_text_in(tab.editor.locator(".choices"))
    await tab.keyboard.press("Escape")
    await button(tab.panel, "Delete #1").click()
    await is_text_in(tab.screen)
    await tab.keyboard.press("Escape")
    await button(tab.panel, "Close").click()
    await tab.page.locator("[data-forget]").click()
    await is_text_in(tab.page.locator("#forget"))


async def test_a_message_that_is_too_large_for_a_request_is_refused_in_words_and_not_lost(web, tab):
    await tab.page.route("**/api/say*", lambda route: route.fulfill(status=413, body="Content Too Large"))
    await tab.say("A novel")
    await expect(tab.notice).to_have_text("That is too long, so nothing changed.")
    await expect(tab.box).to_have_value("A novel")


async def test_a_tab_in_the_background_hangs_up_and_catches_up_when_shown(web, tab):
    async def set_hidden(hidden):  # a headless browser shows every tab
        await tab.page.evaluate(
            """hidden => {
              Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
              document.dispatchEvent(new Event("visibilitychange"));
            }""",
            hidden,
        )

    await web.add("Milk")
    await shows(tab.card, "Milk")
    async with tab.page.expect_event("requestfailed", lambda request: "/api/events" in request.url):
        await set_hidden(True)
    await web.add("Eggs")
    await set_hidden(False)
    await shows(tab.card, "Milk", "Eggs")
