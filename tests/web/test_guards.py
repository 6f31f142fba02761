"""Signing in, and what the server refuses."""

import re
from pathlib import Path

import pytest

from taskcard.service import accounts
from taskcard_web import actions, pages
from taskcard_web.live import STREAMS_A_USER
from tests.web.hosting import HOME, Web, button

pytestmark = pytest.mark.slow

READS = [route.path for route in pages.router.routes]
WRITES = [route.path.removeprefix("/api/") for route in actions.router.routes]


async def test_a_link_sets_a_cookie_that_scripts_cannot_read_and_leaves_the_address_bar(web):
    response = await web.stranger().get((await web.link()).removeprefix(web.url))
    assert (response.status, response.headers["Location"]) == (303, "./")
    (cookie,) = response.cookies.values()
    assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "lax", "")


async def test_behind_https_the_cookie_is_secure_and_the_public_name_is_ours(database_url):
    async with Web(database_url, public_url="https://tasks.example") as web:
        assert (await web.chat.local_link()).startswith("https://tasks.example/?token=")
        response = await web.stranger().get((await web.link()).removeprefix(web.url), {"Host": "Tasks.Example"})
        assert [cookie["secure"] for cookie in response.cookies.values()] == [True]
        ann = await web.member()  # a proxy may pass on the origin, and put its own Host
        assert (await ann.post("add", {"text": "Milk"}, {"Origin": "https://tasks.example"})).status == 200


async def test_no_route_serves_a_stranger(web):
    stranger = web.stranger()
    for headers in ({}, {"Cookie": "taskcard_session=guess"}):
        assert {(await stranger.get(path, headers, c=HOME)).status for path in READS} == {401}
        assert {(await stranger.post(path, headers=headers)).status for path in WRITES} == {401}
    assert "taskcard accounts link" in (await stranger.get("/")).body


async def test_links_and_sessions_are_not_interchangeable_and_neither_is_stored(web, ann, tmp_path):
    token, session = (await web.link()).partition("=")[2], ann.headers["Cookie"].partition("=")[2]
    for wrong in (session, "", token[:-1]):
        response = await web.stranger().get("/", token=wrong)
        assert (response.status, "Set-Cookie" in response.headers) == (401, False)
    assert (await web.stranger().get("/", {"Cookie": f"taskcard_session={token}"})).status == 401
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("tasks.db*"))
    assert b"Ann" in stored and token.encode() not in stored and session.encode() not in stored


async def test_a_link_lasts_a_day_and_a_session_thirty(lists, clock):
    await accounts.add(lists, "Ann")
    token = (await accounts.link(lists, "Ann", "http://localhost")).partition("=")[2]
    clock.advance(hours=23)
    session = await accounts.sign_in(lists, await accounts.by_link(lists, token))
    clock.advance(hours=1)
    assert await accounts.by_link(lists, token) is None
    clock.advance(days=29)
    assert (await accounts.by_session(lists, session)).name == "Ann"
    clock.advance(days=1)
    assert await accounts.by_session(lists, session) is None


async def test_signing_out_ends_that_session_and_its_stream_but_no_other(web, ann):
    elsewhere = await web.member()
    async with ann.events() as events:
        await events.until("stamp")
        assert (await ann.post("sign-out")).status == 200
        await events.end()
    assert [(await client.get("/")).status for client in (ann, elsewhere)] == [401, 200]


async def test_no_change_is_taken_without_the_pages_own_token_and_origin(web, ann):
    await web.add("Milk")
    forgeries = [
        {"X-CSRF-Token": None},
        {"X-CSRF-Token": "příliš"},
        {"X-CSRF-Token": (await web.member("Bob")).headers["X-CSRF-Token"]},
        {"Origin": "https://elsewhere.example"},
        {"Origin": f"http://127.0.0.1:{web.port + 1}"},
        {"Origin": "null"},
    ]
    for headers in forgeries:
        assert {(await ann.post(path, headers=headers)).status for path in WRITES} == {403}, headers
    assert list((await web.plan()).tasks) == [1]
    assert (await ann.post("add", {"text": "Eggs"}, {"Origin": web.url})).status == 200


async def test_only_our_own_host_names_are_answered(web, ann):
    for host in ("elsewhere.example", "localhost.elsewhere.example", "x@localhost", "localhost/x", "[::1"):
        response = await ann.get("/", {"Host": host})
        assert (response.status, "TASKCARD_PUBLIC_URL" in response.body) == (400, True), host
    for host in ("localhost", f"LOCALHOST:{web.port}", "[::1]:80"):
        assert (await ann.get("/", {"Host": host})).status == 200, host


