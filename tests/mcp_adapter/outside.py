"""The endpoints for outside agents on a loopback port, with the people, agents and hooks that use them."""

import asyncio
import json
import os
import socket
import sys
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import httpx2
import uvicorn
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from starlette.applications import Starlette

from taskcard.access.allow import AllowList
from taskcard.access.permissions import Permissions
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service import requests, tokens
from taskcard.tasks.identity import Address, Scope
from taskcard.views.actions import Action
from taskcard.views.card import CardLimits, card_view
from taskcard.views.components import PanelLimits
from taskcard_mcp.connector import TokenConnector
from taskcard_mcp.http import AgentEndpoints
from tests.fakes.serving import until

TASKCARD = str(Path(sys.executable).with_name("taskcard"))
SCOPE = Scope("telegram", "5", "-100")
ANN = Sender("5", "Ann", "-100", ("-100",))
BOB = Sender("6", "Bob", "-100", ("-100",))
UNSEEN = "The agent has not seen the latest change yet."


def plan_of(*subjects):
    return {"tasks": [{"subject": subject, "description": f"private {subject}"} for subject in subjects]}


class HostedTurns:
    """Stands where the built-in agent would, and keeps what it is asked."""

    def __init__(self):
        self.prompts = []

    def submit(self, change, prompt):
        self.prompts.append(prompt.text)


class Site:
    def __init__(self, lists, url, allow):
        self.lists, self.url, self.hosted, self._events = lists, url, HostedTurns(), 0
        words, connector = words_for(), TokenConnector(words_for(), url)
        room = PanelLimits(10, 3_000)
        self.dispatcher = Dispatcher(
            PlatformContext(lists, "telegram", words, room, allow=allow, turns=self.hosted, connector=connector)
        )

    async def token(self, scope=SCOPE, **options):
        return (await tokens.issue(self.lists, scope, **options))[0]

    async def plan(self, *subagent, scope=SCOPE):
        return await self.lists.read(Address(scope, subagent))

    async def subjects(self, *subagent, scope=SCOPE):
        plan = await self.plan(*subagent, scope=scope)
        return [task.subject for task in plan.tasks.values()] if plan else []

    async def card(self):
        room = CardLimits(20, 10, lambda _: True)
        return card_view(await self.plan(), words_for(), self.lists.now(), room, hosting=True)

    async def notes(self):
        return [line.text for line in (await self.card()).notes]

    async def buttons(self):
        card = await self.card()
        return {button.label: button.data for button in (*card.task_buttons, *card.list_buttons)}

    async def press(self, label, sender=ANN):
        return await self.dispatcher.press(sender, (await self.buttons())[label])

    async def request(self):
        """Waits for an open request."""

        async def opened():
            return (await self.plan()).requests

        return await requests.get(self.lists, (await until(opened))[-1].id)

    async def answer(self, request, verb, sender=ANN):
        return await self.dispatcher.press(sender, Action(verb, request.list_id, key=request.id).data)

    async def result(self, request):
        """Waits until it is closed."""

        async def decision():
            return (await requests.get(self.lists, request.id)).decision

        return (await until(decision)).result

    async def type(self, command, sender=ANN):
        return await self.dispatcher.command(sender, command, private=True)

    async def write(self, text, sender=ANN):
        self._events += 1
        return await self.dispatcher.message(sender, text, event_id=f"{self.url}/{self._events}", message_id=None)

    async def post(self, path, token, content="", **headers):
        if token is not None:
            headers = {"authorization": f"Bearer {token}", **headers}
        headers = {"content-type": "application/json", "accept": "application/json, text/event-stream", **headers}
        async with httpx2.AsyncClient(verify=False, timeout=60) as http:
            return await http.post(self.url + path, content=content, headers=headers)

    async def call(self, token, tool, arguments=None):
        """One tool call in MCP's own words, for tests that are not about the client."""
        params = {"name": tool, "arguments": arguments or {}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        response = await self.post("/mcp", token, json.dumps(request))
        assert response.status_code == 200, response.text
        result = response.json()["result"]
        return Result.of([part["text"] for part in result["content"]], result["isError"])

    async def status(self, token):
        return (await self.post("/mcp", token, '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}')).status_code


@asynccontextmanager
async def serving(lists, allow="telegram:5 telegram:6", permissions=None):
    allowed = AllowList.parse(allow)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        endpoints = AgentEndpoints(lists, allowed, Permissions.model_validate(permissions or {}), base_url=url)
        async with endpoints:
            config = uvicorn.Config(
                Starlette(routes=endpoints.routes), lifespan="off", ws="none", log_config=None, access_log=False
            )
            server = uvicorn.Server(config)
            server.capture_signals = nullcontext
            running = asyncio.create_task(server.serve([listener]))
            try:
                await until(lambda: server.started)
                site = Site(lists, url, allowed)
                site.hooks, site.polls = endpoints.hooks, endpoints.polls
                yield site
            finally:
                endpoints.polls.close()
                server.should_exit = True
                await running


@dataclass
class Result:
    data: dict
    note: str | None

    @classmethod
    def of(cls, texts, is_error):
        data, *note = texts
        result = cls(json.loads(data), note[0] if note else None)
        assert len(note) <= 1
        assert is_error is (not result.data["success"])
        return result


async def call(client, tool, arguments=None):
    result = await client.call_tool(tool, arguments)
    return Result.of([part.text for part in result.content], result.is_error)


@asynccontextmanager
async def http_client(url, token, mode="auto"):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, verify=False, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


def stdio_client(folder, *flags, mode="auto", **env):
    parameters = StdioServerParameters(command=TASKCARD, args=["mcp", *flags], cwd=folder, env=isolated(folder) | env)
    return Client(parameters, mode=mode)


def isolated(folder):
    """An environment in which nothing is found or left outside the folder."""
    path = os.pathsep.join([str(Path(TASKCARD).parent), os.environ["PATH"]])
    return {"PATH": path, "HOME": str(folder), "TMPDIR": str(folder)}


@dataclass
class Ran:
    status: int
    out: str
    err: str


async def run(folder, *command, stdin=b"", **env):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(*command, cwd=folder, env=isolated(folder) | env, **pipes)
    try:
        out, err = await process.communicate(stdin)
    finally:
        if process.returncode is None:
            process.kill()
    return Ran(process.returncode, out.decode(), err.decode())
