"""Delivery's calls as requests to Discord."""

import asyncio
from collections import deque
from contextlib import suppress
from io import BytesIO
from typing import Any

import discord
from cachetools import TTLCache
from discord.http import Route

from taskcard.platform import (
    Budget,
    Call,
    CardLimits,
    CardView,
    ChatGone,
    Location,
    MessageGone,
    PlatformError,
    Rejected,
    TextMessage,
    sending_a_file,
)
from taskcard_discord import render
from taskcard_discord.addresses import is_snowflake
from taskcard_discord.client import Rest
from taskcard_discord.errors import WHOLE_BOT, CannotQuote, meaning
from taskcard_discord.markdown import messages
from taskcard_discord.members import Members
from taskcard_discord.spec import SPEC

Json = dict[str, Any]

# Discord counts each kind of call in each channel apart. Should it announce less in a header, that holds.
CHANNEL_CALLS, CHANNEL_SECONDS = 5, 5.0
_MEMBERS = Budget("discord:members", 5, 5.0)  # so few, because they go ahead of the cards
_PINS_REMEMBERED = 500
_CHANNELS_KEPT, _CHANNEL_KEPT_SECONDS = 1_000, 60
_LOOK_UP_SECONDS = 2.0

_MESSAGES = "/channels/{channel_id}/messages"
_ROUTES = {
    Call.POST: ("POST", _MESSAGES),
    Call.EDIT: ("PATCH", _MESSAGES + "/{message_id}"),
    Call.DELETE: ("DELETE", _MESSAGES + "/{message_id}"),
    Call.PIN: ("PUT", _MESSAGES + "/pins/{message_id}"),
    Call.UNPIN: ("DELETE", _MESSAGES + "/pins/{message_id}"),
    Call.TYPING: ("POST", "/channels/{channel_id}/typing"),
}
# Every edit needs it too: it parses mentions afresh, whatever the first send allowed.
_NO_PINGS: Json = {"allowed_mentions": {"parse": []}}


