"""The real `taskcard` command on a pseudo-terminal, as a person types at it."""

import asyncio
import os
import re
from contextlib import asynccontextmanager, suppress

from tests.fakes.serving import COMMAND, PATIENCE_SECONDS, environment, until

# Without a controlling terminal there is no Ctrl-C, and no /dev/tty to read a password from.
_LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
# Tests that run in the background inherit an ignored SIGINT, which no program at a terminal has.
_HEED_CTRL_C = "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); "


class Typist:
    def __init__(self, process, terminal):
        self.process, self._terminal, self._shown, self._read = process, terminal, b"", 0

    @property
    def text(self):
        """All that was shown, on one line and without colours."""
        with suppress(OSError):
            while chunk := os.read(self._terminal, 65536):
                self._shown += chunk
        return re.sub(r"\s+", " ", re.sub(r"\x1b\[[0-9;]*m", "", self._shown.decode(errors="ignore")))

    async def sees(self, pattern):
        """Waits for it, behind what was seen before."""

        def match():
            has_ended = self.process.returncode is not None
            found = re.compile(pattern).search(self.text, self._read)
            assert found or not has_ended, f"It ended without {pattern!r}:\n{self.text}"
            return found

        found = await until(match, lambda: f"for {pattern!r} in:\n{self.text}")
        self._read = found.end()
        return found[0]

    async def answers(self, prompt, answer=""):
        await self.sees(rf"{prompt}[^:]*: ")
        os.write(self._terminal, f"{answer}\n".encode())

    async def code(self):
        return await self.sees(r"\b[A-Z2-9]{3}-[A-Z2-9]{3}-[A-Z2-9]{3}\b")

    async def interrupts(self):
        os.write(self._terminal, b"\x03")
        return await self.ends()

    async def ends(self):
        return await asyncio.wait_for(self.process.wait(), PATIENCE_SECONDS)


@asynccontextmanager
async def at_terminal(folder, *arguments, env=None):
    ours, theirs = os.openpty()
    os.set_blocking(ours, False)
    env = environment(folder, {"TASKCARD_PORT": 0, "TASKCARD_ENDPOINTS": "none"} | (env or {}))
    process = await asyncio.create_subprocess_exec(
        COMMAND[0], "-c", _HEED_CTRL_C + _LOGIN, *COMMAND, *arguments, cwd=folder, env=env, stdin=theirs
    )
    try:
        yield Typist(process, ours)
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
        os.close(ours)
        os.close(theirs)
