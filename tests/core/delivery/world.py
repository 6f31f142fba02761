"""Server processes that share one database and one platform, all inside one virtual event loop."""

import asyncio

from sqlalchemy import select

from taskcard.api import Service
from taskcard.delivery.delivery import Delivery
from taskcard.errors import StoreUnavailable
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service.agent_session import AgentSession
from taskcard.service.lists import ListService
from taskcard.store import replies
from taskcard.store.feed import SQLITE_POLL_SECONDS, Feed
from taskcard.store.replies import FormattedAnswer
from taskcard.store.tables.delivery import OUTBOX
from taskcard.tasks.identity import Address, Scope
from taskcard.views.components import PanelLimits


class Link:
    """One process's way to the database. When it is cut, a commit may go through and still be reported as failed."""

    def __init__(self, database, delay):
        self._database, self._delay = database, delay
        self.is_cut, self.transactions = False, 0

    async def write(self, work, then=None):
        return await self._carry(self._database.write, work, then)

    async def read(self, work):
        return await self._carry(self._database.read, work)

    async def erase_removed(self, **options):
        await self._database.erase_removed(**options)

    async def _carry(self, transaction, *arguments):
        self._check()
        self.transactions += 1
        result = await transaction(*arguments)
        await asyncio.sleep(self._delay())
        self._check()
        return result

    def _check(self):
        if self.is_cut:
            raise StoreUnavailable("The database is not available.")


class Grapevine(Feed):
    """Tells the other processes as late as the real feed might, without its polls, which would take most of a run."""

    def __init__(self, world):
        super().__init__(world.database)
        self._world = world

    def announce(self, topics):
        for topic in topics:
            self.ring(topic)
            for process in self._world.processes:
                if process.lists.feed is not self:
                    asyncio.get_running_loop().call_later(SQLITE_POLL_SECONDS, process.lists.feed.ring, topic)

    async def _listen(self):
        pass


class Process:
    def __init__(self, world, language="en", clock=None, **options):
        self._world, words = world, words_for(language)
        self.lists = world.connect(clock)
        self.link = self.lists.database
        self.delivery = Delivery(self.lists, world.chats, words, **options)
        self.dispatcher = Dispatcher(
            PlatformContext(self.lists, world.chats.platform, words, PanelLimits(10, 4000), cards=self.delivery)
        )
        self.running = asyncio.create_task(self.delivery.run())

    def tasks(self, conversation, user="ann"):
        return Service(self.lists).tasks(self._world.scope(conversation, user), display_name=user.title())

    def session(self, driver, conversation, user="ann"):
        return AgentSession(self.lists, Address(self._world.scope(conversation, user)), driver, user.title())

    async def press(self, message, label, user="ann"):
        sender, buttons = Sender(user, user.title(), message.conversation), message.buttons
        return await self.dispatcher.press(
            sender, buttons[label], message_id=message.id, carried=list(buttons.values())
        )

    async def command(self, conversation, text, user="ann"):
        return await self.dispatcher.command(Sender(user, user.title(), conversation), text, private=True)

    async def stop(self):
        self._world.processes.remove(self)
        self.running.cancel()
        await asyncio.wait([self.running])
        if not self.running.cancelled():
            self.running.result()

    async def kill(self):
        self.link.is_cut = True
        await self.stop()


class World:
    def __init__(self, database, chats, database_delay=lambda: 0):
        self.database, self.chats, self._database_delay = database, chats, database_delay
        self.processes = []
        self.lists = self.connect()  # of a process that delivers nothing, such as a script
        self.service = Service(self.lists)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        for process in self.processes.copy():
            await process.stop()

    def connect(self, clock=None):
        lists = ListService(Link(self.database, self._database_delay), 4, 10, clock or asyncio.get_running_loop().now)
        lists.feed = Grapevine(self)
        return lists

    def start(self, **options):
        self.processes.append(Process(self, **options))
        return self.processes[-1]

    def scope(self, conversation, user="ann"):
        return Scope(self.chats.platform, user, conversation)

    def tasks(self, conversation, user="ann"):
        return self.service.tasks(self.scope(conversation, user), display_name=user.title())

    async def answer(self, conversation, markdown, reply_to=None, user="ann"):
        answer = FormattedAnswer(markdown, tuple(self.chats.format_answer(markdown)))
        await self.write(replies.add_answer, self.scope(conversation, user), "list", answer, reply_to, self.lists.now())

    async def say(self, conversation, message, user="ann", list_id=""):
        await self.write(replies.add_message, self.scope(conversation, user), list_id, message, self.lists.now())

    async def write(self, function, *arguments, **options):
        def work(connection, changed):
            function(connection, *arguments, **options)
            changed(self.chats.platform)

        await (self.processes[0] if self.processes else self).lists.write(work)

    async def rows(self, table=OUTBOX):
        return await self.database.read(lambda connection: connection.execute(select(table)).all())
