"""Several people in one group chat, who act through the dispatcher."""

from taskcard.access.allow import AllowList
from taskcard.api import Service
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext, Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.service import queries
from taskcard.tasks.identity import Address, Scope
from taskcard.views.components import PanelLimits

USERS = {"Ann": "1", "Bob": "2", "Cyd": "3"}


class NoCards:
    """Says that there are cards, which the team commands need, and shows none."""

    def __getattr__(self, name):
        return lambda *_, **__: None


class Group:
    def __init__(self, lists, turns=None, allow="telegram:1,telegram:2,telegram:3", deny=""):
        self.lists, allowed = lists, AllowList.parse(allow).without(AllowList.parse(deny))
        room = PanelLimits(5, 1700)
        self.dispatcher = Dispatcher(
            PlatformContext(lists, "telegram", words_for(), room, allow=allowed, cards=NoCards(), turns=turns)
        )
        self.tasks = Service(lists).tasks(self.scope("Ann"), display_name="Ann")

    def scope(self, name):
        return Scope("telegram", USERS[name], "100")

    def sender(self, name):
        return Sender(USERS[name], name, "100")

    async def attempt(self, name, text):
        return await self.dispatcher.command(self.sender(name), text, private=True)

    async def command(self, name, text):
        answer = await self.attempt(name, text)
        assert not getattr(answer, "refused", False), answer.text
        return answer

    async def refusal(self, name, text):
        answer = await self.attempt(name, text)
        assert answer.refused, answer.text
        return answer.text

    async def press(self, name, button):
        return await self.dispatcher.press(self.sender(name), button.data)

    async def write(self, name, text, **options):
        return await self.dispatcher.message(self.sender(name), text, **options)

    async def make_team(self, name="Ann"):
        assert await self.press(name, (await self.command(name, "team")).buttons[0]) is None

    async def list_of(self, name="Ann"):
        return await self.lists.read(Address(self.scope(name)))

    async def subjects(self, name="Ann"):
        task_list = await self.list_of(name)
        return [task.subject for task in task_list.tasks.values()] if task_list else []

    async def log(self):
        """Oldest first."""
        return (await queries.log(self.lists, (await self.list_of()).id)).records[::-1]
