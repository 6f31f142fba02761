"""Discord, played by simcord.

simcord lets people do only what a real client could at that moment. Stale clicks, forged button data and other
people's forms go in through the plumbing beneath its actors.
"""

import asyncio
import json
import re
from contextlib import AsyncExitStack

import discord
import simcord
from simcord.actors import _dispatch_actor_interaction
from simcord.backend.serializers import message_payload

from taskcard.i18n import words_for
from taskcard_discord import incoming
from taskcard_discord.client import INTENTS
from taskcard_discord.handlers import Handlers
from taskcard_discord.render import PANEL_LIMITS
from taskcard_discord.transport import DiscordTransport
from tests.contract.stage import Member, Seen, Stage
from tests.fakes.discord.checks import BUTTON, TEXT, limit_problems, spec_problems, walk
from tests.fakes.discord.model import EPHEMERAL, PIN_NOTICE, SILENT, V2
from tests.fakes.discord.reading import as_drawn

CLICK, SUBMIT, LABEL, TEXT_INPUT = 3, 5, 18, 4


async def _simulate(started, over):
    """A task of its own, since simcord sets context variables.

    A fixture's two halves run in different contexts, so they could not be reset there. One that stayed would send a
    later test's answers to interactions to this emulator.
    """
    async with simcord.run(discord.Client(intents=INTENTS), settle_timeout=60) as env:
        started.set_result(env)
        await over.wait()


