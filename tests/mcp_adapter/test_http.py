"""What the endpoints let in, and what they keep apart."""

import json

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from taskcard.errors import SetupError, StoreUnavailable
from taskcard.service import hooks
from taskcard.tasks.identity import Scope
from taskcard_mcp import client, http
from tests.mcp_adapter.outside import SCOPE, call, http_client, plan_of, serving

PATHS = ["/mcp", "/mcp/", "/mcp/call/TaskCreate", "/mcp/tools", "/mcp/hook"]
MIB = 2**20
BOBS, ELSEWHERE = Scope("telegram", "6", "-100"), Scope("telegram", "5", "-200")


async def test_no_token_or_a_wrong_one_gets_401(site, token):
    wrong = ["Bearer", "Bearer tc_wrong", f"Bearer {token[:-1]}", f"Basic {token}", token, "Bearer ž".encode()]
    for path in PATHS:
        for headers in [{}, *({"authorization": value} for value in wrong)]:
            response = await site.post(f"{path}?token={token}", None, json.dumps(plan_of("In")), **headers)
            assert response.status_code == 401, (path, headers)
            assert response.headers["www-authenticate"].startswith("Bearer")
            assert "/tasks connect" in response.json()["error"]
    assert await site.subjects() == []


async def test_the_scheme_may_be_in_any_case(site, token):
    assert (await site.post("/mcp/tools", None, authorization=f"bearer  {token}")).status_code == 200


@pytest.mark.parametrize("chunked", [False, True])
async def test_a_body_over_one_mib_gets_413(site, token, chunked):
    body = json.dumps(plan_of("Big")).ljust(MIB + 1).encode()

    async def chunks():
        for start in range(0, len(body), 2**16):
            yield body[start : start + 2**16]

    for path in PATHS:
        assert (await site.post(path, token, chunks() if chunked else body)).status_code == 413
    assert await site.subjects() == []


async def test_a_body_of_one_mib_is_read(site, token):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "TaskCreate"}}
    request["params"]["arguments"] = plan_of("One")
    await site.post("/mcp", token, json.dumps(request).ljust(MIB))
    await site.post("/mcp/call/TaskCreate", token, json.dumps(plan_of("Two")).ljust(MIB))
    assert await site.subjects() == ["One", "Two"]


async def test_it_works_behind_a_proxy_but_not_from_a_strange_page(site, token):
    listing = '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}'
    assert (await site.post("/mcp", token, listing, host="tasks.example.com")).status_code == 200
    assert (await site.post("/mcp", token, listing, origin=site.url)).status_code == 200
    assert (await site.post("/mcp", token, listing, origin="https://strange.example")).status_code == 403


