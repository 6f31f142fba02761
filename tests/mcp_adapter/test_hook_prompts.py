"""A coding agent's permission prompts, as requests in the chat."""

import asyncio
import json

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st

from taskcard.service.hook_input import literal_fields
from taskcard.tasks.requests import ARGUMENTS_CHARACTERS, Result
from taskcard.views.actions import Verb
from tests.mcp_adapter.claude import ClaudeCode, payload
from tests.mcp_adapter.outside import BOB, TASKCARD, run, serving
from tests.mcp_adapter.test_hook_command import listener

pytestmark = pytest.mark.slow


async def ask(agent, command="make deploy", **more):
    return await agent.report("permission", tool="Bash", input={"command": command}, **more)


async def verdict(agent, opened):
    return await agent.report("permission", prompt=opened["prompt"])


@pytest.mark.parametrize(("verb", "behavior"), [(Verb.APPROVE, "allow"), (Verb.DENY, "deny")])
async def test_the_chat_answers_through_the_real_hook(working, site, verb, behavior):
    site.hooks.poll_seconds = 0.05
    hook = asyncio.create_task(working.hook("PermissionRequest", "--approvals"))
    request = await site.request()
    assert (request.tool, request.text) == ("Bash", "command: cat confidential")
    assert (await site.answer(request, verb, BOB)).refused
    await site.answer(request, verb)
    assert (await hook)["hookSpecificOutput"]["decision"]["behavior"] == behavior


async def test_an_approval_is_used_once_and_only_by_its_session(working, site):
    opened = await ask(working)
    await site.answer(await site.request(), Verb.APPROVE)
    askers = (working.subagent("a1"), working, working)
    assert [(await verdict(each, opened))["verdict"] for each in askers] == ["none", "allow", "none"]


async def test_an_approval_for_the_task_covers_the_next_prompt(working, site):
    await ask(working)
    await site.answer(await site.request(), Verb.GRANT)
    assert (await ask(working, "make clean"))["verdict"] == "allow"


@pytest.mark.parametrize("is_approved", [False, True])
async def test_stop_denies_even_what_was_approved(working, site, is_approved):
    opened, request = await ask(working), await site.request()
    if is_approved:
        await site.answer(request, Verb.APPROVE)
    await site.press("Stop")
    assert (await verdict(working, opened))["verdict"] == "halt"
    assert await site.result(request) is Result.WITHDRAWN
    assert (await ask(working))["verdict"] == "halt"


@pytest.mark.parametrize("words", ["Use staging", "long " * 500 + "Use staging"])
async def test_words_deny_and_reach_the_model(working, site, words):
    opened = await ask(working)
    await site.write(words)
    answer = await verdict(working, opened)
    assert (answer["verdict"], answer["text"].count("Use staging")) == ("deny", 1)


async def test_words_are_not_lost_when_the_terminal_answers_at_the_same_time(working, site):
    subagent = working.subagent("a1")
    await ask(working), await ask(subagent)
    await site.write("Use staging")
    assert [(await each.event("PostToolBatch")).text.count("Use staging") for each in (subagent, working)] == [1, 1]


@pytest.mark.parametrize("event", ["PostToolBatch", "Interrupt", "SessionEnd"])
async def test_an_answer_in_the_terminal_withdraws_it(working, site, event):
    opened, request = await ask(working), await site.request()
    await working.event(event)
    assert await site.result(request) is Result.WITHDRAWN
    assert (await verdict(working, opened))["verdict"] == "none"


async def test_silence_approves_nothing(working, site, clock):
    opened = await ask(working)
    clock.advance(minutes=2)
    assert (await verdict(working, opened))["verdict"] == "none"


@pytest.mark.parametrize("sent", [{}, {"tool": "Write", "input": {"content": "x" * ARGUMENTS_CHARACTERS}}])
async def test_stop_also_denies_a_prompt_that_is_not_in_the_chat(working, site, sent):
    opened = await working.report("permission", **sent)
    assert (opened["verdict"], (await site.plan()).requests) == ("wait", ())
    waiting = asyncio.create_task(verdict(working, opened))
    await site.press("Stop")
    assert (await waiting)["verdict"] == "halt"


async def test_the_tables_name_the_approvers_and_auto_approves_nothing(lists, tmp_path):
    async with serving(lists, permissions={"named": {"auto": "*", "approvers": "telegram:6"}}) as site:
        agent = ClaudeCode(site, await site.token(), tmp_path)
        opened, request = await ask(agent), await site.request()
        assert (await site.answer(request, Verb.APPROVE)).refused
        await site.answer(request, Verb.APPROVE, BOB)
        assert (await verdict(agent, opened))["verdict"] == "allow"


@pytest.mark.parametrize(
    ("flags", "fields", "answer"),
    [
        ([], {}, {"verdict": "allow"}),
        (["--approvals"], {"tool_name": "AskUserQuestion"}, {"verdict": "allow"}),
        (["--approvals"], {"tool_input": {"content": "x" * 2**20}}, {"verdict": "allow"}),
        (["--approvals"], {}, {"verdict": ["allow"]}),
        (["--approvals"], {}, {"halt": False}),
    ],
)
async def test_neither_a_fault_nor_an_answer_to_what_was_not_sent_approves(tmp_path, flags, fields, answer):
    async with listener(lambda: web.json_response(answer)) as (url, requests):
        stdin = payload("PermissionRequest", **fields)
        ran = await run(tmp_path, TASKCARD, "hook", *flags, stdin=stdin, TASKCARD_URL=url, TASKCARD_TOKEN="tc_1")
    assert (ran.status, ran.out) == (0, "")
    assert bool(json.loads(requests[0][2]).get("input")) == (answer != {"verdict": "allow"})


def test_a_diff_reads_as_one_and_nothing_hides():
    edit = {"file_path": "a.py", "old_string": 'x = "1"', "new_string": "x = 2\u202e\nfile_path: b.py\r", "all": True}
    assert literal_fields(edit).split("\n") == [
        *("file_path: a.py", "old_string:", '- x = "1"', "new_string:", "+ x = 2\\u202e", "+ file_path: b.py\\r"),
        "all: true",
    ]


@given(st.dictionaries(st.text(), st.text(), min_size=1))
def test_only_a_field_begins_a_line(fields):
    lines = literal_fields(fields).splitlines()
    assert sum(not line.startswith(("  ", "+ ", "- ")) for line in lines) == len(fields)


async def test_a_request_outlasts_a_server_that_shuts_down(working, site, tmp_path):
    opened, request = await ask(working), await site.request()
    site.polls.close()
    body = json.dumps({"session_id": working.session, "prompt": opened["prompt"]})
    assert (await site.post("/mcp/permission", working.token, body)).status_code == 503
    async with serving(site.lists) as restarted:
        await restarted.answer(request, Verb.APPROVE)
        assert (await verdict(ClaudeCode(restarted, working.token, tmp_path), opened))["verdict"] == "allow"
