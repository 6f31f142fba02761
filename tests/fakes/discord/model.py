"""Guilds, channels, messages and interactions: what a test reads, and the JSON that Discord sends for each."""

import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from typing import Any, NamedTuple

from .checks import BUTTON, TEXT, limit_problems, walk

EPHEMERAL, LOADING, SILENT, V2 = 1 << 6, 1 << 7, 1 << 12, 1 << 15
GUILD_TEXT, DM, CATEGORY, THREAD = 0, 1, 4, 11
DEFAULT, PIN_NOTICE, REPLY, THREAD_STARTER = 0, 6, 19, 21
NO_EMBEDS, VOICE = 1 << 2, 1 << 13
_WITHHELD = {"content": "", "embeds": [], "components": [], "attachments": []}
COMMAND, CLICK, AUTOCOMPLETE = 2, 3, 4
# View, send, read history, send in threads and pin.
PERMISSIONS = str(1 << 10 | 1 << 11 | 1 << 16 | 1 << 38 | 1 << 51)
LONG_AGO = "2024-01-01T00:00:00+00:00"
_EPOCH = 1_420_070_400_000
_ticks = count(int(time.time() * 1000) - _EPOCH)
_increments = count()


def snowflake():
    return next(_ticks) << 22


def snowflake_at(seconds):
    return (int(seconds * 1000) - _EPOCH) << 22 | next(_increments)


def now():
    return datetime.now(UTC).isoformat()


class ApiError(Exception):
    """An error answer. `problems` makes it a violation: the bot's mistake rather than the state of the world."""

    def __init__(self, status, code, message, problems=()):
        self.status, self.problems = status, problems
        self.body = {"code": code, "message": message}
        if code == 50035:
            self.body["errors"] = {"_errors": [{"code": "INVALID", "message": problem} for problem in problems]}


def refuse_invalid(problems):
    if problems:
        raise ApiError(400, 50035, "Invalid Form Body", problems)


@dataclass(eq=False)
class Role:
    name: str
    id: int = field(default_factory=snowflake)
    tags: dict = field(default_factory=dict)

    def json(self):
        tags = {"tags": self.tags} if self.tags else {}
        return {"id": str(self.id), "name": self.name, "permissions": PERMISSIONS, "managed": bool(tags), **tags}


@dataclass(eq=False)
class Guild:
    id: int
    name: str
    bot_role: Role  # The role that Discord makes for a bot, which people often mention in its place.
    roles: list

    def member_json(self, user):
        roles = [str(role.id) for role in user.roles if role in self.roles]
        return {"user": user.json(), "roles": roles, "joined_at": LONG_AGO, "flags": 0, "deaf": False, "mute": False}

    def json(self, bot, channels):
        own = [channel for channel in channels if channel.guild is self]
        return {
            "id": str(self.id),
            "name": self.name,
            "unavailable": False,
            "roles": [role.json() for role in [Role("@everyone", self.id), *self.roles]],
            "members": [self.member_json(bot)],
            "member_count": 1,
            "channels": [channel.json() for channel in own if channel.type != THREAD],
            "threads": [channel.json() for channel in own if channel.type == THREAD and not channel.archived],
        }