class DiscordStage(Stage):
    platform = "discord"

    async def start_platform(self):
        started, self._over = asyncio.get_running_loop().create_future(), asyncio.Event()
        self._simulation = asyncio.create_task(_simulate(started, self._over))
        await asyncio.wait([started, self._simulation], return_when=asyncio.FIRST_COMPLETED)
        self.env = (started if started.done() else self._simulation).result()
        self.backend, self.guild = self.env.backend, self.env.create_guild()
        self.channel = self.guild.create_text_channel("general")
        self.backend.create_thread(self.channel.id, "side talk", self.guild.owner.id)
        [self.thread] = self.channel.threads
        self.conversation, self.other_conversation = str(self.channel.id), str(self.thread.id)
        self._places = {self.conversation: self.channel, self.other_conversation: self.thread}
        self.actors = {}
        self.ann, self.bob = self.add_member("Ann"), self.add_member("Bob")
        self._public, self._pings, self._unanswered = [], [], []
        self.backend.subscribers.append(self._overhear)
        self._has_run = False

    def add_member(self, name, **options):
        actor = self.guild.add_member(self.env.create_user(name.lower(), global_name=name), **options)
        self.actors[str(actor.id)] = actor
        return Member(str(actor.id), name)

    async def new_member(self, name):
        return self.add_member(name)

    async def make_moderator(self, member):
        role = self.guild.create_role("Moderators", permissions=discord.Permissions(manage_messages=True))
        self.backend.add_member_role(self.guild.id, int(member.id), role.id)
        await self.env.settle()

    async def remove(self, member):
        self.guild.remove_member(self.actors[member.id])
        await self.env.settle()

    async def let_back(self, member):
        self.actors[member.id] = self.guild.add_member(self.actors[member.id].user)
        await self.env.settle()

    async def stop_platform(self):
        self._over.set()
        await self._simulation

    async def start_bot(self):
        if self._has_run:
            await asyncio.create_task(self.env.restart_bot(discord.Client(intents=INTENTS)))  # see _simulate
        self._has_run = True
        transport = DiscordTransport(self.env.bot)
        self.wire(transport, PANEL_LIMITS)
        # simcord has no route for upserting one command.
        self.backend.register_commands(None, [incoming.command_definition(self.intake)])
        self._bot = AsyncExitStack()
        handlers = Handlers(self.env.bot, self.intake, transport)
        await self._bot.enter_async_context(handlers.installed())

    async def stop_bot(self):
        await self._bot.aclose()

    def violations(self):
        found = list(self._unanswered)
        for request in self.env.http_requests:
            found += spec_problems(request.method, request.path, request.json)
            body = request.json or {}
            body = body.get("data") or {} if request.path.endswith("/callback") else body
            if "title" not in body:
                is_v2 = (body.get("flags") or 0) & V2
                found += limit_problems(body.get("content"), [], body.get("components") or [], is_v2)
        return found

    async def direct_conversation(self, member):
        channel = self.actors[member.id].user.dm_channel
        self._places[str(channel.id)] = channel
        return str(channel.id)

    def messages(self, conversation=None):
        stored = self.backend.messages.get(int(conversation or self.conversation), {}).values()
        own = [message for message in stored if message.author_id == self.backend.bot_user.id]
        return [self._seen(message) for message in own if not message.is_ephemeral and message.type != PIN_NOTICE]

    def ever_public(self):
        sent = [request.json for request in self.env.http_requests if request.path.startswith("/channels/")]
        # Escapes must not hide a text from whoever looks for it.
        return json.dumps([sent, self._public], ensure_ascii=False).replace("\\", "")

    def pings(self):
        return list(self._pings)

    async def delete(self, message):
        self.backend.delete_message(int(message.native["channel_id"]), int(message.id))

    async def say(self, member, text, conversation=None):
        place, actor = self._places[conversation or self.conversation], self.actors[member.id]
        before = {seen.id for seen in self.messages(conversation)}
        if place.guild:
            said = await actor.send(place, f"<@{self.backend.bot_user.id}> {text}")
        else:
            said = await actor.send_dm(text)
        await self.settle()
        new = [seen for seen in self.messages(conversation) if seen.id not in before]
        replies = [seen for seen in new if seen.native.get("message_reference", {}).get("message_id") == str(said.id)]
        return replies[0] if replies else Seen("nothing")

    async def command(self, member, text, conversation=None):
        place, options = self._places[conversation or self.conversation], {"text": text} if text else {}
        actor = self.actors[member.id]
        invoking = actor.slash(place, "tasks", **options) if place.guild else actor.user.slash("tasks", **options)
        return await self._answer(member, await invoking, place, None)

    async def press(self, member, seen, label=None, *, data=None):
        click = {"custom_id": data or seen.buttons[label], "component_type": BUTTON}
        return await self._interact(member, CLICK, click, self._places[seen.native["channel_id"]], seen.native)

    async def submit(self, member, form, text):
        modal, place, source = form.native
        [label] = modal["components"]
        field = label["component"]
        assert text or not field["required"], "Discord would not send this form empty"
        filled = {"type": TEXT_INPUT, "id": 2, "custom_id": field["custom_id"], "value": text}
        submission = {"custom_id": modal["custom_id"], "components": [{"type": LABEL, "id": 1, "component": filled}]}
        return await self._interact(member, SUBMIT, submission, place, source)

    async def _interact(self, member, kind, data, place, source):
        actor = self.actors[member.id] if place.guild else self.actors[member.id].user
        origin = {"extra": {"message": source}, "source_message_id": int(source["id"])} if source else {}
        result = await _dispatch_actor_interaction(actor, kind, place, data, **origin)
        return await self._answer(member, result, place, source)

    async def _answer(self, member, result, place, source):
        if not result.acknowledged or (result._interaction.loading and result.response):
            self._unanswered.append(f"no answer: {result!r}")
        if modal := result.modal:
            [label] = modal["components"]
            parts = modal["title"], label["label"], label.get("description"), label["component"].get("value")
            return Seen("form", "\n".join(filter(None, parts)), native=(modal, place, source))
        shown = result.followups[-1] if result.followups else result.response
        if shown is None or (source and str(shown.id) == source["id"] and not shown.ephemeral):
            return Seen("nothing")
        seen = self._seen(shown._message)
        # On a loaded machine a form may come too late to open at once.
        if seen.text == words_for(self.words.language, "taskcard_discord").say("The form is ready."):
            return await self.press(member, seen, next(iter(seen.buttons)))
        return seen

    def _seen(self, message):
        parts = list(walk(message.components))
        texts = [message.content, *(part["content"] for part in parts if part["type"] == TEXT)]
        return Seen(
            "message" if not message.is_ephemeral else "screen" if message.flags & V2 else "toast",
            "\n".join(as_drawn(text) for text in texts if text),
            {part["label"]: part["custom_id"] for part in parts if part["type"] == BUTTON},
            private=message.is_ephemeral,
            id=str(message.id),
            pinned=message.pinned,
            silent=bool(message.flags & SILENT),
            native=json.loads(json.dumps(message_payload(self.backend, message))),
        )

    def _overhear(self, event, payload):
        if event not in ("MESSAGE_CREATE", "MESSAGE_UPDATE") or payload["author"]["id"] != str(
            self.backend.bot_user.id
        ):
            return
        if payload.get("flags", 0) & EPHEMERAL:
            return
        self._public.append(payload)
        message = self.backend.get_message(int(payload["channel_id"]), int(payload["id"]))
        self._pings += map(str, [*message.ping_user_ids, *message.ping_role_ids])
        self._pings += re.findall("@everyone|@here", message.content) if message.mention_everyone else []
