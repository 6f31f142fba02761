"""A request that is sent again, because its reply was lost, takes effect once."""

import asyncio
import json

import aiohttp

from taskcard import Scope
from taskcard.service import tokens
from taskcard.service.transcripts import Transcripts
from tests.web.hosting import HOME, Puppet, Web, button

ALREADY = "That had already gone through."


def keyed(key):
    return {"Idempotency-Key": key}


async def said(web):
    return [message.text for message in await Transcripts(web.lists).messages(Scope("web", "ann", HOME), 50)]


async def test_attempts_that_overlap_on_two_servers_take_effect_once(database_url):
    endpoints = frozenset({"web", "mcp"})
    async with (
        Web(database_url, Puppet(), endpoints=endpoints) as web,
        Web(database_url, Puppet(), endpoints=endpoints) as second,
    ):
        ann, there = await web.member(), second.stranger()
        there.headers = ann.headers
        requests = [("add", "Milk"), ("say", "/tasks add Eggs"), ("say", "Hello"), ("say", "/tasks connect")]
        for key, (path, text) in enumerate(requests):
            attempts = [client.post(path, {"text": text}, keyed(str(key))) for client in (ann, there, ann, there)]
            assert [reply.status for reply in await asyncio.gather(*attempts)] == [200] * 4
        assert [task.subject for task in (await web.plan()).tasks.values()] == ["Milk", "Eggs"]
        assert (await said(web)).count("Hello") == 1
        assert len(await tokens.live(web.lists)) == 1


async def test_a_late_repeat_does_not_undo_what_came_after_it(web, ann):
    await web.add("Milk")
    plan = await web.plan()
    first = {"press": button("hold", plan, 1), "edit": {"list": plan.id, "task": 1, "owner": "Bob"}}
    for path, body in first.items():
        assert (await ann.post(path, body, keyed(path))).status == 200
    await ann.post("press", button("release", plan, 1))
    await web.update(1, owner="Eve")
    for path, body in first.items():
        assert json.loads((await ann.post(path, body, keyed(path))).body)["text"] == ALREADY
    task = (await web.plan()).tasks[1]
    assert (task.held_by, task.owner) == (None, "Eve")


async def test_an_upload_is_taken_once(web, ann):
    for _ in range(2):
        form = aiohttp.FormData({"text": "Look"})
        form.add_field("files", b"line", filename="a.txt")
        assert (await ann.request("POST", "/api/upload", keyed("1"), params={"c": HOME}, data=form)).status == 200
    assert await said(web) == ["Look\n📎 a.txt"]


async def test_a_repeat_of_what_had_no_effect_gets_its_answer_again(web, ann):
    for _ in range(2):
        assert (await ann.post("say", {"text": "/tasks done 1"}, keyed("1"))).status == 422
        assert "Commands" in (await ann.post("say", {"text": "/tasks help"}, keyed("2"))).body


async def test_keys_are_each_accounts_own_and_a_malformed_one_is_refused(web, ann):
    for client in (ann, await web.member("Bob")):
        await client.post("add", {"text": "Milk"}, keyed("1"))
    assert len((await web.plan("bob")).tasks) == 1
    assert (await ann.post("add", {"text": "Eggs"}, keyed("x" * 65))).status == 400