@dataclass(eq=False)
class Channel:
    name: str
    type: int
    guild: Guild | None = field(default=None, repr=False)
    parent: "Channel | None" = field(default=None, repr=False)
    owner: Any = field(default=None, repr=False)  # A thread's starter, or the person in a DM.
    id: int = field(default_factory=snowflake)
    archived: bool = False
    locked: bool = False
    can_attach: bool = True  # Whether the bot has Attach Files.
    can_read_history: bool = True  # Whether it has Read Message History.
    denied: int = 0  # The permissions that its overwrite takes from everyone. The gateway only tells of it.
    log: list = field(default_factory=list, repr=False)  # Every message ever, deleted and ephemeral ones included.

    @property
    def messages(self):
        """What everyone sees now, oldest first, pin notices included."""
        return [message for message in self.log if not message.deleted and not message.ephemeral]

    @property
    def bot_messages(self):
        """What the bot under test wrote and everyone still sees."""
        return [message for message in self.messages if message.author.is_app and message.type != PIN_NOTICE]

    @property
    def pinned(self):
        return [message for message in self.messages if message.pinned]

    def place(self):
        return {"channel_id": str(self.id)} | ({"guild_id": str(self.guild.id)} if self.guild else {})

    def json(self):
        data = {"id": str(self.id), "type": self.type, "flags": 0}
        if self.type != CATEGORY:
            sent = [message.id for message in self.log if not message.ephemeral]
            data["last_message_id"] = str(sent[-1]) if sent else None
        if self.type == DM:
            return data | {"recipients": [self.owner.json()]}
        data |= {"guild_id": str(self.guild.id), "name": self.name}
        if self.type != THREAD:
            everyone = {"id": str(self.guild.id), "type": 0, "allow": "0", "deny": str(self.denied)}
            overwrites = [everyone] if self.denied else []
            return data | {
                "position": 0,
                "permission_overwrites": overwrites,
                "parent_id": self.parent and str(self.parent.id),
            }
        state = {"archived": self.archived, "locked": self.locked}
        return data | {
            "parent_id": str(self.parent.id),
            "owner_id": str(self.owner.id),
            "message_count": len(self.messages),
            "member_count": 1,
            "thread_metadata": state | {"auto_archive_duration": 1440, "archive_timestamp": LONG_AGO},
        }


class Button(NamedTuple):
    label: str
    custom_id: str | None
    disabled: bool


