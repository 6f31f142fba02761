"""A person's machine with nothing on it: an empty home, a new git project, and no variable but those named here.

ran = await claude.run("claude", "-p", "Go", TASKCARD_TOKEN=token)  # .status, .out, .err
process = await claude.start("claude", "-p", "Go")  # then `await process.ended()`, or `process.kill()`
terminal = await claude.terminal("taskcard", "run", "--", "claude")
await terminal.shows("for shortcuts")
await terminal.enter("Go")
await terminal.keys("Escape")
"""

import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.coding_agents import namespace, programs
from tests.fakes.needs import missing
from tests.fakes.serving import PATIENCE_SECONDS, until
from tests.mcp_adapter.outside import TASKCARD, Ran


class Workstation:
    def __init__(self, folder, model):
        assert namespace.problem() is None
        self.model, self.home, self.project = model, folder / "home", folder / "project"
        self._folder, self._started = folder, []
        # Sockets are made in it, and their paths must be short.
        self.temporary = Path(tempfile.mkdtemp(prefix="agent-"))
        for each in (self.home, self.project, folder / "bin"):
            each.mkdir(parents=True)
        for program in (TASKCARD, shutil.which("node")):
            (folder / "bin" / Path(program).name).symlink_to(program)
        self.env = {
            "PATH": os.pathsep.join(map(str, [programs.BIN, folder / "bin", "/usr/bin", "/bin"])),
            "HOME": str(self.home),
            "TMPDIR": str(self.temporary),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "DO_NOT_TRACK": "1",
            "npm_config_offline": "true",
        }
        subprocess.run(["git", "init", "--quiet"], cwd=self.project, env=self.env, check=True)

    async def start(self, *command, **env):
        log = self._folder / f"process-{len(self._started)}"
        with log.with_suffix(".out").open("w") as out, log.with_suffix(".err").open("w") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            process = await asyncio.create_subprocess_exec(
                *command, cwd=self.project, env=self.env | env, start_new_session=True, **streams
            )
        self._started.append(Process(process, log))
        return self._started[-1]

    async def run(self, *command, **env):
        return await (await self.start(*command, **env)).ended()

    async def terminal(self, *command, **env):
        if not shutil.which("tmux"):
            missing("tmux is not installed")
        terminal = Terminal(self.temporary / f"tmux-{len(self._started)}", self.env | env)
        self._started.append(terminal)
        window = ["-d", "-x", "140", "-y", "50", "-c", str(self.project)]
        keep_screen = ["set-option", "-g", "remain-on-exit", "on", ";"]
        await terminal.tmux(*keep_screen, "new-session", *window, "env", *command)
        return terminal

    async def close(self):
        for each in self._started:
            await each.close()
        shutil.rmtree(self.temporary, ignore_errors=True)


class Process:
    def __init__(self, process, log):
        self.process, self._log = process, log

    @property
    def output(self):
        return [self._log.with_suffix(suffix).read_text() for suffix in (".out", ".err")]

    def kill(self, number=signal.SIGKILL):
        """With all that it started."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    async def ended(self):
        return Ran(await asyncio.wait_for(self.process.wait(), PATIENCE_SECONDS), *self.output)

    async def close(self):
        self.kill()
        await self.process.wait()
        print(*self.output, sep="\n")  # pytest shows it after a failure


class Terminal:
    """A tmux server of the test's own."""

    def __init__(self, socket, env):
        self._command, self._env, self._screen = [shutil.which("tmux"), "-f", "/dev/null", "-S", str(socket)], env, ""

    async def tmux(self, *arguments):
        process = await asyncio.create_subprocess_exec(
            *self._command, *arguments, env=self._env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        )
        return (await process.communicate())[0].decode()

    async def screen(self):
        self._screen = await self.tmux("capture-pane", "-p", "-J")
        return self._screen

    async def shows(self, *texts, timeout=PATIENCE_SECONDS):
        """Waits for one of the texts, and returns the screen."""

        async def is_shown():
            await asyncio.sleep(0.2)
            screen = await self.screen()
            return any(text in screen for text in texts) and screen

        return await until(is_shown, lambda: self._screen, timeout)

    async def keys(self, *keys):
        await self.tmux("send-keys", *keys)

    async def enter(self, text):
        await self.keys("-l", text)
        await self.shows(text)  # an Enter that comes with the text is taken for part of a paste
        await self.keys("Enter")

    async def close(self):
        print(await self.screen())
        if group := (await self.tmux("display-message", "-p", "#{?pane_dead,,#{pane_pid}}")).strip():
            with suppress(ProcessLookupError):
                os.killpg(int(group), signal.SIGKILL)
        await self.tmux("kill-server")
