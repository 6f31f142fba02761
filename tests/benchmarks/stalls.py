"""The longest hold of the event loop and of the store's thread, over the worst inputs within the limits.

`python -m tests.benchmarks.stalls WORD` runs only the cases with that word in their name, and prints each by itself.
"""

import asyncio
import gc
import json
import logging
import sys
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from taskcard import Person, Scope
from taskcard.api import Service
from taskcard.service import tokens
from taskcard.store.lists import ListStore
from taskcard.tasks.identity import Address
from taskcard.views.actions import Action, Verb
from tests.benchmarks.figure import Figure
from tests.benchmarks.stall_meter import metered_server
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel, call, say
from tests.fakes.serving import until
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.server.places import PLATFORMS, World
from tests.web.hosting import HOME, Client

LOOP_MS, STORE_MS = 50, 250
TASKS = 2_000


def filled(unit, size):
    return unit * (size // len(unit.encode()))


def full_list(unit="Žluťoučký kůň 🐎 "):
    """Just under 16 MiB."""
    return [{"subject": f"Step {number}", "description": filled(unit, 8_350)} for number in range(TASKS)]


def dense_list():
    """Just under 20,000 edges, in a chain through every task."""
    blockers = ([f"${before}" for before in range(max(1, number - 10), number)] for number in range(1, TASKS + 1))
    return [{"subject": "Step", "description": "How", "blockedBy": each} for each in blockers]


def metadata_list():
    """Just under 16 MiB, in the smallest values that JSON has."""
    return [{"subject": "Step", "description": "How", "metadata": {"n": [0] * 32_000}} for _ in range(255)]


LISTS = {
    "16 MiB of text": full_list,
    "20,000 edges": dense_list,
    "16 MiB of metadata": metadata_list,
}
TEXTS = {
    "bullets": partial(filled, "- **One** `more` _point_\n"),
    "brackets": lambda size: "[" * min(size, 8_000),
    "one word": partial(filled, "👩‍👩‍👧"),
    "a table": lambda size: "| a | b |\n|---|---|\n" + filled("| 1 | 漢字 |\n", size),
    "reference links": lambda size: f"[a]: http://127.0.0.1/{'x' * (size // 2)}\n\n" + filled("[a] ", size // 2 - 30),
}
COMMANDS = {
    "20,000 ranges": "done " + "1-999 " * 20_000,
    "2,000 pasted lines": "add " + f"- [ ] {'z' * 190}\n" * TASKS,
    "500,000 blank lines": "add " + "\n" * 500_000 + "One",
}


class Rig:
    """Each case sets up, and then does one thing inside `measuring`."""

    def __init__(self, world, server, stack):
        self.world, self.server, self._stack, self._numbers = world, server, stack, count()
        self.holds, self.steps = {}, []
        world.model.script = lambda _: self.steps.pop(0)

    @asynccontextmanager
    async def measuring(self, group, name):
        await self.server.meter.take()
        gc.collect()
        gc.freeze()  # what the fakes have kept so far is not the server's to walk
        yield
        self.holds[group, name] = await self.server.meter.take()
        gc.unfreeze()

    async def member(self):
        """A new account, signed in, and its list."""
        name, client = f"ann{next(self._numbers)}", Client(self.server.url)
        self._stack.push_async_callback(client.http.close)
        await client.sign_in(await self.server.do(self.server.web.local_link(name)))
        return client, Scope("web", name, HOME)

    async def call(self, scope, tool, arguments=None, actor=None):
        result = await self.server.do(Service(self.server.lists).tasks(scope).call(tool, arguments, actor=actor))
        assert not result.is_error, result.data

    async def answered(self):
        await until(lambda: not self.steps)


async def tool_calls(rig, kind):
    scope, arguments = rig.world.place("discord").scope, {"tasks": LISTS[kind]()}
    last, measuring = len(arguments["tasks"]), partial(rig.measuring, f"Tool calls on a list with {kind}")
    as_json = json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))
    async with measuring("TaskCreate"):
        await rig.call(scope, "TaskCreate", as_json)
    rig.server.lists.store = ListStore()
    async with measuring("a cold load"):
        await rig.call(scope, "TaskGet", {"taskId": last})
    async with measuring("TaskList"):
        await rig.call(scope, "TaskList")
    async with measuring("a hold and a change"):
        await rig.call(scope, "TaskUpdate", {"taskId": 2, "held": True}, Person("Ann"))
        await rig.call(scope, "TaskUpdate", {"taskId": 1, "status": "completed"})
    async with measuring("the start of a turn"):
        await rig.server.do(Service(rig.server.lists).tasks(scope).begin_turn())
    async with measuring("removal"):
        await rig.server.do(rig.server.lists.remove_user(scope.platform, scope.user))


async def web_page(rig, kind):
    (client, scope), measuring = await rig.member(), partial(rig.measuring, f"The web chat on a list with {kind}")
    await rig.call(scope, "TaskCreate", {"tasks": LISTS[kind]()})
    async with measuring("the page"):
        assert (await client.get("/", c=HOME)).status == 200
    async with measuring("the filter"):
        assert (await client.get("/api/panel", c=HOME, q="nowhere")).status == 200
    async with measuring("/tasks done for all"):
        await client.post("say", {"text": f"/tasks done 1-{TASKS - 1}"})
    task_list = await rig.server.do(rig.server.lists.read(Address(scope)))
    async with measuring("delete all"):
        question = await client.post("press", {"data": Action(Verb.CLEAR, task_list.id).data})
        confirm = "tc_confirm" + json.loads(question.body)["screen"].partition("tc_confirm")[2].partition('"')[0]
        assert (await client.post("press", {"data": confirm})).status == 200
    assert not (await rig.server.do(rig.server.lists.read(Address(scope)))).tasks


