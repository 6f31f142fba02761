"""One person's conversation on each fake platform, behind one small interface, for tests of whole processes."""

from dataclasses import dataclass
from itertools import count

from taskcard import Scope
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel
from tests.fakes.serving import until
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram

PLATFORMS = ("discord", "slack", "telegram")
PRIVATE = "the vault code is 4711"


def plan(*subjects):
    return {"tasks": [{"subject": subject, "description": PRIVATE} for subject in subjects]}


async def all_show(places, *parts):
    """Wait until each place has one pinned card with these parts, and return those."""
    await until(lambda: all(place.shows(*parts) for place in places), lambda: f"for {parts} in {places}")
    return [place.pinned[0] for place in places]


class Place:
    """A call's kind is "post", "edit", "pin" or "delete"."""

    scope: Scope

    def __repr__(self):
        return f"<{self.scope}: {self.texts}, {len(self.pinned)} pinned>"

    @property
    def flags(self):
        scope = self.scope
        return "--platform", scope.platform, "--user", scope.user, "--conversation", scope.conversation

    def text_of(self, message):
        return message.text

    @property
    def texts(self):
        return [self.text_of(message) for message in self.messages]

    @property
    def all_seen(self):
        """With what only this person sees."""
        return self.texts

    @property
    def cards(self):
        return [message for message in self.messages if "Tasks" in self.text_of(message)]

    def shows(self, *parts):
        """The one pinned card, if it has all these parts."""
        pinned = self.pinned
        return len(pinned) == 1 and all(part in self.text_of(pinned[0]) for part in parts) and pinned[0]

    def times_said(self, part):
        return sum(part in text for text in self.texts)


class DiscordPlace(Place):
    ROUTES = {"post": "send", "edit": "edit", "pin": "pin", "delete": "delete"}

    def __init__(self, fake, name):
        self.fake, self.person, self.channel = fake, fake.add_user(name), fake.add_channel(name)
        self.scope = Scope("discord", str(self.person.id), str(self.channel.id))

    messages = property(lambda self: self.channel.bot_messages)
    pinned = property(lambda self: self.channel.pinned)

    async def ask(self, text):
        self._asked = await self.person.mention(self.channel, text)

    async def repeat_last_event(self):
        self.fake.repeat(self._asked)

    async def press(self, message, label):
        await self.person.click(message, label)

    async def approve(self, request, number):
        review = await self.person.click(request, f"Review {number}")
        await self.person.click(review.original, f"Approve {number}")

    def calls(self, kind):
        return self.fake.calls_to(self.ROUTES[kind], self.channel)

    def stall(self, kind):
        """The next such call takes effect, at the latest when the returned function is called, and gets no answer."""
        return self.fake.faults.stall(self.ROUTES[kind], channel=self.channel).clear


class SlackPlace(Place):
    METHODS = {"post": "chat.postMessage", "edit": "chat.update", "pin": "pins.add", "delete": "chat.delete"}

    def __init__(self, fake, name):
        self.fake, self.person, self.channel = fake, fake.add_person(name), fake.add_channel(name)
        self.thread = self.person.write("A thread.", self.channel)
        self.scope = Scope("slack", self.person.id, f"{fake.team_id}/{self.channel.id}/{self.thread.ts}")

    messages = property(lambda self: self.fake.bot_messages(thread=self.thread))
    pinned = property(lambda self: self.fake.pinned(self.channel))
    all_seen = property(lambda self: [shown.visible_text for shown in self.person.seen])

    def text_of(self, message):
        return message.visible_text

    async def ask(self, text):
        self._asked = await self.person.mention(text, thread=self.thread)
        assert self._asked.acked

    async def repeat_last_event(self):
        assert (await self.fake.redeliver(self._asked)).acked

    async def press(self, message, label):
        assert (await self.person.click(message, label)).acked

    async def approve(self, request, number):
        await self.press(request, f"Review {number}")
        await until(lambda: self.person.modal and "May I run" in self.person.modal.visible_text)
        await self.press(None, f"Approve {number}")

    def calls(self, kind):
        return [call for call in self.fake.calls_to(self.METHODS[kind]) if call.args["channel"] == self.channel.id]

    def stall(self, kind):
        return self.fake.hold(self.METHODS[kind], channel=self.channel).set


class TelegramPlace(Place):
    METHODS = {"post": "sendMessage", "edit": "editMessageText", "pin": "pinChatMessage", "delete": "deleteMessage"}

    def __init__(self, fake, name):
        self.fake, self.person = fake, fake.user(name, started=True)
        self.scope = Scope("telegram", str(self.person.id), str(self.person.id))

    messages = property(lambda self: self.person.chat.bot_messages)
    pinned = property(lambda self: self.person.chat.pinned)

    async def ask(self, text):
        await self.person.send(text)
        self._asked = self.fake.updates.sent[-1]

    async def repeat_last_event(self):
        self.fake.updates.duplicate(self._asked)

    async def press(self, message, label):
        await self.person.press(message, label)

    async def approve(self, request, number):
        await self.press(request, f"Approve {number}")

    def calls(self, kind):
        return self.fake.calls_to(self.METHODS[kind], chat=self.person.chat)

    def stall(self, kind):
        return self.fake.faults.hold_answer(self.METHODS[kind], chat=self.person.chat).end


@dataclass
class World:
    discord: FakeDiscord
    slack: FakeSlack
    telegram: FakeTelegram
    model: FakeModel
    _numbers = count(1)

    def env(self, *platforms, model=False):
        """For a server on these platforms, where everyone is allowed."""
        env = {"TASKCARD_ALLOW": ",".join(f"{platform}:*" for platform in platforms), "TASKCARD_ENDPOINTS": "metrics"}
        for platform in platforms:
            env |= getattr(self, platform).env
        return env | (self.model.env | {"TASKCARD_MODEL": "openai-chat:scripted"} if model else {})

    def place(self, platform):
        """A new person in a new conversation."""
        kind = {"discord": DiscordPlace, "slack": SlackPlace, "telegram": TelegramPlace}[platform]
        return kind(getattr(self, platform), f"ann{next(self._numbers)}")

    @property
    def violations(self):
        return self.discord.violations + self.slack.violations + self.telegram.violations + self.model.violations
