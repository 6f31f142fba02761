"""The official client, over every way in."""

import asyncio

import pytest

import taskcard
from taskcard.tasks.identity import Scope
from tests.mcp_adapter.outside import (
    SCOPE,
    TASKCARD,
    call,
    http_client,
    plan_of,
    run,
    serving,
    stdio_client,
)

pytestmark = pytest.mark.slow

NAMED = ("--platform", SCOPE.platform, "--user", SCOPE.user, "--conversation", SCOPE.conversation)
WAYS = {
    "http": lambda site, token, folder, _: http_client(site.url, token),
    "http, older protocol": lambda site, token, folder, _: http_client(site.url, token, "legacy"),
    "stdio to a server": lambda site, token, folder, _: stdio_client(
        folder, TASKCARD_URL=f"{site.url}/mcp/", TASKCARD_TOKEN=token
    ),
    "stdio with a token, older protocol": lambda _, token, folder, database: stdio_client(
        folder, mode="legacy", TASKCARD_TOKEN=token, TASKCARD_DATABASE_URL=database, TASKCARD_ALLOW="telegram:5"
    ),
    "stdio on a named list": lambda _, __, folder, database: stdio_client(folder, *NAMED, "--database-url", database),
}


@pytest.mark.parametrize("way", WAYS)
async def test_a_whole_session(way, site, token, tmp_path, database_url):
    """One test for each way, since a process is slow to start."""
    async with WAYS[way](site, token, tmp_path, database_url) as client:
        await offers_the_same_tools(client)
        await understands_sloppy_arguments(client, site)
        await refuses_as_tool_errors(client, site)
        await carries_peoples_changes(client, site)
        await keeps_parallel_calls(client, site)
        await routes_a_subagent(client, site)


async def offers_the_same_tools(client):
    tools = (await client.list_tools()).tools
    offered = [{"name": t.name, "description": t.description, "input_schema": t.input_schema} for t in tools]
    assert offered == taskcard.tool_schemas("anthropic")
    assert client.instructions == taskcard.INSTRUCTIONS
    assert {t.name for t in tools if t.annotations.read_only_hint} == {"TaskList", "TaskGet"}
    assert {t.name for t in tools if t.annotations.destructive_hint} == {"TaskDelete"}
    assert all(t.meta == {"anthropic/alwaysLoad": True} for t in tools)


async def understands_sloppy_arguments(client, site):
    created = await call(client, "TaskCreate", {"tasks": '[{"subject":"Lint","description":"private Lint"}]'})
    assert created.data == {"success": True, "tasks": [{"id": "1", "subject": "Lint", "status": "in_progress"}]}
    await call(client, "TaskCreate", {"tasks": {"subject": "Ship", "description": "private", "blockedBy": "1"}})
    await call(
        client, "TaskCreate", {"subject": "Žába 🐸", "description": "private", "active_form": "Go", "owner": None}
    )
    assert (await call(client, "TaskGet", {"task_id": "#2"})).data["task"]["blockedBy"] == ["1"]
    assert (await call(client, "TaskUpdate", {"id": 1, "status": "Done"})).data["next"]["id"] == "2"
    assert len((await call(client, "TaskList")).data["tasks"]) == 3
    assert await site.subjects() == ["Lint", "Ship", "Žába 🐸"]


async def refuses_as_tool_errors(client, site):
    before = (await site.plan()).tasks
    for tool, arguments, hint in [
        ("TaskCreate", {"tasks": '[{"subject":"Lint","descr'}, '{"tasks": [{"subject"'),
        ("TaskUpdate", {"taskId": "3", "state": "completed"}, "addBlockedBy"),
        ("TaskUpdate", {"taskId": "99", "status": "completed"}, "TaskList"),
        ("TaskUpdate", {"taskId": "3", "skipped": True}, "skip"),
        ("TaskGet", None, "taskId"),
        ("../hook", {}, "TaskCreate"),
        ("", {}, "TaskCreate"),
    ]:
        error = (await call(client, tool, arguments)).data["error"]
        assert error.startswith("Nothing changed.")
        assert hint in error
    assert (await site.plan()).tasks == before


async def carries_peoples_changes(client, site):
    await site.type("hold 2")
    result = await call(client, "TaskUpdate", {"taskId": "2", "status": "in_progress"})
    assert 'held by "Ann"' in result.data["error"]
    assert '"Ann" changed #2 "Ship": put it on hold' in result.note
    assert (await call(client, "TaskList")).note is None


async def keeps_parallel_calls(client, site):
    ids = [task["id"] for task in (await call(client, "TaskCreate", plan_of(*"abcdef"))).data["tasks"]]
    completions = [call(client, "TaskUpdate", {"taskId": i, "status": "completed"}) for i in ids]
    await asyncio.gather(site.type("rename 3 Frog"), *completions)
    tasks = (await site.plan()).tasks
    assert [task.subject for task in tasks.values() if task.is_open] == ["Ship", "Frog"]


async def routes_a_subagent(client, site):
    created = await call(client, "TaskCreate", {**plan_of("Look"), "_subagent": "Explore a/1?&"})
    assert created.data["tasks"][0]["id"] == "1"
    assert await site.subjects("Explore a/1?&") == ["Look"]
    assert "Look" not in await site.subjects()


async def test_stdio_outlives_its_server(lists, tmp_path):
    server = serving(lists)
    site = await server.__aenter__()
    async with stdio_client(tmp_path, TASKCARD_URL=site.url, TASKCARD_TOKEN=await site.token()) as client:
        await site.type("disconnect")
        assert "/tasks connect" in (await call(client, "TaskList")).data["error"]
        await server.__aexit__(None, None, None)
        assert len((await client.list_tools()).tools) == 5
        assert "did not answer" in (await call(client, "TaskList")).data["error"]


async def test_stdio_on_the_database_notices_a_revocation(site, token, tmp_path, database_url):
    env = {"TASKCARD_TOKEN": token, "TASKCARD_DATABASE_URL": database_url, "TASKCARD_ALLOW": "telegram:5"}
    other = ("--platform", "telegram", "--user", "6", "--conversation", "-100")
    async with stdio_client(tmp_path, *other, **env) as client:
        await call(client, "TaskCreate", plan_of("Mine"))
        await site.type("disconnect")
        assert "revoked" in (await call(client, "TaskCreate", plan_of("Late"))).data["error"]
    assert await site.subjects() == ["Mine"]
    assert await site.plan(scope=Scope("telegram", "6", "-100")) is None


@pytest.mark.parametrize(
    ("env", "hint"),
    [
        ({}, "--platform"),
        ({"TASKCARD_URL": "http://127.0.0.1:1"}, "TASKCARD_TOKEN"),
        ({"TASKCARD_TOKEN": "tc_wrong"}, "TASKCARD_URL is not set"),
    ],
)
async def test_stdio_says_what_it_lacks(env, hint, tmp_path, database_url):
    ran = await run(tmp_path, TASKCARD, "mcp", TASKCARD_DATABASE_URL=database_url, **env)
    assert (ran.status, ran.out) == (2, "")
    assert hint in ran.err
    assert ran.err.count("\n") == 1
