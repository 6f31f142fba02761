"""The card, its buttons and its command in someone's own bot."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import discord

from taskcard.api import Service, Tasks
from taskcard.delivery.delivery import Delivery
from taskcard.platform import attached
from taskcard.tasks.identity import Scope
from taskcard_discord.command import checked_name
from taskcard_discord.handlers import Handlers
from taskcard_discord.render import PANEL_LIMITS
from taskcard_discord.transport import PLATFORM, DiscordTransport
from taskcard_discord.visitors import sender_of


class Attachment:
    """What `attach` yields."""

    def __init__(self, service: Service, delivery: Delivery) -> None:
        self._service = service
        self._delivery = delivery

    def tasks_for(self, event: discord.Message | discord.Interaction) -> Tasks:
        """The list of whoever sent this message or interaction, in its channel."""
        sender = sender_of(event)
        scope = Scope(PLATFORM, sender.user, sender.conversation or "")
        self._delivery.heard_from(scope.conversation)
        return self._service.tasks(scope, display_name=sender.name)


@asynccontextmanager
async def attach(
    client: discord.Client,
    service: Service,
    *,
    command: str = "tasks",
    language: str = "en",
    pin: bool = True,
    allow: str | None = None,
) -> AsyncIterator[Attachment]:
    """Deliver cards through a Client or Bot, and answer their buttons and the command, for the length of the block.

    The command joins the client's command tree, if it has one, and appears in Discord when you sync that.
    `allow` is written like TASKCARD_ALLOW. Without it, everyone may use the command and their own card.
    """
    transport, name = DiscordTransport(client), checked_name(command)
    async with (
        attached(service, transport, PANEL_LIMITS, command=name, language=language, pin=pin, allow=allow) as (
            dispatcher,
            cards,
        ),
        Handlers(client, dispatcher, cards, transport, guest=True).installed(),
    ):
        yield Attachment(service, cards)
