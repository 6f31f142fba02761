"""One Chromium for all tests, which therefore share one event loop. Each visitor gets a profile of their own."""

import asyncio
import shutil
from contextlib import AsyncExitStack, suppress

import pytest_asyncio
from playwright.async_api import async_playwright, expect

from tests.fakes.needs import missing
from tests.web.browser.tab import Tab
from tests.web.hosting import HOME, PATIENCE_SECONDS, Puppet, Web

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def chromium():
    program = shutil.which("chromium") or missing("Chromium is not installed.")
    async with async_playwright() as playwright, await playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="session")
async def host(database_url):
    """Starts a server, which outlasts the test's browsers."""
    async with AsyncExitStack() as stack:
        yield lambda agent=None, **settings: stack.enter_async_context(Web(database_url, agent, **settings))


@pytest_asyncio.fixture(loop_scope="session")
async def web(host):
    return await host(Puppet())


@pytest_asyncio.fixture(loop_scope="session")
async def visit(chromium, host):
    """Follows a sign-in link. The test fails on any script error, or breach of the content security policy."""
    faults = []

    async def visit(link, conversation=HOME, **device):
        profile = await chromium.new_context(reduced_motion="reduce", **device)
        stack.push_async_callback(close, profile)
        profile.set_default_timeout(PATIENCE_SECONDS * 1000)
        profile.on("weberror", lambda error: faults.append(error.error))
        profile.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        if conversation:  # the cookie alone, which saves loading a page
            await profile.request.get(link, max_redirects=0)
            link = f"{link.partition('?')[0]}?c={conversation}"
        return await Tab.open(profile, link)

    async with AsyncExitStack() as stack:
        yield visit
    assert faults == []


async def close(profile):
    # Playwright may never return if a page is in mid-navigation, which would hang the run behind a failed test.
    with suppress(TimeoutError):
        await asyncio.wait_for(profile.close(), 10)


@pytest_asyncio.fixture(loop_scope="session")
async def tab(web, visit):
    return await visit(await web.link())
