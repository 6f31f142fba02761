"""Links and cookies, in a browser that has some already."""

import aiohttp
import pytest

from tests.web.hosting import Web


async def name_at(browser, address):
    async with browser.get(address) as response:
        page = await response.text()
    return page.partition('data-name="')[2].partition('"')[0]


def a_browser(**cookies):
    return aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True), cookies=cookies)


@pytest.mark.slow
async def test_two_servers_on_one_host_keep_their_sessions(web, tmp_path):
    async with Web(f"sqlite:///{tmp_path}/other.db") as other, a_browser() as browser:
        await name_at(browser, await web.link("Ann"))
        await name_at(browser, await other.link("Bob"))
        assert [await name_at(browser, server.url) for server in (web, other)] == ["Ann", "Bob"]


async def test_a_session_outlasts_a_change_of_port(web):
    async with a_browser() as browser:
        await name_at(browser, await web.link())
        await web.stop()
        web.port = 0
        await web.start()
        assert await name_at(browser, web.url) == "Ann"


async def test_a_cookie_with_the_plain_name_works_until_it_is_signed_out_or_replaced(web, ann):
    ann.headers["Cookie"] = "taskcard_session=" + ann.headers["Cookie"].partition("=")[2]
    assert (await ann.get("/")).status == 200
    replaced = await ann.get((await web.link("Bob")).removeprefix(web.url))
    for response in (replaced, await ann.post("sign-out")):
        assert response.cookies["taskcard_session"]["max-age"] == "0"


async def test_an_old_link_leads_whoever_is_signed_in_to_the_chat(web, ann):
    response = await ann.get("/", token="old")
    page = await ann.get(response.headers["Location"].removeprefix("."))
    assert "That link is no longer valid. You are still signed in as Ann." in page.body


async def test_the_signed_out_page_names_no_account_and_a_wrong_address_leads_back(web, ann):
    assert "local" not in (await web.stranger().get("/")).body.lower()
    assert "Go to the chat" in (await ann.get("/tasks")).body