async def chat_panel(rig, kind):
    place, measuring = rig.world.place("telegram"), partial(rig.measuring, f"A chat's panel on a list with {kind}")
    await rig.call(place.scope, "TaskCreate", {"tasks": LISTS[kind]()})
    await until(lambda: place.pinned)

    async def shown_after(act):
        history, before = place.person.chat.history, len(place.person.chat.history)
        await act
        return (await until(lambda: [each for each in history[before:] if each.from_bot], lambda: place))[-1]

    async with measuring("opening it"):
        panel = await shown_after(place.ask("/tasks"))
    form = await shown_after(place.press(panel, "Filter"))
    async with measuring("the filter"):
        await shown_after(place.person.reply(form, "nowhere"))


async def over_http(rig):
    client, scope = await rig.member()
    secret, _ = await rig.server.do(tokens.issue(rig.server.lists, scope))
    headers = {"Authorization": f"Bearer {secret}", "Accept": "application/json, text/event-stream"}

    async def mcp(tool, arguments):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        response = await client.request("POST", "/mcp", headers, json=body)
        assert not json.loads(response.body)["result"].get("isError"), response.body[:300]

    async with rig.measuring("An outside agent", "1 MiB of metadata"):
        await mcp("TaskCreate", {"tasks": metadata_list()[:10]})
    async with rig.measuring("An outside agent", "20,000 edges"):
        await mcp("TaskCreate", {"tasks": dense_list()[:-10]})
    async with rig.measuring("An outside agent", "TaskList"):
        await mcp("TaskList", {})


async def hosted_plan(rig):
    place = rig.world.place("slack")
    rig.steps += [call("TaskCreate", {"tasks": dense_list()}), call("TaskList"), say("Planned.")]
    async with rig.measuring("The built-in agent", "a plan with 20,000 edges"):
        await place.ask("Plan it")
        await until(lambda: place.times_said("Planned."))


async def answer(rig, surface, kind, size):
    rig.steps.append(say(TEXTS[kind](size)))
    measuring = rig.measuring(
        f"Answers on {surface.title()}" if surface != "web" else "Answers on the web", f"{size // 1000} KB, {kind}"
    )
    if surface == "web":
        client, _ = await rig.member()
        async with measuring, client.events() as events:
            await client.post("say", {"text": "Tell me"})
            await rig.answered()
            await events.until("stamp")
            assert (await client.get("/", c=HOME)).status == 200
    else:
        place = rig.world.place(surface)
        async with measuring:
            await place.ask("Tell me")
            await until(lambda: not rig.steps and place.messages)


async def paste(rig, kind):
    client, _ = await rig.member()
    rig.steps.append(say("Read."))
    async with rig.measuring("Long pastes", f"a message of {kind}"):
        assert (await client.post("say", {"text": TEXTS[kind](99_000)})).status == 200
        await rig.answered()
        assert (await client.get("/", c=HOME)).status == 200


async def command(rig, kind):
    client, _ = await rig.member()
    async with rig.measuring("Long pastes", f"a command with {kind}"):
        assert (await client.post("say", {"text": f"/tasks {COMMANDS[kind]}"})).status in (200, 413, 422)


async def add_form(rig):
    client, _ = await rig.member()
    async with rig.measuring("Long pastes", "2,000 lines with one long description"):
        assert (await client.post("add", {"text": "Step\n" * TASKS, "description": "ž" * 65_000})).status in (200, 422)


CASES = [
    *((case, kind) for case in (tool_calls, web_page, chat_panel) for kind in LISTS),
    (over_http,),
    (hosted_plan,),
    *((answer, surface, kind, 150_000) for surface in (*PLATFORMS, "web") for kind in TEXTS),
    *((answer, surface, kind, 9_000) for surface in PLATFORMS for kind in TEXTS),  # few enough parts to be sent as such
    *((paste, kind) for kind in TEXTS),
    *((command, kind) for kind in COMMANDS),
    (add_form,),
]


async def measure(word=""):
    logging.disable(logging.WARNING)
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(dir="/var/tmp")))
        world = World(
            *[await stack.enter_async_context(f()) for f in (FakeDiscord, FakeSlack, FakeTelegram, FakeModel)]
        )
        env = world.env(*PLATFORMS, model=True) | {"TASKCARD_ENDPOINTS": "web,mcp"}
        server = await stack.enter_async_context(metered_server(folder, env))
        await until(lambda: all(platform.is_ready for platform in server.platforms))
        rig = Rig(world, server, stack)
        for surface in (*PLATFORMS, "web"):  # what is imported or compiled at first use is no input's doing
            await answer(rig, surface, "bullets", 100)
        rig.holds.clear()
        for case, *arguments in CASES:
            if word in " ".join(map(str, [case.__name__, *arguments])):
                await case(rig, *arguments)
        return rig.holds


def run():
    groups = {}
    for (group, name), holds in asyncio.run(measure()).items():
        groups.setdefault(group, {})[name] = [seconds * 1000 for seconds in holds]
    figures = []
    for group, cases in groups.items():
        (loop, loop_case), (store, store_case) = (max((ms[i], name) for name, ms in cases.items()) for i in (0, 1))
        measured = f"loop {loop:.0f} ms ({loop_case}); store {store:.0f} ms ({store_case})"
        figures.append(Figure(group, measured, f"{LOOP_MS} ms; {STORE_MS} ms", loop <= LOOP_MS and store <= STORE_MS))
    return figures


if __name__ == "__main__":
    for (group, name), (loop, store) in asyncio.run(measure(*sys.argv[1:])).items():
        print(f"loop {loop * 1000:6.0f} ms  store {store * 1000:6.0f} ms  {group}: {name}")
