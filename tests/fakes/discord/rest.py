"""The REST routes. Each handler takes the body and the path's parts, and returns JSON, or None for a 204."""

import re
import time

from .model import (
    AUTOCOMPLETE,
    EPHEMERAL,
    LOADING,
    PIN_NOTICE,
    REPLY,
    SILENT,
    V2,
    ApiError,
    Message,
    refuse_invalid,
    snowflake,
)

ROUTES = {
    "me": "GET /users/@me",
    "application": "GET /oauth2/applications/@me",
    "gateway": "GET /gateway/bot",
    "list_commands": "GET /applications/{app}/commands",
    "upsert_command": "POST /applications/{app}/commands",
    "overwrite_commands": "PUT /applications/{app}/commands",
    "open_dm": "POST /users/@me/channels",
    "get_channel": "GET /channels/{channel}",
    "get_guild": "GET /guilds/{guild}",
    "get_member": "GET /guilds/{guild}/members/{user}",
    "typing": "POST /channels/{channel}/typing",
    "list_pins": "GET /channels/{channel}/messages/pins",
    "pin": "PUT /channels/{channel}/messages/pins/{message}",
    "unpin": "DELETE /channels/{channel}/messages/pins/{message}",
    "send": "POST /channels/{channel}/messages",
    "list_messages": "GET /channels/{channel}/messages",
    "get_message": "GET /channels/{channel}/messages/{message}",
    "edit": "PATCH /channels/{channel}/messages/{message}",
    "delete": "DELETE /channels/{channel}/messages/{message}",
    "callback": "POST /interactions/{interaction}/{token}/callback",
    "follow_up": "POST /webhooks/{app}/{token}",
    "get_answer": "GET /webhooks/{app}/{token}/messages/{message}",
    "edit_answer": "PATCH /webhooks/{app}/{token}/messages/{message}",
    "delete_answer": "DELETE /webhooks/{app}/{token}/messages/{message}",
}
# These need no bot token, and are outside the bot's rate limits.
INTERACTION_ROUTES = {name for name, route in ROUTES.items() if "{token}" in route}
MAX_PINS = 250
MAX_FILE_BYTES = 10 * 2**20
ANSWER_MENTIONS = ("users",)


def check_route_name(name):
    assert name == "*" or name in ROUTES, f"no route is called {name!r}; choose from {', '.join(ROUTES)}"


def _attached(channel, body, files):
    named = {f"files[{each['id']}]" for each in body.get("attachments") or ()}
    refuse_invalid([f"attachments: there is no {field}" for field in named - set(files)])
    refuse_invalid([f"{field} is not files[n]" for field in files if not re.fullmatch(r"files\[\d+]", field)])
    if files and not channel.can_attach:
        raise ApiError(403, 50013, "Missing Permissions")
    if any(len(content) > MAX_FILE_BYTES for _, content in files.values()):
        raise ApiError(413, 40005, "Request entity too large")
    return dict(files.values())


