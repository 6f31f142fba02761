"""Messages to the bot: mentions, replies and DMs."""

import logging
from contextlib import suppress
from functools import partial

import discord

from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import PlatformError
from taskcard.delivery.locks import Locks
from taskcard.delivery.transport import Call
from taskcard.i18n import words_for
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.components import PrivateLink, Toast, UiResponse
from taskcard_discord import incoming
from taskcard_discord.client import NETWORK_ERRORS
from taskcard_discord.transport import DiscordTransport
from taskcard_discord.visitors import sender_of

log = logging.getLogger(__name__)


class Mentions:
    def __init__(
        self, client: discord.Client, dispatcher: Dispatcher, delivery: Delivery, transport: DiscordTransport
    ) -> None:
        self._client = client
        self._dispatcher = dispatcher
        self._delivery = delivery
        self._transport = transport
        self._in_order = Locks()  # by sender
        self._words = words_for(dispatcher.platform.words.language, "taskcard_discord")

    def is_for_bot(self, message: discord.Message) -> bool:
        if message.author.bot or message.author.system or message.webhook_id:
            return False
        if message.type not in (discord.MessageType.default, discord.MessageType.reply):
            return False
        quoted = message.reference.resolved if message.reference else None
        named = [*message.mentions, *message.role_mentions]
        named += [quoted.author] if isinstance(quoted, discord.Message) else []
        return isinstance(message.channel, discord.DMChannel) or bool(self._own_ids(message) & {n.id for n in named})

    async def answer(self, message: discord.Message) -> None:
        async with self._in_order[str(message.author.id)]:
            answer = await self._ask_desk(message)
        if isinstance(answer, Toast | PrivateLink):
            conversation = str(message.channel.id)
            send = partial(self._transport.tell, conversation, answer, str(message.id))
            try:
                await self._delivery.spend(Call.POST, conversation, send)
            except PlatformError as error:
                log.warning("A reply in Discord channel %s was not sent: %s.", conversation, error)

    async def _ask_desk(self, message: discord.Message) -> UiResponse:
        dispatcher, sender, key = self._dispatcher, sender_of(message), str(message.id)
        content = await self._content(message)
        text = incoming.message_text(content or "", message, self._own_ids(message))
        if (command := dispatcher.command_in(text)) is not None:
            return await dispatcher.command(sender, command, private=False, event_id=key)
        answer = await dispatcher.message(sender, text, event_id=key, message_id=key)
        if content is None and answer and not answer.refused:
            return Toast(
                self._words.say(
                    "Discord hid that message from me. Mention me rather than my role, "
                    "and leave the ping on in a reply."
                )
            )
        return answer

    async def _content(self, message: discord.Message) -> str | None:
        """None if Discord withholds it, as it does in a server unless the bot's own user is pinged."""
        if message.content or message.guild is None or self._client.user in message.mentions:
            return message.content
        flags = self._client.application_flags
        if flags.gateway_message_content or flags.gateway_message_content_limited:
            # With the switch on, this one message can be read without subscribing to everybody's.
            with suppress(discord.HTTPException, *NETWORK_ERRORS):
                return (await message.fetch()).content
        return None

    def _own_ids(self, message: discord.Message) -> set[int]:
        """Discord gives a bot a role of the same name, which people often pick in its place."""
        role = message.guild.self_role if message.guild else None
        return {own.id for own in (self._client.user, role) if own}
