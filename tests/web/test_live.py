"""The event stream, on one server and across two."""

import json

import pytest

from tests.web.hosting import HOME, Puppet, Web, button, create

pytestmark = pytest.mark.slow


async def test_looking_creates_nothing(web, ann):
    assert "There are no tasks here." in (await ann.get("/api/panel", c=HOME)).body
    await ann.get("/", c=HOME)
    await ann.post("say", {"text": "/tasks"})
    async with ann.events() as events:
        assert (await events.until("stamp"))["parts"]["card"] == ""
    assert await web.plan() is None


async def test_private_fields_reach_the_panel_and_neither_the_page_nor_the_stream(web, ann):
    await web.add({"subject": "Milk", "metadata": {"key": "Private too"}})
    await web.subagent("explore-1", "Errand")
    async with ann.events() as events:
        await events.until("Milk")
    assert "Private" not in events.seen + (await ann.get("/")).body
    assert "Private: Milk" in (await ann.get("/api/panel", c=HOME)).body


async def test_an_update_holds_only_the_parts_that_changed(web, ann):
    await web.add("Milk", "Eggs")
    async with ann.events() as events:
        await events.until("Milk")
        await web.update(2, subject="Flour")
        update = await events.until("Flour")
    assert (set(update["parts"]), "messages" in update) == ({"card", "side-tasks"}, False)


async def test_a_long_list_keeps_its_running_task_on_the_card_and_counts_the_rest(web, ann):
    await web.add(*(f"Step {number}." for number in range(1, 121)))
    await web.update(90, status="in_progress")
    page = (await ann.get("/")).body
    assert "Step 90." in page and "0 of 120 done" in page and "and 60 more tasks" in page


async def test_deleting_a_conversation_ends_its_turn_and_leaves_nothing(web, ann):
    await ann.post("say", {"text": "Hello"})
    turn = await web.agent.turn()
    await create(turn.tasks, "Milk")
    await turn.draft("So far")
    await ann.post("delete-conversation")
    assert await web.plan() is None
    page = (await ann.get("/", c=HOME)).body
    assert not any(text in page for text in ("Hello", "Milk", "So far"))


async def test_two_servers_on_postgresql_share_sessions_lists_messages_and_stop(postgres):
    url = postgres.new_database()
    async with Web(url, Puppet()) as working, Web(url) as watching:
        here, there = await working.member(), watching.stranger()
        there.headers = here.headers
        async with there.events() as events:
            await events.until("stamp")
            await here.post("say", {"text": "Bake a cake"})
            assert await events.until("Bake a cake")
            await create((await working.agent.turn()).tasks, "Milk", "Eggs")
            assert "The agent is working." in (await events.until("Eggs"))["parts"]["card"]

            async with here.events() as own:
                assert (await there.post("press", button("hold", await watching.plan(), 2))).status == 200
                assert await own.until("held by Ann")
                working.agent.answer("All baked")
                assert await events.until("All baked")

                await here.post("say", {"text": "Another"})
                await (await working.agent.turn()).draft("Half of it")
                assert json.loads((await there.post("press", button("stop", await watching.plan()))).body) == {}
                assert await own.until("Continue")
                assert await events.until("Half of it")

            await here.post("sign-out")
            await events.end()
