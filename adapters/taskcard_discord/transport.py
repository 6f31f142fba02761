"""Delivery's calls as requests to Discord."""

from collections import deque
from contextlib import suppress
from typing import Any

import discord
from discord.http import Route

from taskcard.delivery.errors import ChatGone, MessageGone, NotAllowed, Rejected
from taskcard.delivery.transport import Budget, Call
from taskcard.views.card import CardLimits, CardView
from taskcard.views.components import Mention, PrivateLink, TextMessage, Toast
from taskcard_discord import markdown as answers
from taskcard_discord import render
from taskcard_discord.client import Rest
from taskcard_discord.errors import WHOLE_BOT, CannotQuote, meaning
from taskcard_discord.markdown import from_commonmark

PLATFORM = "discord"
# Discord counts each kind of call in each channel apart. Should it announce less in a header, that holds.
CHANNEL_CALLS, CHANNEL_SECONDS = 5, 5.0
_PINS_REMEMBERED = 500

_MESSAGES = "/channels/{channel_id}/messages"
_ROUTES = {
    Call.POST: ("POST", _MESSAGES),
    Call.EDIT: ("PATCH", _MESSAGES + "/{message_id}"),
    Call.DELETE: ("DELETE", _MESSAGES + "/{message_id}"),
    Call.PIN: ("PUT", _MESSAGES + "/pins/{message_id}"),
    Call.UNPIN: ("DELETE", _MESSAGES + "/pins/{message_id}"),
    Call.TYPING: ("POST", "/channels/{channel_id}/typing"),
}
_NO_PINGS: dict[str, Any] = {"parse": []}