class Rest:
    def __init__(self, fake):
        self._fake = fake
        self.nonces = {}

    def me(self, body):
        return self._fake.bot.json()

    def application(self, body):
        fake = self._fake
        return {
            "id": str(fake.bot.id),
            "name": fake.bot.name,
            "description": "",
            "icon": None,
            "bot_public": True,
            "bot_require_code_grant": False,
            "owner": fake.owner.json(),
            "verify_key": "0" * 64,
            "flags": 1 << 19 if fake.gateway.message_content else 0,
            "approximate_guild_count": len(fake.guilds),
            "interactions_endpoint_url": fake.interactions_url,
        }

    def gateway(self, body):
        gateway = self._fake.gateway
        left = {"remaining": gateway.logins_left, "reset_after": int(gateway.logins_reset_after * 1000)}
        limit = left | {"total": 1000, "max_concurrency": 1}
        return {"url": self._fake.gateway_url, "shards": gateway.shards, "session_start_limit": limit}

    def list_commands(self, body, app):
        if app != str(self._fake.bot.id):
            raise ApiError(404, 10002, "Unknown Application", [f"{app} is not the application's id"])
        return list(self._fake.commands.values())

    def upsert_command(self, body, app):
        self.list_commands(None, app)
        commands, name = self._fake.commands, body["name"]
        command_id = commands[name]["id"] if name in commands else str(snowflake())
        assigned = {"id": command_id, "application_id": app, "version": str(snowflake())}
        commands[name] = {"type": 1, "description": ""} | body | assigned
        return commands[name]

    def overwrite_commands(self, body, app):
        self._fake.commands = {command["name"]: self.upsert_command(command, app) for command in body}
        return self.list_commands(None, app)

    def open_dm(self, body):
        for user in self._fake.users:
            if str(user.id) == str(body["recipient_id"]):
                return user.dm_channel.json()
        raise ApiError(400, 50033, "Invalid Recipient(s)")

    def get_channel(self, body, channel):
        return self._channel(channel).json()

    def get_guild(self, body, guild):
        data = self._guild(guild).json(self._fake.bot, [])
        return {key: data[key] for key in ("id", "name", "roles")} | {"owner_id": str(self._fake.owner.id)}

    def get_member(self, body, guild, user):
        guild, users = self._guild(guild), [each for each in self._fake.users if str(each.id) == user]
        if not users:
            raise ApiError(404, 10007, "Unknown Member")
        return guild.member_json(users[0])

    def typing(self, body, channel):
        self._channel(channel)

    def list_pins(self, body, channel):
        pinned = reversed(self._channel(channel).pinned)
        return {"items": [{"pinned_at": pin.created, "message": self._json(pin)} for pin in pinned], "has_more": False}

    def pin(self, body, channel, message):
        message = self._changeable(channel, message)
        if message.pinned:
            return
        if len(message.channel.pinned) >= MAX_PINS:
            raise ApiError(400, 30003, f"Maximum number of pins reached ({MAX_PINS})")
        self._fake.set_pinned(message, True)
        self._fake.publish(Message(message.channel, self._fake.bot, PIN_NOTICE, reference=message))

    def unpin(self, body, channel, message):
        self._fake.set_pinned(self._changeable(channel, message), False)

    def send(self, body, channel, files=None):
        channel, nonce = self._channel(channel), body.get("nonce")
        refuse_invalid(["nonce: longer than 25 characters"] if len(str(nonce)) > 25 else [])
        if body.get("enforce_nonce") and (first := self.nonces.get(str(nonce))):
            return self._json(self._find([first], str(first.id)))
        if channel.locked:
            raise ApiError(403, 160005, "Thread is locked")
        message = Message(channel, self._fake.bot, flags=(body.get("flags") or 0) & (SILENT | V2), nonce=nonce)
        if reference := body.get("message_reference"):
            targets = [target for target in channel.messages if str(target.id) == str(reference["message_id"])]
            if targets:
                message.type, message.reference = REPLY, targets[0]
            elif reference.get("fail_if_not_exists", True):
                raise ApiError(400, 50035, "Invalid Form Body: message_reference: Unknown message")
        message.files = _attached(channel, body, files or {})
        message.write(body)
        if nonce is not None:
            self.nonces[str(nonce)] = message
        return self._json(self._fake.publish(message))

    def list_messages(self, body, channel, limit="50", before=None):
        """The latest, newest first. Without the right there are none, and no error."""
        refuse_invalid([] if 1 <= int(limit) <= 100 else ["limit: not in 1..100"])
        channel = self._channel(channel)
        found = [each for each in channel.messages[::-1] if before is None or each.id < int(before)]
        page = [self._json(each) for each in found[: int(limit)] if channel.can_read_history]
        return [
            {key: value for key, value in each.items() if key != "guild_id"} for each in page
        ]  # only events have it

    def get_message(self, body, channel, message):
        if not self._channel(channel).can_read_history:
            raise ApiError(403, 50001, "Missing Access")
        return self._json(self._find(self._channel(channel).messages, message))

    def edit(self, body, channel, message):
        message = self._changeable(channel, message)
        if not message.author.is_app:
            raise ApiError(403, 50005, "Cannot edit a message authored by another user", ["not the bot's message"])
        message.write(body)
        self._fake.announce("MESSAGE_UPDATE", message)
        return self._json(message)

    def delete(self, body, channel, message):
        self._fake.remove(self._find(self._channel(channel).messages, message))

    def callback(self, body, interaction, token):
        found, deadline = self._fake.interactions.get(token), self._fake.interaction_deadline
        if found and found.callback:
            raise ApiError(400, 40060, "Interaction has already been acknowledged.", ["answered twice"])
        if not found or str(found.id) != interaction or time.monotonic() - found.started > deadline:
            raise ApiError(404, 10062, "Unknown interaction")
        kind, data = body["type"], body.get("data") or {}
        allowed = (8,) if found.kind == AUTOCOMPLETE else (4, 5, 6, 7, 9) if found.source else (4, 5, 9)
        refuse_invalid([] if kind in allowed else [f"type: {kind} does not answer this kind of interaction"])
        if kind == 4:
            self._answer(found, data)
        elif kind == 5:
            flags = LOADING | (data.get("flags") or 0) & EPHEMERAL
            found.messages.append(self._fake.publish(Message(found.channel, self._fake.bot, flags=flags)))
        elif kind == 7:
            self._rewrite(self._find([found.source], str(found.source.id)), data)
        elif kind == 8:
            found.choices = {choice["name"]: choice["value"] for choice in data["choices"]}
        elif kind == 9:
            found.modal = data
        found.callback, found.answered_after = kind, time.monotonic() - found.started
        result = {"interaction": {"id": interaction, "type": found.kind}, "resource": {"type": kind}}
        if kind in (4, 5, 7):
            result["interaction"] |= {
                "response_message_id": str(found.original.id),
                "response_message_loading": kind == 5,
                "response_message_ephemeral": found.original.ephemeral,
            }
        if kind in (4, 7):
            result["resource"]["message"] = self._json(found.original)
        return result

    def follow_up(self, body, app, token):
        interaction = self._answered(app, token)
        if interaction.thinking:
            # It takes the place of "thinking", so it is public or private as the deferral was, whatever it asks for.
            return self._json(self._rewrite(interaction.original, body))
        return self._json(self._answer(interaction, body))

    def get_answer(self, body, app, token, message):
        return self._json(self._find_answer(app, token, message))

    def edit_answer(self, body, app, token, message):
        return self._json(self._rewrite(self._find_answer(app, token, message), body))

    def delete_answer(self, body, app, token, message):
        self._fake.remove(self._find_answer(app, token, message))

    def _json(self, message):
        return message.json(self._fake.users, content_intent=self._fake.gateway.message_content)

    def _guild(self, guild):
        for each in self._fake.guilds:
            if str(each.id) == guild:
                return each
        raise ApiError(404, 10004, "Unknown Guild")

    def _channel(self, channel_id):
        if not channel_id.isdecimal():
            refuse_invalid([f"channel_id: {channel_id!r} is not a snowflake"])
        if int(channel_id) not in self._fake.channels:
            raise ApiError(404, 10003, "Unknown Channel")
        return self._fake.channels[int(channel_id)]

    def _find(self, messages, message_id):
        for message in messages:
            if str(message.id) == message_id and not message.deleted:
                return message
        raise ApiError(404, 10008, "Unknown Message")

    def _changeable(self, channel_id, message_id):
        message = self._find(self._channel(channel_id).messages, message_id)
        if message.channel.archived:
            raise ApiError(400, 50083, "Thread is archived")
        return message

    def _answered(self, app, token):
        interaction = self._fake.interactions.get(token)
        if app != str(self._fake.bot.id) or not interaction or not interaction.callback:
            raise ApiError(404, 10015, "Unknown Webhook")
        return interaction

    def _find_answer(self, app, token, message_id):
        interaction = self._answered(app, token)
        if message_id == "@original" and interaction.original:
            message_id = str(interaction.original.id)
        return self._find(filter(None, [interaction.source, *interaction.messages]), message_id)

    def _answer(self, interaction, body):
        message = Message(interaction.channel, self._fake.bot, flags=(body.get("flags") or 0) & (EPHEMERAL | SILENT))
        message.write(body, ANSWER_MENTIONS)
        interaction.messages.append(message)
        return self._fake.publish(message)

    def _rewrite(self, message, body):
        message.write(body, ANSWER_MENTIONS)
        self._fake.announce("MESSAGE_UPDATE", message)
        return message
