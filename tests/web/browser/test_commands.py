"""A newcomer's first minute, with the real command in a process of its own."""

import asyncio
import re
import signal
from asyncio.subprocess import PIPE

import pytest
from playwright.async_api import expect

from tests.fakes.model import FakeModel, after, call, say
from tests.fakes.serving import COMMAND, PATIENCE_SECONDS, Serving, environment
from tests.web.browser.tab import button, in_the_browsers_loop, shows

pytestmark = [pytest.mark.slow, in_the_browsers_loop]


def plan_of(*subjects):
    return {"tasks": [{"subject": subject, "description": subject} for subject in subjects]}


async def test_the_demo_needs_nothing_touches_nothing_and_leaves_nothing(tmp_path, visit):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    env = environment(tmp_path, {"TMPDIR": scratch, "TASKCARD_MODEL": "no such model"})
    demo = await asyncio.create_subprocess_exec(
        *COMMAND, "demo", "--no-browser", cwd=tmp_path, env=env, stdout=PIPE, stderr=PIPE
    )
    try:
        link = (await asyncio.wait_for(demo.stdout.readline(), PATIENCE_SECONDS)).decode().split()[-1]
        tab = await visit(link, None)
        assert "token" not in tab.page.url
        await expect(tab.page.get_by_text("Demo: a script, not a model")).to_be_visible()
        await tab.say("Go")
        await expect(tab.card).to_contain_text("Run the tests")
        assert list(scratch.iterdir())
    finally:
        demo.send_signal(signal.SIGINT)
        _, complaints = await demo.communicate()
    assert (demo.returncode, complaints) == (0, b"")
    assert list(tmp_path.rglob("*")) == [scratch]


async def test_with_no_model_the_page_says_how_to_set_one_and_the_list_works_over_mcp(tmp_path, visit):
    async with Serving(tmp_path) as server:
        link = await server.sign_in_link()
        tab = await visit(link, None)
        await expect(tab.page.locator("#welcome")).to_contain_text("export TASKCARD_MODEL=")
        await tab.say("Hello")
        await expect(tab.notice).to_contain_text("No model is set")
        await expect(tab.box).to_have_value("Hello")
        await tab.say("/tasks help")
        await expect(tab.screen).to_contain_text("/tasks hold 3")
        await tab.keyboard.press("Escape")

        await button(tab.page, "Connect your own agent").click()
        token = re.search(r"tc_\w+", await tab.screen.locator("pre").last.inner_text())[0]
        await tab.page.mouse.click(5, 5)
        await button(tab.screen, "Close").click()
        await expect(tab.page.get_by_text(token)).to_have_count(0)
        await expect(tab.page.locator("#welcome")).to_contain_text("This list is open to your own agent")
        params = {"name": "TaskCreate", "arguments": plan_of("Milk")}
        await server.request(
            "POST",
            "/mcp",
            headers={"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"},
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
        )
        await shows(tab.card, "Milk")
        await expect(tab.card).to_contain_text("The agent was last heard from")
        await button(tab.page, "Disconnect").click()
        await expect(tab.notice).to_have_text("Disconnected. The token no longer works.")
        await expect(tab.page.locator("#connection")).to_be_empty()
        assert await server.terminate() == 0
        assert not any(secret in server.log for secret in (token, link.partition("=")[2], "Traceback"))


async def test_with_a_model_the_built_in_agent_plans_delegates_and_hears_of_a_hold(tmp_path, visit):
    held = asyncio.Event()
    script = [
        call("TaskCreate", plan_of("Milk", "Eggs")),
        call("Delegate", {"type": "explore", "prompt": "Find a shop"}),
        call("TaskCreate", plan_of("Look around")),
        after(held, say("There is one.")),
        say("I will leave the **eggs**."),
    ]
    async with (
        FakeModel(script) as model,
        Serving(tmp_path, model.env | {"TASKCARD_MODEL": "openai-chat:fake", "TASKCARD_ENDPOINTS": "web"}) as server,
    ):
        tab = await visit(await server.sign_in_link(), None)
        await tab.say("Go shopping")
        await tab.page.get_by_role("button", name="explore-1").click()
        await shows(tab.subagent, "Look around")
        await tab.keyboard.press("Escape")
        await button(tab.card, "Hold 2").click()
        await tab.has_state(2, "held")
        held.set()
        await expect(tab.messages).to_have_text(["Go shopping", "I will leave the eggs."])
        assert re.search("Local.*#2", model.requests[-1].user_texts[-1]) and model.violations == []
