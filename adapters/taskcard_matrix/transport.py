"""The requests that put something in a room. A conversation's key is `ROOM`, or `ROOM/EVENT` for a thread."""

import json
import secrets
from io import BytesIO

from taskcard.platform import Budget, Call, CardView, MessageGone, NotAllowed, Screen, TextMessage, sending_a_file
from taskcard_matrix import render
from taskcard_matrix.client import Client
from taskcard_matrix.events import Json
from taskcard_matrix.rooms import Rooms, is_direct
from taskcard_matrix.spec import SPEC

# Synapse's bucket holds ten. One is spare for slow requests, and reactions leave two more for cards and answers.
_BURST, _REACTIONS_BURST = 9, 7
_TYPING_MILLISECONDS = 6_000
_NOT_EVENTS = {Call.TYPING: (), Call.MEMBERS: (Budget("matrix:members", 4, 1.0),)}


class MatrixTransport(Rooms):
    platform = SPEC.name
    room = render.CARD_LIMITS
    format_answer = staticmethod(render.answers)

    def __init__(self, client: Client, events_per_minute: float) -> None:
        super().__init__(client)
        self.hint = ""  # how to press a label
        self._seconds_each = 60 / events_per_minute

    def budgets(self, call: Call, conversation: str) -> tuple[Budget, ...]:
        """Every event of the bot's counts against one limit, whatever its room."""
        events = Budget("matrix:events", 1, self._seconds_each, _REACTIONS_BURST if call is Call.REACT else _BURST)
        if call is Call.EDIT:  # however high that limit is, since each edit stays in the room's history
            return Budget(f"matrix:edits:{conversation}", 1, 1.0), events
        return _NOT_EVENTS.get(call, (events,))

    async def post(self, conversation: str, card: CardView, nonce: str) -> str:
        return await self._send(conversation, render.card(card, self.hint), nonce)

    async def edit(self, conversation: str, message_id: str, card: CardView) -> None:
        await self._replace(conversation, message_id, render.card(card, self.hint))

    async def pin(self, conversation: str, message_id: str) -> None:
        await self.set_pinned(_room_of(conversation), message_id, True)

    async def unpin(self, conversation: str, message_id: str) -> None:
        await self.set_pinned(_room_of(conversation), message_id, False)

    async def delete(self, conversation: str, message_id: str) -> None:
        path = ("rooms", _room_of(conversation), "redact", message_id, secrets.token_hex(12))
        await self.client.request("PUT", "v3", *path, body={})

    async def send_answer(self, conversation: str, part: str, reply_to: str | None, nonce: str) -> None:
        await self._send(conversation, json.loads(part), nonce, reply_to)
        await self.client.call(self.client.sdk.room_typing(_room_of(conversation), False))  # no message ends it

    async def send_file(self, conversation: str, name: str, text: str, reply_to: str | None, nonce: str) -> None:
        data, encrypted = text.encode(errors="replace"), (await self.client.room(_room_of(conversation))).encrypted
        upload = self.client.sdk.upload(BytesIO(data), "text/markdown", name, encrypted, filesize=len(data))
        uploaded, key = await self.client.call(upload)
        where = {"file": {**key, "url": uploaded.content_uri}} if key else {"url": uploaded.content_uri}
        info = {"mimetype": "text/markdown", "size": len(data)}
        content = {"msgtype": "m.file", "body": name, "info": info, "m.mentions": {}, **where}
        with sending_a_file():
            await self._send(conversation, content, nonce, reply_to)

    async def send_message(self, conversation: str, message: TextMessage, nonce: str) -> str | None:
        return await self._send(conversation, render.message(message, self.hint), nonce, message.reply_to)

    async def edit_message(self, conversation: str, message_id: str, message: TextMessage) -> None:
        await self._replace(conversation, message_id, render.message(message, self.hint))

    async def typing(self, conversation: str) -> None:
        await self.client.call(self.client.sdk.room_typing(_room_of(conversation), True, _TYPING_MILLISECONDS))

    async def react(self, conversation: str, message_id: str, reaction: str) -> str:
        relation = {"rel_type": "m.annotation", "event_id": message_id, "key": reaction}
        return await self.client.send(_room_of(conversation), {"m.relates_to": relation}, kind="m.reaction")

    unreact = delete  # a reaction is an event like any other

    async def send_screen(self, conversation: str, screen: Screen) -> str:
        if not is_direct(await self.client.room(_room_of(conversation))):
            raise NotAllowed("someone has joined the direct chat meanwhile")
        return await self._send(conversation, render.screen(screen, self.hint), None)

    async def _send(self, conversation: str, content: Json, nonce: str | None, reply_to: str | None = None) -> str:
        room_id, _, thread = conversation.partition("/")
        # Only among several people is there any doubt about whom it answers.
        reply_to = None if is_direct(await self.client.room(room_id)) else reply_to
        relation: Json = {"rel_type": "m.thread", "event_id": thread, "is_falling_back": not reply_to} if thread else {}
        if reply_to or thread:
            content |= {"m.relates_to": relation | {"m.in_reply_to": {"event_id": reply_to or thread}}}
        return await self.client.send(room_id, content, nonce)

    async def _replace(self, conversation: str, message_id: str, content: Json) -> None:
        # The server takes an edit of a deleted message, and shows it to nobody.
        original = await self.client.request("GET", "v3", "rooms", _room_of(conversation), "event", message_id)
        if not original.get("content"):
            raise MessageGone("it was deleted")
        await self.client.send(_room_of(conversation), render.replacement(message_id, content))


def _room_of(conversation: str) -> str:
    return conversation.partition("/")[0]
