"""The real `taskcard` command in a process of its own, with a scratch folder as its home and working directory.

    async with Serving(tmp_path, telegram.env | {"TASKCARD_ALLOW": "telegram:*"}) as server:  # on a free port
        await server.ready()  # every platform listens or stands by
        assert (await server.get("/healthz")).status == 200  # .text, .json; the address is server.url
        done = await server.run("token", "create", ...)  # another command with the same settings: .code, .out, .err
        await server.kill()  # or `await server.terminate()`, which returns the exit code
        await server.start()  # again, on a new port unless TASKCARD_PORT is given; after a kill, `start_after_leases`
        assert "Traceback" not in server.log  # standard error of all its runs; `server.out` is standard output

    done = await taskcard(tmp_path, "call", "TaskList", "-", env={...}, stdin="{}")

The database is `tasks.db` in the folder, unless TASKCARD_DATABASE_URL is given. Pass TASKCARD_ENDPOINTS with only what
the test needs, since imports take most of a start.
"""

import asyncio
import inspect
import json
import os
import re
import sys
import time
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

COMMAND = (sys.executable, "-m", "taskcard_cli")
PATIENCE_SECONDS = 120
_CLOCK_AHEAD = Path(__file__).with_name("clock_ahead.py")
_LONGEST_LEASE_SECONDS = 30
_ADDRESSES_OF = {
    "DISCORD_BOT_TOKEN": ("TASKCARD_DISCORD_API_URL", "TASKCARD_DISCORD_GATEWAY_URL"),
    "SLACK_BOT_TOKEN": ("TASKCARD_SLACK_API_URL",),
    "TELEGRAM_BOT_TOKEN": ("TASKCARD_TELEGRAM_API_URL",),
    "MATRIX_ACCESS_TOKEN": ("MATRIX_HOMESERVER",),
    "OPENAI_API_KEY": ("OPENAI_BASE_URL",),
    "ANTHROPIC_API_KEY": ("ANTHROPIC_BASE_URL",),
}


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Page(NamedTuple):
    status: int
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def environment(folder, env):
    """A value of None takes that variable away."""
    home = {"HOME": folder, "XDG_DATA_HOME": folder / "data", "TASKCARD_DATABASE_URL": f"sqlite:///{folder}/tasks.db"}
    # Compiling every library anew would make each start several times slower.
    merged = os.environ | home | {"PYTHONDONTWRITEBYTECODE": None} | (env or {})
    variables = {name: str(value) for name, value in merged.items() if value is not None}
    for token in _ADDRESSES_OF.keys() & variables.keys():
        for address in _ADDRESSES_OF[token]:
            assert urlsplit(variables.get(address, "")).hostname == "127.0.0.1", f"{token} needs a fake at {address}"
    return variables


async def taskcard(folder, *arguments, env=None, stdin=""):
    """Run one command to its end."""
    process = await asyncio.create_subprocess_exec(
        *COMMAND, *map(str, arguments), cwd=folder, env=environment(folder, env), stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            out, err = await process.communicate(stdin.encode() if isinstance(stdin, str) else stdin)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    return Done(process.returncode, out.decode(), err.decode())


async def until(predicate, what=lambda: "", timeout=PATIENCE_SECONDS):
    """Return the first true value of a plain or async predicate."""
    deadline = time.monotonic() + timeout
    while True:
        value = predicate()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"Waited {timeout} s in vain.\n{what()}"
        await asyncio.sleep(0.05)


class Serving:
    """`taskcard serve`, or another `command` that serves. Several that share a folder need a `name` each."""

    def __init__(self, folder, env=None, *flags, name="server", command="serve", python=None):
        self.folder, self.env = folder, {"TASKCARD_PORT": 0} | (env or {})
        self._out, self._log = folder / f"{name}.out", folder / f"{name}.log"
        self.process = self.port = None
        self._python, self._arguments, self._seconds_ahead = python, (command, *flags), 0

    async def __aenter__(self):
        try:
            await self.start()
        except BaseException:
            await self.kill()
            raise
        return self

    async def __aexit__(self, kind, *_):
        await self.kill()
        if kind:
            print(f"--- {self._log.name}\n{self.log}")

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def out(self):
        return self._out.read_text()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def is_running(self):
        return self.process is not None and self.process.returncode is None

    async def start(self):
        """Returns once the process serves HTTP. Its platforms may still be connecting."""
        env = environment(self.folder, self.env)
        program = (self._python, "-m", "taskcard_cli") if self._python else COMMAND
        if self._seconds_ahead:
            program = (sys.executable, "-P", _CLOCK_AHEAD, self._seconds_ahead)
        command = (*program, *self._arguments)
        with self._out.open("a") as out, self._log.open("a") as log:
            earlier = len(self.log)
            self.process = await asyncio.create_subprocess_exec(
                *map(str, command), cwd=self.folder, env=env, stdin=DEVNULL, stdout=out, stderr=log
            )
        serving = await self.until(lambda: re.search(r"(?m)^(?=.*Serving at).*\bport\W+(\d+)", self.log[earlier:]))
        self.port = int(serving[1])

    async def start_after_leases(self):
        """As if the dead process's leases had run out meanwhile."""
        self._seconds_ahead += _LONGEST_LEASE_SECONDS + 1
        await self.start()

    async def until(self, predicate, timeout=PATIENCE_SECONDS):
        """As the function `until`, but it fails at once if the process ends."""

        def while_running():
            assert self.is_running, f"The server ended with {self.process.returncode}:\n{self.log}"
            return predicate()

        return await until(while_running, lambda: self.log[-3000:], timeout)

    async def ready(self):
        """Returns the state of each part."""

        async def parts():
            page = await self.get("/readyz")
            return page.status == 200 and page.json["parts"]

        return await self.until(parts)

    async def sign_in_link(self):
        await self.until(lambda: "taskcard accounts link local" in self.log)
        assert "token=" not in self.out + self.log
        return re.search(
            r"http\S+", (await self.run("accounts", "link", "local", env={"TASKCARD_PORT": self.port})).out
        )[0]

    async def has_states(self, expected):
        return expected.items() <= (await self.get("/readyz")).json["parts"].items()

    async def get(self, path, **options):
        return await self.request("GET", path, **options)

    async def request(self, method, path, **options):
        async with aiohttp.request(method, self.url + path, allow_redirects=False, **options) as response:
            return Page(response.status, await response.text())

    async def run(self, *arguments, env=None, stdin=""):
        return await taskcard(self.folder, *arguments, env=self.env | (env or {}), stdin=stdin)

    async def terminate(self):
        self.process.terminate()
        return await self.wait()

    async def wait(self):
        return await asyncio.wait_for(self.process.wait(), PATIENCE_SECONDS)

    async def kill(self):
        if self.is_running:
            self.process.kill()
            await self.wait()