class DiscordTransport:
    platform = SPEC.name
    room: CardLimits = render.CARD_LIMITS

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._rest = Rest(client)
        self.membership = Members(client, self._rest).membership
        self._channels: TTLCache[str, Json] = TTLCache(_CHANNELS_KEPT, _CHANNEL_KEPT_SECONDS)
        self.lately_pinned: deque[str] = deque(maxlen=_PINS_REMEMBERED)

    def budgets(self, call: Call, conversation: str) -> tuple[Budget, ...]:
        if call is Call.MEMBERS:
            return _MEMBERS, WHOLE_BOT
        kind = Call.PIN if call is Call.UNPIN else call
        return Budget(f"discord:{conversation}:{kind}", CHANNEL_CALLS, CHANNEL_SECONDS), WHOLE_BOT

    async def post(self, conversation: str, card: CardView, nonce: str) -> str:
        return await self._send(conversation, _card(card), nonce, silent=True)

    async def edit(self, conversation: str, message_id: str, card: CardView) -> None:
        await self._call(Call.EDIT, conversation, message_id, _card(card) | _NO_PINGS)

    async def pin(self, conversation: str, message_id: str) -> None:
        self.lately_pinned.append(message_id)  # first, since the pin's announcement may outrun the answer
        await self._call(Call.PIN, conversation, message_id)

    async def unpin(self, conversation: str, message_id: str) -> None:
        await self._call(Call.UNPIN, conversation, message_id)

    async def delete(self, conversation: str, message_id: str) -> None:
        await self._call(Call.DELETE, conversation, message_id)

    async def typing(self, conversation: str) -> None:
        await self._call(Call.TYPING, conversation)

    def format_answer(self, markdown: str) -> list[str]:
        return messages(markdown)

    async def send_answer(self, conversation: str, part: str, reply_to: str | None, nonce: str) -> None:
        await self._send(conversation, {"content": part}, nonce, reply_to)

    async def send_file(self, conversation: str, name: str, text: str, reply_to: str | None, nonce: str) -> None:
        message = {"attachments": [{"id": "0", "filename": name}]}
        file = discord.File(BytesIO(text.encode(errors="replace")), name)
        with sending_a_file():
            await self._send(conversation, message, nonce, reply_to, file=file)

    async def send_message(self, conversation: str, message: TextMessage, nonce: str) -> str | None:
        users = _mentioned(message)
        body = render.text_message(message, users) | {"allowed_mentions": {"parse": [], "users": users}}
        return await self._send(conversation, body, nonce, message.reply_to, silent=not users)

    async def edit_message(self, conversation: str, message_id: str, message: TextMessage) -> None:
        users = _mentioned(message)
        body = render.text_message(message, users)
        try:
            await self._call(Call.EDIT, conversation, message_id, body | _NO_PINGS)
        except Rejected:
            if body == (large := render.text_message(message, users, large=True)):
                raise
            # A message that was once Components V2 can never have plain content again.
            await self._call(Call.EDIT, conversation, message_id, large | _NO_PINGS)

    async def locate(self, conversation: str, message_id: str | None) -> Location:
        channel = await self._channel(conversation)
        if not channel:
            return Location(conversation)
        # A direct message goes by the name of whom it is with.
        name = f"#{channel['name']}" if channel.get("name") else f"@{getattr(self._client.user, 'display_name', '')}"
        path = "/".join(filter(None, [channel.get("guild_id") or "@me", conversation, message_id]))
        return Location(name, f"https://discord.com/channels/{path}")

    async def _channel(self, conversation: str) -> Json:
        """Empty if Discord does not say. That is kept too, since Discord bans a bot for too many refusals."""
        found = self._channels.get(conversation)
        if found is None and is_snowflake(conversation):
            with suppress(PlatformError, discord.HTTPException, TimeoutError):
                async with asyncio.timeout(_LOOK_UP_SECONDS):
                    found = await self._rest.request(Route("GET", "/channels/{channel_id}", channel_id=conversation))
            self._channels[conversation] = found or {}
        return found or {}

    async def _send(
        self,
        conversation: str,
        message: Json,
        nonce: str,
        reply_to: str | None = None,
        *,
        silent: bool = False,
        file: discord.File | None = None,
    ) -> str:
        flags = discord.MessageFlags(suppress_embeds=True, suppress_notifications=silent).value
        body = _NO_PINGS | message | {"flags": flags | message.get("flags", 0), "nonce": nonce, "enforce_nonce": True}
        if reply_to and is_snowflake(reply_to):
            quoting = body | {"message_reference": {"message_id": reply_to, "fail_if_not_exists": False}}
            with suppress(CannotQuote):
                return str((await self._call(Call.POST, conversation, body=quoting, file=file))["id"])
        return str((await self._call(Call.POST, conversation, body=body, file=file))["id"])

    async def _call(
        self,
        call: Call,
        conversation: str,
        message_id: str | None = None,
        body: object = None,
        file: discord.File | None = None,
    ) -> Any:
        # A script or a token may name any conversation at all.
        if not is_snowflake(conversation):
            raise ChatGone("the conversation is not the id of a Discord channel")
        if message_id is not None and not is_snowflake(message_id):
            raise MessageGone("not the id of a Discord message")
        method, path = _ROUTES[call]
        try:
            return await self._rest.request(
                Route(method, path, channel_id=conversation, message_id=message_id), body, file
            )
        except discord.HTTPException as refusal:
            raise meaning(call, refusal.status, refusal.code) from None


def _card(card: CardView) -> Json:
    return {"content": render.card(card), "components": render.card_buttons(card).to_components()}


def _mentioned(message: TextMessage) -> list[str]:
    return list(dict.fromkeys(mention.user for mention in message.mentions if is_snowflake(mention.user)))
