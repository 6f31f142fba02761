"""What people, and other bots, do on the fake."""

import re
from functools import cached_property

from .model import (
    AUTOCOMPLETE,
    CLICK,
    COMMAND,
    DEFAULT,
    DM,
    PERMISSIONS,
    REPLY,
    THREAD_STARTER,
    Button,
    Channel,
    Interaction,
    Message,
    snowflake,
)


class User:
    def __init__(self, fake, name, roles=(), bot=False):
        self._fake, self.id, self.name, self.roles, self.bot = fake, snowflake(), name, list(roles), bot

    def __repr__(self):
        return f"<User {self.name}>"

    @property
    def is_app(self):
        """Whether this is the bot under test."""
        return self is self._fake.bot

    @cached_property
    def dm_channel(self):
        channel = Channel(self.name, DM, owner=self)
        self._fake.channels[channel.id] = channel
        return channel

    def json(self):
        names = {"username": self.name, "global_name": None, "discriminator": "0"}
        return names | {"id": str(self.id), "avatar": None, "bot": self.bot}

    async def say(self, channel, text, **fields):
        """`fields` are more of the message's JSON, such as `attachments=[fake.files.upload(...)]`."""
        return self._post(channel, text, **fields)

    async def mention(self, channel, text, **fields):
        return self._post(channel, f"<@{self._fake.bot.id}> {text}", **fields)

    async def dm(self, text, **fields):
        return self._post(self.dm_channel, text, **fields)

    async def reply(self, message, text, *, ping=True, resolved=True):
        """Reply to a message. Without the ping, a bot that lacks the content intent gets no text."""
        return self._post(message.channel, text, message, ping, resolved)

    async def forward(self, message, channel):
        """A forward has no text of its own, and its copy of the message names no author."""
        original = message.json(self._fake.users)
        kept = "type content mentions mention_roles attachments embeds timestamp edited_timestamp flags components"
        reference = message.channel.place() | {"type": 1, "message_id": str(message.id)}
        snapshot = {"message": {key: original[key] for key in kept.split()}}
        return self._post(channel, "", message_reference=reference, message_snapshots=[snapshot])

    async def start_thread(self, message, name):
        """The message stays in its channel, and the thread begins with an empty one that refers to it."""
        thread = self._fake.add_thread(name, message.channel)
        self._fake.publish(Message(thread, self, THREAD_STARTER, reference=message))
        return thread

    async def edit(self, message, text):
        message.write({"content": text})
        self._fake.announce("MESSAGE_UPDATE", message)

    async def delete(self, message):
        self._fake.remove(message)

    async def unpin(self, message):
        self._fake.set_pinned(message, False)

    async def archive(self, thread, *, locked=False):
        self._fake.set_archived(thread, True, locked)

    async def unarchive(self, thread):
        self._fake.set_archived(thread, False)

    async def slash(self, channel, name, /, *, wait=True, **options):
        """Run a command with text options, as soon as the bot has registered it."""
        return await self._interact(COMMAND, channel, None, await self._invocation(name, options), wait)

    async def suggestions(self, channel, name, /, **options):
        """What the bot offers while an option is being typed, as {label: value}."""
        data = await self._invocation(name, options)
        data["options"][-1]["focused"] = True
        return (await self._interact(AUTOCOMPLETE, channel, None, data, True)).choices

    async def _invocation(self, name, options):
        command = await self._fake.until(lambda: self._fake.commands.get(name), what=f"the command /{name}")
        declared = {option["name"]: option.get("required") for option in command.get("options") or ()}
        required = {option for option in declared if declared[option]}
        assert required <= options.keys() <= declared.keys(), f"/{name} takes {list(declared)}, not {list(options)}"
        values = [{"name": option, "type": 3, "value": value} for option, value in options.items()]
        data = {"id": command["id"], "name": name, "type": 1} | ({"options": values} if values else {})
        return data | self._resolved(" ".join(options.values()))

    def _resolved(self, text):
        fake, ids = self._fake, set(map(int, re.findall(r"<[@#&!]+(\d+)>", text)))
        kinds = {"users": fake.users, "roles": fake.guild.roles, "channels": fake.channels.values()}
        found = {kind: {str(each.id): each.json() for each in all_ if each.id in ids} for kind, all_ in kinds.items()}
        return {"resolved": {kind: named for kind, named in found.items() if named}} if ids else {}

    async def click(self, message, button, *, wait=True):
        """Press a button by label or custom_id. A `Button` kept from before an edit makes a stale click."""
        if not isinstance(button, Button):
            matches = [found for found in message.buttons if button in (found.label, found.custom_id)]
            assert len(matches) == 1, f"{len(matches)} buttons match {button!r} among {message.buttons}"
            button = matches[0]
        assert button.custom_id and not button.disabled, f"{button} sends nothing to the bot"
        data = {"component_type": 2, "custom_id": button.custom_id}
        return await self._interact(CLICK, message.channel, message, data, wait)

    def _post(self, channel, text, reference=None, ping=False, resolved=True, **fields):
        message = Message(
            channel, self, REPLY if reference else DEFAULT, reference=reference, resolved=resolved, fields=fields
        )
        allowed = {"parse": ["users", "roles", "everyone"], "replied_user": ping}
        message.write({"content": text, "allowed_mentions": allowed})
        return self._fake.publish(message)

    async def _interact(self, kind, channel, source, data, wait):
        """Send an interaction and return it, with `wait` once the bot has answered and stopped "thinking"."""
        fake, guild, interaction = self._fake, channel.guild, Interaction(kind, channel, source)
        fake.interactions[interaction.token] = interaction
        payload = channel.place() | {
            "id": str(interaction.id),
            "application_id": str(fake.bot.id),
            "type": kind,
            "token": interaction.token,
            "version": 1,
            "data": data,
            "channel": channel.json(),
            "context": 0 if guild else 1,
            "locale": "en-US",
            "app_permissions": PERMISSIONS,
            "attachment_size_limit": 10 << 20,
        }
        if guild:
            payload["member"] = guild.member_json(self) | {"permissions": PERMISSIONS}
        else:
            payload["user"] = self.json()
        if source:
            payload["message"] = source.json(fake.users)
        fake.deliver(interaction, "INTERACTION_CREATE", payload, guild)
        if wait:
            await fake.until(lambda: interaction.callback and not interaction.thinking, what=f"an answer to {data}")
        return interaction
