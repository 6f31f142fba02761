"""The real Bolt app on Socket Mode, in a fake workspace that grants only what the manifest asks for."""

import asyncio
import json
import secrets

import yaml

from taskcard_slack import modals
from taskcard_slack.connection import SlackConnection
from taskcard_slack.manifest import manifest
from tests.contract.stage import Member, Seen, Stage
from tests.fakes.slack import FakeSlack, Message
from tests.fakes.slack.text import read


def seen_in(surface, kind, blocks=None, **facts):
    text = read([block for block in blocks or surface.blocks if block["type"] != "actions"])
    buttons = {read(each["text"]): each["value"] for _, each in surface.controls() if each["type"] == "button"}
    return Seen(kind, text, buttons, native=surface.snapshot(), **facts)


def seen_in_modal(view):
    if view.errors:
        return Seen("toast", "\n".join(view.errors.values()), native=view.snapshot())
    if view.blocks[0]["block_id"] == modals.NOTICE:
        return seen_in(view, "toast", view.blocks[:1])
    return seen_in(view, "form" if "submit" in view.args else "screen")


class SlackStage(Stage):
    platform = "slack"
    fake_options = {}

    async def start_platform(self):
        slack = self.slack = await FakeSlack.from_manifest(yaml.safe_load(manifest()), **self.fake_options).__aenter__()
        self.ann, self.bob = (Member(person.id, person.name) for person in (slack.ann, slack.bob))
        self.conversation, self.other_conversation = self.new_thread(), self.new_thread()

    def add_member(self, name):
        person = self.slack.add_person(name.lower())
        return Member(person.id, person.name)

    async def new_member(self, name):
        return self.add_member(name)

    async def make_moderator(self, member):
        self.slack.people[member.id].roles["is_admin"] = True

    async def remove(self, member):
        self.place()[0].absent.add(member.id)

    async def let_back(self, member):
        self.place()[0].absent.remove(member.id)

    def new_thread(self, channel=None):
        root = self.slack.ann.write("A thread", channel)
        self.slack.bob.write("A reply", thread=root)
        return f"{self.slack.team_id}/{root.channel}/{root.ts}"

    async def stop_platform(self):
        await self.slack.__aexit__()

    def connect(self):
        return SlackConnection(self.slack.bot_token, app_token=self.slack.app_token, api_url=self.slack.api_url)

    async def start_bot(self):
        self.connection = self.connect()
        self.wire(self.connection.transport, self.connection.panel_limits)
        await self.connection.open(self.intake)
        self.listening = asyncio.create_task(self.connection.listen())
        await self.slack.until(lambda: self.connection.is_listening)

    async def stop_bot(self):
        self.listening.cancel()
        await asyncio.wait([self.listening])
        await self.intake.drain()
        await self.connection.close()
        await self.slack.until(lambda: not self.slack.connections)

    def violations(self):
        return self.slack.violations

    async def direct_conversation(self, member):
        return f"{self.slack.team_id}/{self.slack.people[member.id].dm_channel.id}"

    def messages(self, conversation=None):
        channel, root = self.place(conversation)
        shown = [each for each in self.slack.bot_messages(channel) if each.thread_ts == (root and root.ts)]
        return [seen_in(each, "message", private=False, id=each.ts, pinned=each.pinned, silent=True) for each in shown]

    def ever_public(self):
        return json.dumps([shown.args for shown in self.slack.public_history], ensure_ascii=False)

    def pings(self):
        return [ping for shown in self.slack.public_history for ping in shown.pings]

    async def delete(self, message):
        await self.slack.bob.delete(self.slack.find(message.native.channel, message.id))

    async def say(self, member, text, conversation=None):
        person, (channel, root) = self.slack.people[member.id], self.place(conversation)
        return await self.answer_to(person, person.dm(text) if channel.user else person.mention(text, channel, root))

    async def command(self, member, text, conversation=None):
        person, (channel, root) = self.slack.people[member.id], self.place(conversation)
        # A mention that is no command would go to the agent, so a mistyped one can only be a slash command.
        if root is None or self.dispatcher.command_in(f"tasks {text}") is None:
            return await self.answer_to(person, person.command(f"/tasks {text}", channel))
        answer = await self.answer_to(person, person.mention(f"tasks {text}", thread=root))
        is_link = answer.kind == "toast" and list(answer.buttons) in (["Open"], ["Otevřít"])
        return await self.press(member, answer, *answer.buttons) if is_link else answer

    async def press(self, member, seen, label=None, *, data=None):
        person, forged = self.slack.people[member.id], {} if data is None else {"action_id": data, "value": data}
        label = label or next(iter(seen.buttons))
        if isinstance(seen.native, Message):
            return await self.answer_to(person, person.click(seen.native, label, **forged))
        return await self.answer_to(person, person.click(None, label, **forged), seen.native)

    async def submit(self, member, form, text):
        person = self.slack.people[member.id]
        return await self.answer_to(person, person.submit({modals.FIELD: text}, force=True), form.native)

    def place(self, conversation=None):
        _, channel, *thread = (conversation or self.conversation).split("/")
        return self.slack.channels[channel], self.slack.find(channel, *thread) if thread else None

    async def handled(self):
        await self.intake.drain(60)
        await self.settle()

    async def answer_to(self, person, act, modal=None):
        """What the person gets for an act, which starts with a copy of `modal` open, or with none."""
        person.views = [modal.snapshot()] if modal else []
        if modal:
            vars(person.modal).update(id=f"V{secrets.token_hex(5)}", audience=person.id, entered={}, errors={})
        before = len(self.slack.history)
        await act
        await self.handled()
        if new := [
            e for e in self.slack.history[before:] if isinstance(e, Message) and e.ephemeral and e.audience == person.id
        ]:
            [whisper] = new
            return seen_in(whisper, "toast")
        is_redrawn = person.modal and (not modal or person.modal.errors or person.modal.hash != modal.hash)
        return seen_in_modal(person.modal) if is_redrawn else Seen("nothing")
