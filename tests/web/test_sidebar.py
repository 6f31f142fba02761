"""The order and marks of conversations, and what a refresh reads."""

import re

from taskcard.service import queries
from taskcard.service.transcripts import Standing
from taskcard.tasks.identity import Scope
from tests.web.hosting import HOME, Puppet, Web, asking, button


async def test_what_waits_comes_first_then_what_runs_even_past_the_limit(any_database_url):
    async with Web(any_database_url, Puppet()) as web:
        ann = await web.member()
        await web.add("Sign", conversation="mine")
        await ann.post("say", {"text": "/tasks take 1"}, c="mine")
        await ann.post("say", {"text": "Go on"}, c="running")
        await web.agent.turn()
        await web.add("First", {"subject": "Later", "blockedBy": ["$1"]}, conversation="idle")
        for command in ("take 2", "title Release 2.4"):
            assert (await ann.post("say", {"text": f"/tasks {command}"}, c="idle")).status == 200

        async def found(limit):
            view = await queries.conversation(web.lists, Scope("web", "ann", HOME), messages=0, others=limit)
            return [(each.title, each.standing) for each in view.conversations]

        assert await found(9) == [("Sign", Standing.WAITS), ("Go on", Standing.RUNS), ("Release 2.4", Standing.IDLE)]
        assert await found(1) == [("Sign", Standing.WAITS)]
        await ann.post("say", {"text": "/tasks done 1"}, c="idle")
        await ann.post("say", {"text": "/tasks done 1"}, c="mine")
        assert await found(9) == [("Release 2.4", Standing.WAITS), ("Go on", Standing.RUNS), ("Sign", Standing.IDLE)]


async def test_a_request_in_another_conversation_is_marked_and_a_closed_one_is_read_once(web, ann):
    await ann.post("say", {"text": "Deploy"})
    turn = await web.agent.turn()
    async with ann.events(c="other") as events:
        await events.until("mark runs")
        web.agent.answer(await asking(turn, {"to": "production"}))
        assert await events.until("mark waits")

    async def requests(known):
        return (await queries.conversation(web.lists, turn.scope, messages=0, known=known)).requests

    while_open = await requests([])
    await ann.post("say", {"text": "No"})
    [closed] = await requests(while_open)
    assert closed.decision and (await requests([closed]))[0] is closed


async def test_all_lists_come_in_pages_and_nobody_opens_anothers(web, ann):
    for number in range(13):
        await web.add(f"Plan {number}", conversation=f"c{number}")
    first = await ann.post("say", {"text": "/tasks all"})
    second = await ann.post("press", {"data": re.findall(r'data-press=\\"(.*?)\\"', first.body)[-1]})
    assert "13. Plan 0" in second.body and "Plan 0" not in first.body
    show = button("show", await web.plan(conversation="c0"))
    assert (await ann.post("press", show)).body == '{"go":"?c=c0"}'
    assert (await (await web.member("Bob")).post("press", show)).status == 404
