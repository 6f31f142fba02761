"""The whole server on a thread of its own, with a record of the longest that anything held its loop or its store."""

import asyncio
import os
import selectors
import threading
import time
from concurrent.futures import Future
from contextlib import asynccontextmanager, chdir, suppress
from unittest import mock

from taskcard.store.transactions import Transactions
from taskcard_server.settings import load_settings
from taskcard_server.wiring import running
from tests.fakes.serving import environment

QUIET_SECONDS = 0.5
QUIET_CPU_SECONDS = 0.03


class Meter(selectors.DefaultSelector):
    """Times are the CPU seconds of one thread, so other work on the machine does not count."""

    loop = store = 0.0
    _polled_at = None

    def select(self, timeout=None):
        """A hold is all that the loop does between two looks at its sockets."""
        if self._polled_at is not None:
            self.loop = max(self.loop, time.thread_time() - self._polled_at)
        try:
            return super().select(timeout)
        finally:
            self._polled_at = time.thread_time()

    def timing(self, run):
        def timed(*arguments):
            started = time.thread_time()
            try:
                return run(*arguments)
            finally:
                self.store = max(self.store, time.thread_time() - started)

        return timed

    async def take(self):
        """Wait until the server has done all that it was given. Returns both holds, and starts afresh."""
        while True:
            before = time.process_time() - time.thread_time()
            await asyncio.sleep(QUIET_SECONDS)
            if time.process_time() - time.thread_time() - before < QUIET_CPU_SECONDS:
                holds, self.loop, self.store = (self.loop, self.store), 0.0, 0.0
                return holds


class MeteredServer:
    def __init__(self, server, loop, meter):
        self.lists, self.web, self.url = server.lists, server.web, f"http://127.0.0.1:{server.port}"
        self.platforms, self.meter, self._loop = server.platforms, meter, loop

    async def do(self, coroutine):
        """Run it on the server's loop, as a program that embeds taskcard would."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, self._loop))


@asynccontextmanager
async def metered_server(folder, env):
    meter, started, stopping = Meter(), Future(), Future()

    async def serve():
        try:
            async with running(load_settings()) as server:
                started.set_result(MeteredServer(server, asyncio.get_running_loop(), meter))
                await asyncio.wrap_future(stopping)
        except Exception as error:
            with suppress(Exception):
                started.set_exception(error)
            raise

    def main():
        with asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(meter)) as runner:
            runner.run(serve())

    thread = threading.Thread(target=main, name="server")
    with (
        chdir(folder),
        mock.patch.dict(os.environ, environment(folder, env | {"TASKCARD_PORT": 0}), clear=True),
        mock.patch.object(Transactions, "_run", meter.timing(Transactions._run)),
    ):
        thread.start()
        try:
            yield await asyncio.wrap_future(started)
        finally:
            stopping.set_result(None)
            await asyncio.to_thread(thread.join)