class DiscordTransport:
    platform = PLATFORM
    room: CardLimits = render.CARD_LIMITS

    def __init__(self, client: discord.Client) -> None:
        self._rest = Rest(client)
        self.lately_pinned: deque[str] = deque(maxlen=_PINS_REMEMBERED)

    def budgets(self, call: Call, conversation: str) -> tuple[Budget, ...]:
        kind = Call.PIN if call is Call.UNPIN else call
        return Budget(f"discord:{conversation}:{kind}", CHANNEL_CALLS, CHANNEL_SECONDS), WHOLE_BOT

    async def post(self, conversation: str, card: CardView, nonce: str) -> str:
        return await self._send(conversation, _card(card), nonce, silent=True)

    async def edit(self, conversation: str, message_id: str, card: CardView) -> None:
        # An edit parses mentions afresh, whatever the first send allowed.
        await self._call(Call.EDIT, conversation, message_id, _card(card) | {"allowed_mentions": _NO_PINGS})

    async def pin(self, conversation: str, message_id: str) -> None:
        self.lately_pinned.append(message_id)  # first, since the pin's announcement may outrun the answer
        await self._call(Call.PIN, conversation, message_id)

    async def unpin(self, conversation: str, message_id: str) -> None:
        await self._call(Call.UNPIN, conversation, message_id)

    async def delete(self, conversation: str, message_id: str) -> None:
        await self._call(Call.DELETE, conversation, message_id)

    async def notify(self, conversation: str, text: str, mention: Mention | None, nonce: str) -> None:
        message: dict[str, Any] = {"content": render.plain(text)}
        if mention and _is_snowflake(mention.user):
            pings = _NO_PINGS | {"users": [mention.user]}
            message = {"content": render.plain(text, before=f"<@{mention.user}> "), "allowed_mentions": pings}
        await self._send(conversation, message, nonce, silent=mention is None)

    def reply_fits(self, markdown: str) -> bool:
        return render.fits(from_commonmark(markdown))

    async def reply(self, conversation: str, markdown: str, reply_to: str | None, nonce: str) -> None:
        await self._reply(conversation, {"content": from_commonmark(markdown)}, reply_to, nonce, silent=False)

    async def tell(self, conversation: str, answer: Toast | PrivateLink, reply_to: str) -> None:
        """The desk's answer to a message, in public. A message gets only one, so its id serves as the nonce."""
        message: dict[str, Any] = {"content": render.plain(answer.text)}
        if isinstance(answer, PrivateLink):
            message["components"] = render.buttons([answer.button]).to_components()
        await self._reply(conversation, message, reply_to, f"re{reply_to}", silent=True)

    async def typing(self, conversation: str) -> None:
        await self._call(Call.TYPING, conversation)

    def format_answer(self, markdown: str) -> list[str]:
        return answers.messages(markdown)

    async def send_answer(self, conversation: str, part: str, reply_to: str | None, nonce: str) -> None:
        await self._reply(conversation, {"content": part}, reply_to, nonce, silent=False)

    async def send_file(self, conversation: str, name: str, text: str, reply_to: str | None, nonce: str) -> None:
        message = {"attachments": [{"id": "0", "filename": name}]}
        try:
            await self._reply(conversation, message, reply_to, nonce, silent=False, file=(name, text))
        except ChatGone as error:  # a missing Attach Files is refused like a missing Send Messages
            raise NotAllowed(str(error)) from None

    async def send_message(self, conversation: str, message: TextMessage, nonce: str) -> str | None:
        users = _mentioned(message)
        body = render.text_message(message, users) | {"allowed_mentions": _NO_PINGS | {"users": users}}
        return await self._reply(conversation, body, message.reply_to, nonce, silent=not users)

    async def edit_message(self, conversation: str, message_id: str, message: TextMessage) -> None:
        users, quiet = _mentioned(message), {"allowed_mentions": _NO_PINGS}
        body = render.text_message(message, users)
        try:
            await self._call(Call.EDIT, conversation, message_id, body | quiet)
        except Rejected:
            if body == (large := render.text_message(message, users, large=True)):
                raise
            # A message that was once Components V2 can never have plain content again.
            await self._call(Call.EDIT, conversation, message_id, large | quiet)

    async def _reply(
        self,
        conversation: str,
        message: dict[str, Any],
        reply_to: str | None,
        nonce: str,
        *,
        silent: bool,
        file: tuple[str, str] | None = None,
    ) -> str:
        if reply_to:
            quoting = {"message_reference": {"message_id": reply_to, "fail_if_not_exists": False}}
            with suppress(CannotQuote):
                return await self._send(conversation, message | quoting, nonce, silent=silent, file=file)
        return await self._send(conversation, message, nonce, silent=silent, file=file)

    async def _send(
        self,
        conversation: str,
        message: dict[str, Any],
        nonce: str,
        *,
        silent: bool,
        file: tuple[str, str] | None = None,
    ) -> str:
        flags = discord.MessageFlags(suppress_embeds=True, suppress_notifications=silent).value | message.get(
            "flags", 0
        )
        body = {"allowed_mentions": _NO_PINGS, **message, "flags": flags, "nonce": nonce, "enforce_nonce": True}
        return str((await self._call(Call.POST, conversation, body=body, file=file))["id"])

    async def _call(
        self,
        call: Call,
        conversation: str,
        message_id: str | None = None,
        body: object = None,
        file: tuple[str, str] | None = None,
    ) -> Any:
        # A script or a token may name any conversation at all.
        if not _is_snowflake(conversation):
            raise ChatGone("the conversation is not the id of a Discord channel")
        if message_id is not None and not _is_snowflake(message_id):
            raise MessageGone("not the id of a Discord message")
        method, path = _ROUTES[call]
        try:
            return await self._rest.request(
                Route(method, path, channel_id=conversation, message_id=message_id), body, file
            )
        except discord.HTTPException as refusal:
            raise meaning(call, refusal.status, refusal.code) from None


def _card(card: CardView) -> dict[str, Any]:
    return {"content": render.card(card), "components": render.card_buttons(card).to_components()}


def _is_snowflake(key: str) -> bool:
    return key.isascii() and key.isdecimal() and len(key) <= 20


def _mentioned(message: TextMessage) -> list[str]:
    return list(dict.fromkeys(mention.user for mention in message.mentions if _is_snowflake(mention.user)))
