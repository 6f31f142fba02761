"""A message with all that belongs to it: what it replies to or forwards, its files, and its thread."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import Any

import discord
from discord.http import Route

from taskcard.platform import (
    Extras,
    IncomingFile,
    IncomingMessage,
    Intake,
    MessageGone,
    NotAllowed,
    PlatformError,
    Quote,
    QuoteKind,
    Unavailable,
)
from taskcard_discord import content, incoming
from taskcard_discord.addresses import manages_messages, mentioned_in, sender_of
from taskcard_discord.client import Rest
from taskcard_discord.downloads import download

PAGE = 100  # the most that Discord gives at once, and more than the agent is shown
_NO_INTENT = "Message Content Intent is off"


class MessageReader:
    def __init__(self, client: discord.Client, intake: Intake) -> None:
        self._client = client
        self._rest = Rest(client)
        self._words = intake.words
        self._is_allowed = intake.is_allowed

    async def read(self, event: discord.Message, *, is_addressed: bool = True) -> IncomingMessage:
        """Nothing is fetched for someone who is not allowed, except a moderator's own words, which may be `stop`."""
        sender, key = sender_of(event), str(event.id)
        is_allowed = self._is_allowed(sender)
        message = await self._with_content(event, may_fetch=is_allowed or manages_messages(event))
        if message is None:
            hidden = self._words.say(
                "Discord hid that message from me. Mention me rather than my role, and leave the ping on in a reply."
            )
            return IncomingMessage(sender, "", key, key, unreadable=hidden, is_addressed=is_addressed)
        text = incoming.message_text(message.content, event, self._client)
        sender = replace(sender, mentioned=sender.mentioned or mentioned_in(message))
        extras = await self._extras(message, with_thread=is_addressed) if is_allowed else Extras()
        return IncomingMessage(sender, text, key, key, is_addressed=is_addressed, extras=extras)

    async def _with_content(self, message: discord.Message, *, may_fetch: bool) -> discord.Message | None:
        """None if Discord withholds it, as it does in a server unless the bot's own user is pinged."""
        if message.content or message.guild is None or self._client.user in message.mentions:
            return message
        if may_fetch and incoming.may_read_content(self._client):
            # With the switch on, this one message can be read without subscribing to everybody's.
            with suppress(PlatformError):
                return await self._fetch(message.channel, message.channel.id, message.id)
        return None

    async def _extras(self, message: discord.Message, *, with_thread: bool) -> Extras:
        say = self._words.say
        files = self._files(message, is_voice=message.flags.voice)
        # Discord does not say who wrote a forwarded message.
        forwarded = (content.with_names(content.text_of(each), {}) for each in message.message_snapshots)
        quotes = [Quote(QuoteKind.FORWARDED, "", text) for text in forwarded]
        if embedded := content.embedded_text(message):
            quotes.append(Quote(QuoteKind.EMBEDDED, "", embedded))
        try:
            if message.type is discord.MessageType.reply and (replied := await self._referenced(message)):
                quotes.insert(0, self._quote(QuoteKind.REPLIED_TO, replied))
                files += self._files(replied)
        except PlatformError as error:
            # As a file that fails, it is named to both sides with the reason.
            files.append(IncomingFile(say("the message that you replied to"), "", None, partial(_fail, error)))
        unsupported = [say("the sticker {name}", name=sticker.name) for sticker in message.stickers]
        unsupported += [say("the invitation to an activity")] if message.activity else []
        in_thread = with_thread and isinstance(message.channel, discord.Thread)
        return Extras(
            tuple(quotes),
            tuple(files),
            tuple(unsupported),
            read_earlier=partial(self._earlier, message) if in_thread else None,
            more_follows=bool(message.message_snapshots),  # a forward's comment is sent after it, as another message
        )

    async def _referenced(self, message: discord.Message) -> discord.Message | None:
        """What a reply answers, or a thread began with. None if it was deleted, as nobody sees it then."""
        reference = message.reference
        if not (reference and reference.message_id) or isinstance(reference.resolved, discord.DeletedReferencedMessage):
            return None
        found = reference.resolved
        if found is None or (content.is_blank(found) and incoming.may_read_content(self._client)):
            try:
                found = await self._fetch(message.channel, reference.channel_id, reference.message_id)
            except MessageGone:
                return None
        if self._is_hidden(found):
            raise NotAllowed(_NO_INTENT)
        return found

    async def _earlier(self, message: discord.Message, after: str | None) -> list[Quote]:
        thread = message.channel
        route = Route("GET", "/channels/{channel_id}/messages", channel_id=thread.id)
        # Without the right, Discord answers with no messages. With it, the latest would hold at least this one.
        if not (page := await self._get(route, limit=PAGE)):
            raise NotAllowed("the bot lacks Read Message History")
        quotes = [] if after else [Quote(QuoteKind.EARLIER, "the thread's title", getattr(thread, "name", ""))]
        for data in reversed(page):
            if int(after or 0) < int(data["id"]) < message.id:
                said: discord.Message | None = self._parse(thread, data)
                if said and said.type is discord.MessageType.thread_starter_message:
                    said = await self._referenced(said)
                if said and self._is_hidden(said):
                    raise NotAllowed(_NO_INTENT)
                if said and (said.embeds or not said.is_system()):
                    quotes.append(self._quote(QuoteKind.EARLIER, said))
        return quotes

    def _is_hidden(self, message: discord.Message) -> bool:
        is_others = message.guild is not None and message.author != self._client.user
        return is_others and content.is_blank(message) and not incoming.may_read_content(self._client)

    def _quote(self, kind: QuoteKind, message: discord.Message) -> Quote:
        author = message.author
        return Quote(kind, author.display_name, content.text_of(message), is_ours=author == self._client.user)

    def _files(self, message: discord.Message, *, is_voice: bool = False) -> list[IncomingFile]:
        is_voice = is_voice and not message.message_snapshots
        return [
            IncomingFile(file.name, file.media_type, file.size, partial(download, self._client, file.url), is_voice)
            for file in content.files_of(message)
        ]

    async def _fetch(self, near: "discord.abc.MessageableChannel", channel_id: int, message_id: int) -> discord.Message:
        path = "/channels/{channel_id}/messages/{message_id}"
        return self._parse(near, await self._get(Route("GET", path, channel_id=channel_id, message_id=message_id)))

    def _parse(self, channel: "discord.abc.MessageableChannel", data: Any) -> discord.Message:
        return discord.Message(state=self._client._connection, channel=channel, data=data)

    async def _get(self, route: Route, **query: int) -> Any:
        try:
            return await self._rest.request(route, query=query)
        except discord.HTTPException as refusal:
            kinds = {HTTPStatus.FORBIDDEN.value: NotAllowed, HTTPStatus.NOT_FOUND.value: MessageGone}
            text = f"Discord answered {refusal.status} with code {refusal.code}"
            raise kinds.get(refusal.status, Unavailable)(text) from None


async def _fail(error: PlatformError, limit: int) -> bytes:
    raise error
