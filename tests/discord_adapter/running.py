"""The server's Discord connection against the loopback fake, with an agent that only records what it is told."""

import asyncio
from contextlib import AsyncExitStack

import taskcard
from taskcard.access.allow import AllowList
from taskcard.api import lists_of
from taskcard.delivery.delivery import Delivery
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.platform import Intake
from taskcard_discord.connection import DiscordConnection
from tests.contract.acts import RecordedTurns, in_background, secret_task
from tests.contract.stage import Unmetered
from tests.core.lists import create


async def caught_up(fake, client):
    """Wait until the client has read all that its one gateway session was sent, and taskcard has handled it."""
    [session] = fake.gateway.connected
    arrival = asyncio.ensure_future(client.wait_for("socket_event_type", check=lambda kind: kind == "MARK"))
    session.dispatch("MARK", {})
    await arrival
    await fake.until(lambda: all(task.get_name() != "taskcard-discord-event" for task in asyncio.all_tasks()))


class Bot:
    def __init__(self, fake, service, *, allow=None, deny=(), language="en", metered=False, **options):
        self.fake, self.service, self.turns = fake, service, RecordedTurns()
        self.connection = DiscordConnection(fake.token, **{"api_url": fake.api_url} | options)
        lists, words, transport = lists_of(service), words_for(language), self.connection.transport
        self.delivery = Delivery(lists, transport if metered else Unmetered(transport), words, hosting=True)
        parts = {
            "allow": allow and AllowList.parse(allow).without(AllowList.parse(deny)),
            "cards": self.delivery,
            "turns": self.turns,
        }
        self.dispatcher = Dispatcher(PlatformContext(lists, "discord", words, self.connection.panel_limits, **parts))

    async def open(self):
        await self.connection.open(Intake(self.dispatcher, self.delivery, self.connection.transport))

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.connection.close)
            await self.open()
            await stack.enter_async_context(in_background(self.delivery.run()))
            listening = await stack.enter_async_context(in_background(self.connection.listen()))
            await self.fake.until(lambda: self.connection.is_listening or listening.done())
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def settle(self):
        await caught_up(self.fake, self.connection._listener)
        assert await self.delivery.flush(60)

    async def heard(self):
        await self.settle()
        return [prompt.text for prompt in self.turns.prompts]

    def scope(self, user, channel=None):
        return taskcard.Scope("discord", str(user.id), str((channel or self.fake.channel).id))

    def tasks(self, user, channel=None):
        return self.service.tasks(self.scope(user, channel), display_name=user.name)

    async def plan(self, user, channel=None):
        """Four tasks, of which the first runs. Returns the list once its card is up."""
        tasks = self.tasks(user, channel)
        await create(tasks, *map(secret_task, ("Test", "Fix", "Document", "Deploy")))
        await self.settle()
        return tasks