async def test_every_answer_carries_the_strict_policy_and_only_static_files_may_be_cached(web, ann):
    private = [await ann.get(path, c=HOME) for path in ("/", "/api/panel", "/missing")]
    private += [await web.stranger().get("/"), await ann.get("/", {"Host": "elsewhere.example"})]
    for response in [*private, await ann.get("/static/main.js")]:
        policy = dict(rule.split(" ", 1) for rule in response.headers["Content-Security-Policy"].split("; "))
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}
        assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert {response.headers["Cache-Control"] for response in private} == {"no-store"}


def test_the_page_loads_nothing_from_elsewhere():
    package = Path(pages.__file__).parent
    files = [path for kind in ("html", "js", "css") for path in package.rglob(f"*.{kind}")]
    assert files and [path.name for path in files if re.search("https?://", path.read_text())] == []


async def test_an_account_can_neither_read_nor_change_anothers(web, ann):
    await web.add("Secret plan")
    subagent = await web.subagent("explore-1", "Secret errand")
    await ann.post("say", {"text": "Secret words"})
    await (await web.agent.turn()).draft("Secret draft")
    plan, bob = await web.plan(), await web.member("Bob")

    for list_id in (plan.id, subagent.id):
        for path in set(READS) - {"/api/events"}:
            response = await bob.get(path, c=HOME, list=list_id, task=1, before=10**6, key="1", q="e")
            assert response.status in (200, 404) and "Secret" not in response.body, path
        assert (await bob.post("edit", {"list": list_id, "task": 1, "subject": "Mine"})).status == 404
    for verb in ("done", "hold", "delete", "clear", "stop", "continue", "manage", "task", "helpers"):
        assert (await bob.post("press", button(verb, plan, 1))).status == 404
    async with bob.events() as events:
        await bob.post("add", {"text": "Own task"})
        await events.until("Own task")
        assert "Secret" not in events.seen
    await bob.post("delete-conversation")
    assert ((await web.plan()).tasks, (await web.plan()).turn.stopping) == (plan.tasks, plan.turn.stopping)
    assert "Secret words" in (await ann.get("/")).body


async def test_a_subagents_list_can_be_read_but_not_changed(web, ann):
    await web.add("Parent")
    subagent = await web.subagent("explore-1", "Errand", "Another")
    page = (await ann.get("/api/subagent", list=subagent.id)).body
    assert "Errand" in page and "data-press" not in page and "Private" not in page
    verbs = ("done", "start", "reopen", "hold", "release", "delete", "prune", "clear", "confirm", "add", "stop")
    refusals = [await ann.post("press", button(verb, subagent, 2)) for verb in verbs]
    refusals.append(await ann.post("edit", {"list": subagent.id, "task": 2, "subject": "Mine"}))
    assert {(r.status, "read-only" in r.body) for r in refusals} == {(422, True)}
    assert (await web.lists.read(subagent.id)).tasks == subagent.tasks


@pytest.mark.parametrize("text", ["", " ", "\x00", "\ud800", "a\nb", "9" * 400, "/tasks done " + "9" * 30], ids=ascii)
async def test_odd_input_in_any_field_is_answered_in_words(web, ann, text, caplog):
    await web.add("Milk")
    which = {"list": (await web.plan()).id, "task": 1}
    posts = [("say", {"text": text}), ("press", {"data": text}), ("add", {"text": text})]
    posts += [("add", {"text": "Eggs", "description": text}), ("edit", which | {"task": 10**30, "owner": "Bob"})]
    posts += [("edit", which | {field: text}) for field in ("list", "task", "subject", "description", "owner", "other")]
    posts += [("edit", which | {"add_blocked_by": ids}) for ids in ([], [-1], [10**30], [True], text)]
    responses = [await ann.post(path, body) for path, body in posts]
    in_address = text.encode(errors="replace").decode()
    for name in ("c", "q", "page", "around", "list", "task", "before"):
        query = {"c": HOME, "before": 1, "key": "1", **which, name: in_address}
        responses += [await ann.get(path, **query) for path in set(READS) - {"/api/events"}]
    assert {response.status for response in responses} <= {200, 400, 404, 422}
    assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


async def test_a_body_that_is_malformed_or_huge_changes_nothing(web, ann):
    as_json = {"Content-Type": "application/json"}
    broken = await ann.request("POST", f"/api/add?c={HOME}", as_json, data='{"text": "Mi')
    huge = await ann.post("add", {"text": "Milk", "description": "x" * 2**20})
    assert (broken.status, "malformed" in broken.body, huge.status) == (400, True, 413)
    assert await web.plan() is None


async def test_one_account_cannot_open_streams_without_end(web, ann):
    async def status_beyond(count):
        async with ann.events() as events:
            if count:
                assert events.status == 200
                return await status_beyond(count - 1)
            async with (await web.member("Bob")).events() as others:
                return events.status, others.status

    assert await status_beyond(STREAMS_A_USER) == (429, 200)
