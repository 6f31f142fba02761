"""The card, its reactions and its command in someone's own matrix-nio bot."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import nio

from taskcard.platform import Attachment, Sender, Service, attached
from taskcard_matrix import render
from taskcard_matrix.client import Client
from taskcard_matrix.events import read_event
from taskcard_matrix.handlers import Handlers
from taskcard_matrix.spec import EVENTS_PER_MINUTE
from taskcard_matrix.transport import MatrixTransport

RoomEvent = tuple[nio.MatrixRoom, nio.Event]


@asynccontextmanager
async def attach(
    bot: nio.AsyncClient,
    service: Service,
    *,
    command: str = "tasks",
    language: str = "en",
    pin: bool = True,
    allow: str | None = None,
    deny: str | None = None,
    events_per_minute: float = EVENTS_PER_MINUTE,
) -> AsyncIterator[Attachment[RoomEvent]]:
    """Deliver cards and answer their reactions and `!command`, for the length of the block, while `bot` syncs.

    `allow` and `deny` are written like TASKCARD_ALLOW and TASKCARD_DENY. Without `allow`, everyone may keep a list.
    """
    if not (bot.logged_in and bot.user_id):
        raise ValueError("Log the client in before you attach to it.")
    client = Client(bot)
    transport = MatrixTransport(client, events_per_minute)

    async def take(room: nio.MatrixRoom, raw: nio.Event) -> None:
        # nio goes through a room's events in order, so the bot is no member yet at those from before its invitation.
        if client.me in room.users and (event := read_event(raw.source)):
            handlers.start(room, event)

    def sender_of(room_event: RoomEvent) -> Sender:
        room, event = room_event[0], read_event(room_event[1].source)
        if event is None:
            raise ValueError("This is no event that a person sent in a room.")
        return transport.sender(room, event.sender, event.thread)

    if not (bot.next_batch or bot.loaded_sync_token):  # a first sync brings old messages
        await client.call(bot.sync())
    options = {"command": command, "language": language, "prefix": "!"}
    async with attached(service, transport, render.PANEL_LIMITS, pin=pin, allow=allow, deny=deny, **options) as intake:
        handlers = Handlers(intake, transport)
        bot.add_event_callback(take, nio.Event)
        callback = bot.event_callbacks[-1]
        try:
            if not bot.next_batch:  # it goes on where it stopped, and does not know its rooms yet
                await client.call(bot.sync(full_state=True))
            client.synced.set()
            yield Attachment(service, intake, sender_of)
        finally:
            bot.event_callbacks.remove(callback)