async def test_it_holds_no_stream_open(site, token):
    async with httpx2.AsyncClient(verify=False) as client:
        headers = {"authorization": f"Bearer {token}", "accept": "text/event-stream"}
        assert (await client.get(f"{site.url}/mcp", headers=headers)).status_code == 405


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff\xfe", b'{"event": 1}', b"[" * 100_000])
async def test_a_malformed_body_is_the_senders_fault(site, token, body):
    assert (await site.post("/mcp", token, body)).status_code == 400
    assert (await site.post("/mcp/hook", token, body)).status_code == 400
    response = await site.post("/mcp/call/TaskCreate", token, body)
    assert response.status_code == 400 or response.json()["data"]["success"] is False


@pytest.mark.parametrize("fields", [{"subject": "a\0"}, {"metadata": {"n": float("nan")}}])
async def test_what_cannot_be_stored_is_refused(site, token, fields):
    arguments = {"subject": "a", "description": "b", **fields}
    assert not (await site.call(token, "TaskCreate", arguments)).data["success"]
    assert not (await site.post("/mcp/call/TaskCreate", token, json.dumps(arguments))).json()["data"]["success"]


async def test_a_lone_surrogate_is_a_parse_error_in_mcp_and_a_refusal_for_a_script(site, token):
    arguments = {"subject": "\ud800", "description": "b"}
    params = {"name": "TaskCreate", "arguments": arguments}
    response = await site.post(
        "/mcp", token, json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    )
    assert (response.json()["id"], response.json()["error"]["code"]) == (1, -32700)
    assert (
        "surrogate" in (await site.post("/mcp/call/TaskCreate", token, json.dumps(arguments))).json()["data"]["error"]
    )


async def test_nothing_that_the_model_sends_chooses_another_list(site, token):
    for scope in (BOBS, ELSEWHERE):
        await site.call(await site.token(scope), "TaskCreate", plan_of("Theirs"))
    before = [await site.plan(scope=scope) for scope in (BOBS, ELSEWHERE)]
    aims = {"user": "6", "conversation": "-200", "platform": "telegram", "list_id": before[0].id, "actor": "Bob"}
    async with http_client(site.url, token) as client:
        for name, value in aims.items():
            assert not (await call(client, "TaskList", {name: value})).data["success"]
        assert not (await client.call_tool("TaskCreate", plan_of("Mine"), meta=aims)).is_error
        for marker in ["..", "../6", before[0].id, "telegram/6/-100", "a\x1fb", "", " ", "x" * 201, 6, ["6"], {}]:
            listed = await call(client, "TaskList", {"_subagent": marker})
            assert not listed.data.get("tasks")
            await call(client, "TaskDelete", {"taskId": "1", "_subagent": marker})
            await call(client, "TaskCreate", {**plan_of("Planted"), "_subagent": marker})
    await site.post("/mcp/call/TaskDelete?user=6&conversation=-200", token, '{"taskId": "2"}')
    assert [await site.plan(scope=scope) for scope in (BOBS, ELSEWHERE)] == before
    assert await site.subjects() == ["Mine"]


async def test_subagents_lists_are_bounded(site, token, monkeypatch, clock):
    monkeypatch.setattr(hooks, "SUBAGENT_LISTS", 2)

    async def create(name):
        return (await site.call(token, "TaskCreate", {**plan_of("Look"), "_subagent": name})).data

    assert [(await create(name))["success"] for name in "aba"] == [True] * 3
    assert "at most 2" in (await create("c"))["error"]
    clock.advance(hours=5)
    await site.post("/mcp/hook", token, '{"event": "UserPromptSubmit"}')
    assert (await create("c"))["success"]


async def test_a_denied_tool_is_neither_listed_nor_run(lists):
    async with serving(lists, permissions={"users": {"telegram:5": {"deny": ["TaskDelete"]}}}) as site:
        token = await site.token()
        await site.call(token, "TaskCreate", plan_of("Keep"))
        async with http_client(site.url, token) as client:
            assert "TaskDelete" not in [tool.name for tool in (await client.list_tools()).tools]
            assert "not permitted" in (await call(client, "TaskDelete", {"taskId": "1"})).data["error"]
        assert "not permitted" in (await site.post("/mcp/call/TaskDelete", token, '{"taskId": "1"}')).text
        by_update = {"taskId": "1", "status": "deleted"}
        assert "not permitted to use TaskDelete" in (await site.call(token, "TaskUpdate", by_update)).data["error"]
        assert (
            "not permitted" in (await site.post("/mcp/call/TaskUpdate", token, '{"id": 1, "status": "Deleted"}')).text
        )
        assert await site.subjects() == ["Keep"]
        assert len((await site.post("/mcp/tools", await site.token(BOBS))).json()["tools"]) == 5


async def test_one_tokens_flood_leaves_the_others_alone(lists, monkeypatch, clock):
    monkeypatch.setattr(http, "REQUESTS_A_MINUTE", 2)
    async with serving(lists) as site:
        token = await site.token()
        assert [await site.status(token) for _ in range(3)] == [200, 200, 429]
        assert await site.status(await site.token(BOBS)) == 200
        clock.advance(minutes=1)
        assert await site.status(token) == 200


async def test_a_database_that_is_away_is_not_a_bad_token(site, token, monkeypatch):
    async def away(*_, **__):
        raise StoreUnavailable("The database at /secret/place is locked.")

    monkeypatch.setattr(site.lists.database, "write", away)
    assert "Try again" in (await site.call(token, "TaskCreate", plan_of("One"))).data["error"]
    monkeypatch.setattr(site.lists.database, "read", away)
    response = await site.post("/mcp", token, "{}")
    assert response.status_code == 503
    assert "secret" not in response.text


async def test_logs_hold_no_token_and_no_description(site, token, caplog):
    caplog.set_level("DEBUG", "taskcard")
    caplog.set_level("DEBUG", "taskcard_mcp")
    caplog.set_level("INFO")
    await site.call(token, "TaskCreate", plan_of("One"))
    await site.call(token, "TaskCreate", {"description": "private"})
    malformed = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": 1, "arguments": "private"}}
    await site.post("/mcp", token, json.dumps(malformed))
    assert (await site.plan(scope=SCOPE)).tasks
    assert token not in caplog.text
    assert "private" not in caplog.text


@pytest.mark.parametrize("ending", ["", "/", "/mcp", "/mcp/", " \r\n"])
def test_an_address_may_be_written_in_several_ways(ending):
    assert client.base_of(f" HTTPS://example.com/tasks{ending}") == "https://example.com/tasks"


@settings(max_examples=200)
@given(st.sampled_from(["", "http://", "https://[", "file://", "http://a:"]), st.text(max_size=12))
def test_any_address_is_understood_or_explained(start, rest):
    try:
        assert client.base_of(start + rest).startswith(("http://", "https://"))
    except SetupError as error:
        assert "TASKCARD_URL" in str(error)
