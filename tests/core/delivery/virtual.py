"""An event loop whose clock jumps to the next timer, so that an hour of waiting takes no time."""

import asyncio
import selectors
from concurrent.futures import Executor, Future
from contextlib import asynccontextmanager

from taskcard.store import schema
from taskcard.store.database import Database

EPOCH = 1_772_442_000.0
_TICK = 1e-6


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _JumpingSelector()
        self.set_back = 0.0  # seconds by which the wall clock was
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.elapsed

    def now(self):
        """The wall clock. Like a real one, it never gives the same reading twice."""
        self._jumping.elapsed += _TICK
        return EPOCH + self._jumping.elapsed - self.set_back

    def run_in_executor(self, executor, function, *arguments):
        return super().run_in_executor(Inline(), function, *arguments)

    async def rewind(self):
        """Let any timers run out, then begin at zero again, so that a run does not depend on those before it."""
        await asyncio.sleep(3600)
        self._jumping.elapsed = self.set_back = 0.0


class _JumpingSelector(selectors.DefaultSelector):
    elapsed = 0.0

    def select(self, timeout=None):
        if timeout is None:
            return super().select()
        self.elapsed += timeout
        return super().select(0)


class Inline(Executor):
    """A thread would finish at a moment that no seed decides."""

    def submit(self, function, /, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


@asynccontextmanager
async def threadless_database(url):
    database = Database(url, Inline())
    try:
        await schema.prepare(database, EPOCH, upgrade_in_use=True)
        yield database
    finally:
        await database.close()
