"""The parts of the page, as the tests name them."""

import pytest
from playwright.async_api import expect

in_the_browsers_loop = pytest.mark.asyncio(loop_scope="session")
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def shows(within, *subjects):
    await expect(within.locator(".subject")).to_have_text(list(subjects))


class Tab:
    def __init__(self, page):
        self.page, self.keyboard = page, page.keyboard
        self.card, self.side, self.panel = (page.locator(f"#{id}") for id in ("card", "side-tasks", "panel"))
        self.editor, self.screen, self.subagent = (page.locator(f"#{id}") for id in ("editor", "screen", "subagent"))
        self.box, self.draft = page.locator("#message"), page.locator("#draft")
        self.messages, self.notice = page.locator("#messages .prose"), page.locator("main .notice")
        self.requests, self.waiting = page.locator(".request"), page.locator(".request.open")
        self.conversations = page.locator("#conversations a")
        self.filter, self.new_tasks = self.panel.get_by_label("Filter"), self.panel.get_by_label("New tasks")

    @classmethod
    async def open(cls, profile, address):
        page = await profile.new_page()
        await page.goto(address)
        return cls(page)

    async def another(self):
        return await Tab.open(self.page.context, self.page.url)

    async def say(self, text):
        await self.box.fill(text)
        await self.box.press("Control+Enter")  # which also sends on a phone

    async def open_panel(self):
        await self.page.locator("#open-tasks").click()

    def task(self, task_id):
        return self.panel.locator(f'.task[data-key="{task_id}"]')

    async def choose(self, task_id, label):
        """From the task's status menu."""
        await self.panel.get_by_label(f"Status of #{task_id}:").click()
        await self.panel.get_by_role("menu").get_by_text(label, exact=True).click()

    async def has_state(self, task_id, state):
        await expect(self.card.locator(f'.row[data-key="{task_id}"]')).to_have_attribute("data-state", state)

    async def edit(self, task_id, **fields):
        """Opens the editor, and types into the fields with these labels."""
        await button(self.panel, f"Edit #{task_id}").click()
        await expect(self.editor).to_be_visible()
        for label, text in fields.items():
            await self.editor.get_by_label(label, exact=True).fill(text)

    async def save(self):
        await button(self.editor, "Save").click()
        await expect(self.editor).to_be_hidden()
