"""Whole servers, with a dispatcher, turn runner and delivery, that can die at any transaction or platform call."""

import asyncio
import inspect
import math
from contextvars import ContextVar, copy_context

from taskcard.delivery.delivery import Delivery
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.turns.runner import TurnRunner
from taskcard.views.components import PanelLimits

SERVER = ContextVar("server", default=None)


def track_tasks(loop, coroutine, context=None):
    """A task factory, by which a server knows every task that it has started."""
    task = asyncio.Task(coroutine, loop=loop, context=context)
    if server := context.get(SERVER) if context else SERVER.get():
        server.tasks[task] = None
        task.add_done_callback(server.tasks.pop)
    return task


class Mortal:
    """A server's way to the database or the platform. The server may die before each call, and after it."""

    def __init__(self, server, target):
        self._server, self._target = server, target

    def __getattr__(self, name):
        member = getattr(self._target, name)
        if not inspect.iscoroutinefunction(member):
            return member

        async def call(*arguments, **options):
            self._server.step()
            result = await member(*arguments, **options)
            self._server.step()
            return result

        setattr(self, name, call)
        return call


class Server:
    def __init__(self, world, agent, max_turns, on_death):
        self._on_death, words, platform = on_death, words_for(), world.chats.platform
        self.tasks, self.steps_left, self.is_dead = {}, math.inf, False
        self.troubles = []  # from when to when it could not store what it learnt
        self.lists = world.connect()
        self.lists.retention_seconds = math.inf  # a day may pass, and the verdict still reads completed tasks
        self.link = self.lists.database
        self.lists.database = Mortal(self, self.link)
        self.delivery = Delivery(self.lists, Mortal(self, world.chats), words, hosting=True)
        self.runner = TurnRunner(self.lists, agent, words, max_turns=max_turns)
        self.runner.add_output(platform, self.delivery)
        self.dispatcher = Dispatcher(
            PlatformContext(self.lists, platform, words, PanelLimits(10, 4000), cards=self.delivery, turns=self.runner)
        )
        self._loops = [self.spawn(self.runner.run()), self.spawn(self.delivery.run())]

    def spawn(self, coroutine):
        context = copy_context()
        context.run(SERVER.set, self)
        return asyncio.create_task(coroutine, context=context)

    def step(self):
        self.steps_left -= 1
        if self.steps_left <= 0:
            self.kill()
        if self.is_dead:
            raise asyncio.CancelledError

    def cut_off(self, seconds):
        """From the database alone."""
        loop = asyncio.get_running_loop()
        self.link.is_cut = True
        self.troubles.append((loop.time(), loop.time() + seconds))
        loop.call_later(seconds, setattr, self.link, "is_cut", False)

    def kill(self):
        """Its tasks unwind, but reach neither the database nor the platform."""
        if not self.is_dead:
            self.is_dead = True
            self.troubles.append((asyncio.get_running_loop().time(), math.inf))
            for task in self.tasks:
                task.cancel()
            self._on_death(self)

    async def shut_down(self, flush_seconds):
        """As on SIGTERM."""
        await self.runner.drain(5)
        await self.delivery.flush(flush_seconds)
        for task in self._loops:
            task.cancel()
        await asyncio.wait(self._loops)
        self.kill()

    async def bury(self):
        """Raises if one of its loops crashed."""
        self.kill()
        while self.tasks:
            for task in self.tasks:
                task.cancel()
            await asyncio.wait(list(self.tasks), timeout=1)
        for task in self._loops:
            if not task.cancelled():
                task.result()

    def was_troubled(self, since, until):
        return any(start <= until and since <= end for start, end in self.troubles)
