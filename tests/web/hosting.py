"""The whole server on a loopback port in this process, with the people and agents who use its web chat."""

import asyncio
import json
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import aiohttp
from pydantic import SecretStr

from taskcard import Person, Scope
from taskcard.access.permissions import Approval
from taskcard.api import Service, session_of
from taskcard.service import replies
from taskcard.service.tool_gate import ToolCall, ToolGate
from taskcard.tasks.identity import Address
from taskcard.text import literal_json
from taskcard.turns.agent import Suspension
from taskcard.views.actions import Action, Verb
from taskcard_server.settings import Settings
from taskcard_server.wiring import running

PATIENCE_SECONDS = 60
HOME = "home"


class Puppet:
    """An agent whose turns the test plays."""

    def __init__(self):
        self._turns, self._answers = asyncio.Queue(), asyncio.Queue()

    async def run(self, turn):
        await turn.tasks.begin_turn()
        self._turns.put_nowait(turn)
        return await self._answers.get()

    async def turn(self):
        return await asyncio.wait_for(self._turns.get(), PATIENCE_SECONDS)

    def answer(self, markdown):
        self._answers.put_nowait(markdown)


class Web:
    def __init__(self, database_url, agent=None, **settings):
        self.agent, self.port, self._clients = agent, 0, AsyncExitStack()
        self._settings = {"database_url": SecretStr(database_url), "endpoints": frozenset({"web"})} | settings

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self._clients.aclose()
        await self.stop()

    async def start(self):
        """On the same port as before, if it ran before."""
        started = asyncio.get_running_loop().create_future()

        # In a task of its own, since a fixture is set up in one task and torn down in another.
        async def serve():
            async with running(Settings.model_construct(port=self.port, **self._settings), agent=self.agent) as server:
                started.set_result(server)
                await asyncio.Event().wait()

        self._serving = asyncio.create_task(serve())
        done, _ = await asyncio.wait([started, self._serving], return_when=asyncio.FIRST_COMPLETED)
        server = done.pop().result()
        self.chat, self.lists, self.port = server.web, server.lists, server.port
        self.url = f"http://127.0.0.1:{self.port}"

    async def stop(self):
        self._serving.cancel()
        with suppress(asyncio.CancelledError):
            await self._serving

    async def link(self, name="Ann"):
        return f"{self.url}/?{(await self.chat.local_link(name)).partition('?')[2]}"

    def stranger(self):
        client = Client(self.url)
        self._clients.push_async_callback(client.http.close)
        return client

    async def member(self, name="Ann"):
        return await self.stranger().sign_in(await self.link(name))

    def tasks(self, user="ann", conversation=HOME):
        """A list, as a program that shares the database has it."""
        return Service(self.lists).tasks(Scope("web", user, conversation))

    async def add(self, *tasks, user="ann", conversation=HOME):
        """Pending tasks, each a subject or its fields."""
        await create(self.tasks(user, conversation), *tasks, actor=Person(user.title()))

    async def update(self, task_id, **fields):
        result = await self.tasks().call("TaskUpdate", {"taskId": task_id, **fields})
        assert not result.is_error, result.data

    async def answer(self, markdown):
        """Stores a message of the agent's, with no turn."""
        answer = replies.FormattedAnswer(markdown, ())
        await self.lists.change((await self.plan()).id, lambda change: replies.add_answer(change, answer, None))

    async def plan(self, user="ann", conversation=HOME):
        return await self.lists.read(Address(Scope("web", user, conversation)))

    async def subagent(self, name, *tasks):
        await create(self.tasks().subagent(name), *tasks)
        return await self.lists.read(Address(Scope("web", "ann", HOME), (name,)))


async def asking(turn, arguments, approval=Approval.ASK, approvers=None):
    """What an agent returns to have a call of `deploy` approved. Its state is the request's id."""
    gate = ToolGate(session_of(turn.tasks))
    mark, _ = await gate.before_request(None)
    request = await gate.check(ToolCall("deploy", literal_json(arguments), approval, approvers), mark)
    return Suspension([request], request.id)


async def create(tasks, *wanted, actor=None):
    fields = [{"subject": each} if isinstance(each, str) else each for each in wanted]
    batch = [{"description": f"Private: {each['subject']}"} | each for each in fields]
    result = await tasks.call("TaskCreate", {"tasks": batch}, actor=actor)
    assert not result.is_error, result.data


def button(verb, plan, task=0):
    return {"data": Action(Verb(verb), plan.id, task).data}


class Client:
    """What a browser sends, without the browser."""

    def __init__(self, url):
        self.url, self.headers = url, {}
        self.http = aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar())

    async def sign_in(self, link):
        response = await self.get("/?" + link.strip().partition("?")[2])
        assert response.status == 303, response.body
        self.headers["Cookie"] = response.headers["Set-Cookie"].partition(";")[0]
        self.headers["X-CSRF-Token"] = json.loads((await self.get("/api/session")).body)["csrf"]
        return self

    async def get(self, path, headers=None, **query):
        return await self.request("GET", path, headers, params=query)

    async def post(self, path, body=None, headers=None, c=HOME):
        return await self.request("POST", f"/api/{path}", headers, params={"c": c}, json=body or {})

    async def request(self, method, path, headers=None, **options):
        """A header of None is left out."""
        headers = {name: value for name, value in (self.headers | (headers or {})).items() if value is not None}
        async with self.http.request(method, self.url + path, headers=headers, allow_redirects=False, **options) as r:
            r.body = await r.text()
            return r

    @asynccontextmanager
    async def events(self, c=HOME):
        options = {"params": {"c": c}, "headers": self.headers, "read_bufsize": 2**22}
        async with self.http.get(f"{self.url}/api/events", **options) as response:
            yield Events(response)


class Events:
    def __init__(self, response):
        self.status, self._content, self.seen = response.status, response.content, ""

    async def until(self, text):
        """The next update that holds the text, or None if the stream ends first."""
        async with asyncio.timeout(PATIENCE_SECONDS):
            async for line in self._content:
                self.seen += line.decode()
                if line.startswith(b"data: ") and text in line.decode():
                    return json.loads(line.removeprefix(b"data: "))
        return None

    async def end(self):
        self.seen += (await asyncio.wait_for(self._content.read(), PATIENCE_SECONDS)).decode()
