"""The real Telegram connection, polling the loopback fake. The conversations are two topics of one forum."""

import asyncio
import copy
import json

from taskcard_telegram.connection import TelegramConnection
from tests.contract.stage import Member, Seen, Stage
from tests.fakes.telegram import FakeTelegram


class TelegramStage(Stage):
    platform = "telegram"

    async def start_platform(self):
        # Pressing a button twice redraws a panel as it is, and only Telegram can tell.
        self.telegram = await FakeTelegram(tolerate=["not modified"]).__aenter__()
        ann, bob = self.telegram.user("Ann", username="ann_user"), self.telegram.user("Bob", username="some_user")
        self.ann, self.bob = Member(str(ann.id), ann.name), Member(str(bob.id), bob.name)
        self.group = self.telegram.group(self.telegram.user("Owner"), ann, bob, forum=True, bot_admin=True)
        self.conversation, self.other_conversation = (f"{self.group.id}/{self.group.new_topic()}" for _ in range(2))

    async def new_member(self, name):
        self.group.members.append(user := self.telegram.user(name))
        return Member(str(user.id), user.name)

    async def make_moderator(self, member):
        self.group.promote(self.user(member))
        self.connection.transport.chats.forget()  # as a few seconds would

    async def remove(self, member):
        self.group.members.remove(self.user(member))

    async def let_back(self, member):
        self.group.members.append(self.user(member))

    async def stop_platform(self):
        await self.telegram.__aexit__()

    async def start_bot(self):
        self.connection = TelegramConnection(self.telegram.token, api_url=self.telegram.api_url)
        self.wire(self.connection.transport, self.connection.panel_limits)
        await self.connection.open(self.intake)
        self.listening = asyncio.create_task(self.connection.listen())

    async def stop_bot(self):
        self.listening.cancel()
        await asyncio.wait([self.listening])
        await self.intake.drain()
        await self.connection.close()

    def violations(self):
        return self.telegram.violations

    async def direct_conversation(self, member):
        self.user(member).chat.bot_status = "member"
        return member.id

    def messages(self, conversation=None):
        chat, topic = self.place(conversation)
        return [_seen(message, "message") for message in chat.bot_messages if message.topic == topic]

    def ever_public(self):
        calls = [call.params for call in self.telegram.calls if str(call.chat_id).startswith("-")]
        return json.dumps(calls, ensure_ascii=False)

    def pings(self):
        pinged = []
        for message in self.group.history:
            if message.from_bot:  # quoting someone rings only if the message is not silent
                pinged += map(str, message.mentioned if message.silent else message.pings)
        return pinged

    async def delete(self, message):
        await self.user(self.ann).delete(message.native)

    async def say(self, member, text, conversation=None):
        chat, topic = self.place(conversation)
        text = text if chat.private else f"@{self.telegram.bot.username} {text}"
        return await self.answer_to(self.user(member).send(text, chat, topic=topic), chat)

    async def command(self, member, text, conversation=None):
        (chat, topic), user = self.place(conversation), self.user(member)
        answer = await self.answer_to(user.send(f"/tasks {text}", chat, topic=topic), chat)
        links = [button.url for button in answer.native.buttons if button.url] if answer.native else []
        return await self.answer_to(user.follow(links[0]), user.chat) if links else answer

    async def press(self, member, seen, label=None, *, data=None):
        user, data = self.user(member), data or seen.buttons[label]
        if data.startswith("https://"):
            return await self.answer_to(user.follow(data), user.chat)
        shown = await self.answer_to(user.press(seen.native, data=data), user.chat)
        answer = user.answers[-1]
        if answer.url:
            return await self.answer_to(user.follow(answer.url), user.chat)
        return Seen("toast", _as_read(answer.text)) if answer.text else shown

    async def submit(self, member, form, text):
        user, prompt = self.user(member), form.native
        if prompt.chat is not user.chat:  # nobody can reach another's prompt, so this person gets its twin
            prompt = user.chat.add(prompt.sender, text=prompt.text, entities=prompt.entities, markup=prompt.markup)
        return await self.answer_to(user.reply(prompt, text or "-"), user.chat)

    def user(self, member):
        return self.telegram.users[int(member.id)]

    def place(self, conversation=None):
        chat, _, topic = (conversation or self.conversation).partition("/")
        return self.telegram.chats[int(chat)], int(topic) if topic else None

    async def handled(self):
        """Wait until the bot has confirmed every update, and said what it had to say."""
        await self.telegram.until(lambda: not self.telegram.updates.pending or self.listening.done())
        assert not self.listening.done(), self.listening.exception()
        await self.intake.drain(60)
        await self.settle()

    async def answer_to(self, act, chat):
        """The last thing but a card that the bot showed in this chat because of what someone did."""
        before = len(chat.history)
        await act
        await self.handled()
        said = [each for each in chat.history[before:] if each.from_bot and not each.service and not _is_card(each)]
        return _seen(said[-1], _kind(said[-1])) if said else Seen("nothing")


def _is_card(message):
    return any((button.data or "").startswith("tc_manage_") for button in message.buttons)


def _kind(message):
    if message.force_reply:
        return "form"
    has_title = any(entity["type"] == "bold" and entity["offset"] == 0 for entity in message.entities)
    return "screen" if has_title else "toast"


def _as_read(text):
    return text.replace("\u2060", "")


def _seen(message, kind):
    return Seen(
        kind,
        _as_read(message.text),
        {button.label: button.data or button.url for button in message.buttons},
        private=kind != "message" and message.chat.private,
        id=str(message.id),
        pinned=message.id in message.chat.pin_ids,
        silent=message.silent,
        native=copy.copy(message),
    )