@dataclass(eq=False, repr=False)
class Message:
    channel: Channel
    author: Any
    type: int = DEFAULT
    flags: int = 0
    reference: "Message | None" = None
    nonce: Any = None
    id: int = field(default_factory=snowflake)
    created: str = field(default_factory=now)
    edited: str | None = None
    content: str = ""
    embeds: list = field(default_factory=list)
    components: list = field(default_factory=list)
    files: dict = field(default_factory=dict)  # The bytes of each that the bot uploaded, by name.
    fields: dict = field(default_factory=dict)  # More of its JSON, such as attachments or a poll.
    resolved: bool = True  # Discord does not promise to look up the message that a reply answers.
    pinned: bool = False
    deleted: bool = False
    mentions: set = field(default_factory=set)  # User ids, role ids and "everyone", as of the last write.
    pings: set = field(default_factory=set)  # The same, gathered over the post and every edit.
    versions: list = field(default_factory=list)  # `text` after the post and after each edit.

    def __repr__(self):
        return f"<Message {self.id} by {self.author.name}: {self.text!r}>"

    @property
    def text(self):
        """All that is written, with its markup: content, embeds and text displays, a line each."""
        parts = [self.content]
        for embed in self.embeds:
            parts += [embed.get("title"), embed.get("description")]
            parts += [item[key] for item in embed.get("fields") or [] for key in ("name", "value")]
            parts.append((embed.get("footer") or {}).get("text"))
        return "\n".join(filter(None, parts + self._displays()))

    @property
    def buttons(self):
        found = (part for part in walk(self.components) if part["type"] == BUTTON)
        return [Button(part.get("label") or "", part.get("custom_id"), bool(part.get("disabled"))) for part in found]

    @property
    def labels(self):
        return [button.label for button in self.buttons]

    @property
    def silent(self):
        return bool(self.flags & SILENT)

    @property
    def ephemeral(self):
        return bool(self.flags & EPHEMERAL)

    def write(self, body, parsed_by_default=("users", "roles", "everyone")):
        """Apply the body of a post or an edit, or refuse it and change nothing."""
        content = body.get("content", self.content) or ""
        embeds = body.get("embeds", self.embeds) or []
        components = body.get("components", self.components) or []
        flags = (self.flags | (body.get("flags") or 0) & V2) & ~LOADING
        allowed = body.get("allowed_mentions")
        if allowed is None:
            allowed = {"parse": parsed_by_default, "replied_user": True}
        both = [kind for kind in allowed.get("parse") or () if allowed.get(kind)]
        refuse_invalid([f"allowed_mentions both parses and lists {kind}" for kind in both])
        refuse_invalid(limit_problems(content, embeds, components, flags & V2))
        if not (content.strip() or embeds or components or self.files or self.fields):
            raise ApiError(400, 50006, "Cannot send an empty message", ["the message is empty"])
        self.content, self.embeds, self.components, self.flags = content.strip(), embeds, components, flags
        for number, part in enumerate(walk(components), 1):
            part.setdefault("id", number)
        self.edited = now() if self.versions else None
        self.mentions = self._mentions(allowed)
        self.pings |= self.mentions
        self.versions.append(self.text)

    def _displays(self):
        return [part["content"] for part in walk(self.components) if part["type"] == TEXT]

    def _mentions(self, allowed):
        """Err towards a ping: neither a backslash nor a code span is trusted to stop one."""
        text = "\n".join([self.content, *self._displays()])
        parse = allowed.get("parse") or ()
        found = {"everyone"} if "everyone" in parse and re.search("@(everyone|here)", text) else set()
        for kind, pattern in ("users", r"<@!?(\d+)>"), ("roles", r"<@&(\d+)>"):
            listed = {str(item) for item in allowed.get(kind) or ()}
            found |= {int(item) for item in re.findall(pattern, text) if kind in parse or item in listed}
        if self.type == REPLY and allowed.get("replied_user"):
            found.add(self.reference.author.id)
        return found

    def json(self, users, nested=False, content_intent=True):
        guild = self.channel.guild
        data = self.channel.place() | {
            "id": str(self.id),
            "type": self.type,
            "author": self.author.json(),
            "content": self.content,
            "embeds": self.embeds,
            "components": self.components,
            "attachments": [],
            "flags": self.flags,
            "pinned": self.pinned,
            "tts": False,
            "timestamp": self.created,
            "edited_timestamp": self.edited,
            "mention_everyone": "everyone" in self.mentions,
            "mentions": [user.json() for user in users if user.id in self.mentions],
            "mention_roles": [str(role.id) for role in (guild.roles if guild else ()) if role.id in self.mentions],
        }
        if self.nonce is not None:
            data["nonce"] = self.nonce
        data |= self.fields
        if target := self.reference:
            data["message_reference"] = target.channel.place() | {"type": 0, "message_id": str(target.id)}
        if self.type in (REPLY, THREAD_STARTER) and self.resolved and not nested:
            data["referenced_message"] = None if target.deleted else target.json(users, True, content_intent)
        is_for_app = self.author.is_app or any(user.is_app and user.id in self.mentions for user in users)
        if guild and not (content_intent or is_for_app):
            data = {key: value for key, value in data.items() if key != "poll"} | _WITHHELD
            if snapshots := data.get("message_snapshots"):
                data["message_snapshots"] = [{"message": each["message"] | _WITHHELD} for each in snapshots]
        return data


@dataclass(eq=False)
class Interaction:
    """A click or a command, and the bot's answer so far."""

    kind: int
    channel: Channel = field(repr=False)
    source: Message | None = field(repr=False)  # The message that was clicked.
    id: int = field(default_factory=snowflake)
    started: float = field(default_factory=time.monotonic, repr=False)
    callback: int | None = None  # 4 message, 5 thinking, 6 acknowledged, 7 source updated, 8 choices, 9 modal.
    answered_after: float | None = None
    modal: dict | None = None
    choices: dict | None = None
    messages: list = field(default_factory=list)  # New messages: the first answer, then follow-ups.

    @property
    def token(self):
        return f"interaction-{self.id}"

    @property
    def original(self):
        return self.messages[0] if self.callback in (4, 5) else self.source

    @property
    def thinking(self):
        return self.callback == 5 and bool(self.original.flags & LOADING) and not self.original.deleted

    @property
    def text(self):
        return "\n".join(message.text for message in self.messages)

    @property
    def ephemeral(self):
        return bool(self.messages) and all(message.ephemeral for message in self.messages)
