"""One platform with its real SDK and adapter, seen as people see it. Each platform's stage fills in the blanks."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import taskcard
from taskcard.api import lists_of
from taskcard.delivery.delivery import Delivery
from taskcard.delivery.transport import Buttonless, Locating
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.platform import Intake


@dataclass(frozen=True)
class Member:
    id: str
    name: str


@dataclass
class Seen:
    """A snapshot of what somebody has before them."""

    kind: str  # "message" (public), "toast", "screen", "form" or "nothing"
    text: str = ""  # as it reads once drawn: no markup and no escapes. A form's includes its label and first value
    buttons: dict[str, str] = field(default_factory=dict)  # label to data, in order, for the product's own buttons
    private: bool = True
    id: str | None = None  # of a public message, as the adapter names it
    pinned: bool = False
    silent: bool = False  # True too where the platform has no way to send silently
    native: object = None  # the stage's own handle on it


class Unmetered:
    """A transport with no budgets but those given here, so that no test waits for a slot."""

    def __init__(self, transport, budgets=None):
        self._transport, self._budgets = transport, budgets or {}
        for name in (*vars(Locating), *vars(Buttonless)):  # a protocol's check does not go through __getattr__
            if not name.startswith("_") and hasattr(transport, name):
                setattr(self, name, getattr(transport, name))

    def __getattr__(self, name):
        return getattr(self._transport, name)

    def budgets(self, call, conversation):
        return self._budgets.get(call, ())


class Stage(ABC):
    platform: str
    ann: Member
    bob: Member
    conversation: str  # the key of a place that both are in: a channel, a thread, a topic
    other_conversation: str  # a sibling of it
    command_name = "/tasks"
    has_press_receipts = True  # else the card alone shows what a press did to a task
    lines_for_two_messages = 250  # of code, each about 20 characters long
    budgets = {}  # by call

    def __init__(self, service, *, language="en", allow=None, turns=None, connector=None, pin=True):
        self.service, self.lists = service, lists_of(service)
        self.words, self.allow, self.turns, self.connector, self.pin = words_for(language), allow, turns, connector, pin
        self.dispatcher = self.delivery = self.intake = self._delivering = None

    def wire(self, transport, panel_limits):
        """For `start_bot`: builds `dispatcher`, `delivery` and `intake`."""
        unmetered, hosting = Unmetered(transport, self.budgets), self.turns is not None
        self.delivery = Delivery(self.lists, unmetered, self.words, pin=self.pin, hosting=hosting)
        self.transport, self.real_budgets = self.delivery.labelled or transport, transport.budgets
        parts = {"allow": self.allow, "cards": self.delivery, "turns": self.turns, "connector": self.connector}
        context = PlatformContext(self.lists, self.platform, self.words, panel_limits, self.command_name, **parts)
        self.dispatcher = Dispatcher(context)
        self.intake = Intake(self.dispatcher, self.delivery, transport)

    async def __aenter__(self):
        await self.start_platform()
        await self._start()
        return self

    async def __aexit__(self, *error):
        try:
            await self._stop()
        finally:
            await self.stop_platform()
        if error[0] is None:
            assert self.violations() == [], self.violations()

    async def restart(self, **changes):
        """A new bot on the same platform and database, with other `allow`, `turns`, `words` and so on if given."""
        await self._stop()
        vars(self).update(changes)
        await self._start()

    async def _start(self):
        await self.start_bot()
        self._delivering = asyncio.create_task(self.delivery.run())

    async def _stop(self):
        await self.settle()
        self._delivering.cancel()
        await asyncio.wait([self._delivering])
        await self.stop_bot()

    async def settle(self):
        """Wait until every card is true."""
        assert await self.delivery.flush(60)

    def scope(self, member, conversation=None):
        return taskcard.Scope(self.platform, member.id, conversation or self.conversation)

    def tasks(self, member, conversation=None):
        return self.service.tasks(self.scope(member, conversation), display_name=member.name)

    @abstractmethod
    async def start_platform(self):
        """Start the fake or emulator, and set the members and conversations (at the latest in `start_bot`)."""

    @abstractmethod
    async def stop_platform(self): ...

    @abstractmethod
    async def start_bot(self):
        """Connect a new client and adapter, calling `wire` on the way."""

    @abstractmethod
    async def stop_bot(self): ...

    @abstractmethod
    def violations(self):
        """Every request that broke one of the platform's limits or its published description."""

    @abstractmethod
    async def new_member(self, name):
        """One more person who is in both conversations."""

    @abstractmethod
    async def make_moderator(self, member):
        """Let them manage messages in both conversations. Call it before they first act."""

    @abstractmethod
    async def remove(self, member):
        """Take them out of both conversations."""

    @abstractmethod
    async def let_back(self, member): ...

    @abstractmethod
    async def direct_conversation(self, member):
        """The key of this member's direct messages with the bot."""

    @abstractmethod
    def messages(self, conversation=None):
        """The bot's messages that everyone in the conversation sees now, oldest first, without pin announcements."""

    @abstractmethod
    def ever_public(self):
        """One string of everything that the bot ever sent where a bystander could get it, raw payloads included."""

    @abstractmethod
    def pings(self):
        """Whom the bot has pinged in shared places, once for each ping: a member's id, or any other word."""

    @abstractmethod
    async def delete(self, message):
        """A moderator deletes the bot's message."""

    @abstractmethod
    async def say(self, member, text, conversation=None):
        """Write to the bot in the usual way for that place. Returns what the bot said at once, once it was handled."""

    @abstractmethod
    async def command(self, member, text, conversation=None):
        """Type `command_name` and the text, and follow a PrivateLink if one comes. Returns the answer."""

    @abstractmethod
    async def press(self, member, seen, label=None, *, data=None):
        """Press a button of a message or screen, following a deep link if one comes. Returns the answer.

        With `data`, the press carries that in place of a real button's. `seen` may be out of date, or even deleted.
        """

    @abstractmethod
    async def submit(self, member, form, text):
        """Fill in a form and send it, even if `member` is not who opened it. A refusal's kind is "toast"."""
