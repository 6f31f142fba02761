"""Which of a client's events are ours, and where each goes."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial
from typing import Any

import discord
from discord import InteractionType, app_commands

from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import PlatformError
from taskcard.delivery.transport import Call
from taskcard.errors import SetupError, TaskcardError
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.actions import is_ours
from taskcard_discord import command
from taskcard_discord.interactions import Interactions
from taskcard_discord.mentions import Mentions
from taskcard_discord.openings import Openings
from taskcard_discord.transport import PLATFORM, DiscordTransport

log = logging.getLogger(__name__)

DRAIN_SECONDS = 3.0


class Handlers:
    """As a `guest` in someone's own bot, it answers no messages and tidies only after its own pins."""

    def __init__(
        self,
        client: discord.Client,
        dispatcher: Dispatcher,
        delivery: Delivery,
        transport: DiscordTransport,
        *,
        guest: bool,
    ) -> None:
        self._client = client
        self._dispatcher = dispatcher
        self._delivery = delivery
        self._transport = transport
        self._guest = guest
        self._interactions = Interactions(dispatcher)
        self._mentions = Mentions(client, dispatcher, delivery, transport)
        self._command_name = command.checked_name(dispatcher.platform.command)
        self._tree: app_commands.CommandTree[Any] | None = client._connection._command_tree
        self._working: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def installed(self) -> AsyncIterator[None]:
        if not isinstance(self._client.loop, asyncio.AbstractEventLoop):
            await self._client.__aenter__()  # only gives it the running loop, as logging in would
        events: dict[str, Callable[..., None]] = {
            "interaction": self._on_interaction,
            "message": self._on_message,
            "raw_thread_delete": lambda event: self._on_deleted(event.thread_id),
            "guild_channel_delete": lambda channel: self._on_deleted(channel.id),
            **Openings(self._client, self._delivery).events,
        }
        with self._in_tree():
            listeners = [asyncio.create_task(self._listen(event, handle)) for event, handle in events.items()]
            try:
                await asyncio.sleep(0)
                yield
            finally:
                await _stop(listeners, after=0)
                await _stop(list(self._working), after=DRAIN_SECONDS)

    async def _listen(self, event: str, handle: Callable[..., None]) -> None:
        """A plain Client has one `on_<event>`, which is its owner's. A wait that is never met sees every event too."""

        def check(*subjects: object) -> bool:
            try:
                handle(*subjects)
            except Exception:
                log.exception("Discord's %s event could not be read", event)
            return False

        await self._client.wait_for(event, check=check)

    @contextmanager
    def _in_tree(self) -> Iterator[None]:
        """A bot's command tree gets every command, and reports those that it does not know as errors."""
        if self._tree is None:
            yield
            return
        name, interactions = self._command_name, self._interactions
        try:
            self._tree.add_command(
                command.for_tree(self._dispatcher.platform, interactions.command, interactions.complete)
            )
        except app_commands.CommandAlreadyRegistered:
            raise SetupError(f"This bot already has a /{name} command. Give attach() another `command`.") from None
        try:
            yield
        finally:
            self._tree.remove_command(name)

    def _on_interaction(self, interaction: discord.Interaction) -> None:
        data: Any = interaction.data or {}
        custom_id, interactions = data.get("custom_id", ""), self._interactions
        is_command = data.get("name") == self._command_name and data.get("type") == 1 and self._tree is None
        match interaction.type:
            case InteractionType.component if is_ours(custom_id):
                self._start(interactions.press(interaction, custom_id))
            case InteractionType.modal_submit if is_ours(custom_id):
                self._start(interactions.submit(interaction, custom_id))
            case InteractionType.application_command if is_command:
                self._start(interactions.command(interaction, command.text_in(data)))
            case InteractionType.autocomplete if is_command:
                self._start(interactions.complete(interaction, command.text_in(data)))

    def _on_message(self, message: discord.Message) -> None:
        if message.type is discord.MessageType.pins_add and message.author == self._client.user:
            pinned = str(message.reference.message_id) if message.reference else None
            if not self._guest or pinned in self._transport.lately_pinned:
                self._start(self._tidy(message))
        elif self._mentions.is_for_bot(message):
            if self._guest:
                self._delivery.heard_from(str(message.channel.id))
            else:
                self._start(self._mentions.answer(message))

    def _on_deleted(self, channel_id: int) -> None:
        self._start(self._dispatcher.platform.lists.remove_conversation(PLATFORM, str(channel_id)))

    async def _tidy(self, notice: discord.Message) -> None:
        """Discord announces each pin, and the announcement would outlive the card."""
        conversation = str(notice.channel.id)
        with suppress(PlatformError):
            await self._delivery.spend(
                Call.DELETE, conversation, partial(self._transport.delete, conversation, str(notice.id))
            )

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work, name="taskcard-discord-event")
        self._working.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._working.discard(task)
        if not task.cancelled() and (error := task.exception()):
            trace = None if isinstance(error, TaskcardError) else error
            log.error("An event from Discord was not handled: %s", error, exc_info=trace)


async def _stop(tasks: list[asyncio.Task[None]], *, after: float) -> None:
    if tasks:
        try:
            await asyncio.wait(tasks, timeout=after)
        finally:
            for task in tasks:
                task.cancel()
        await asyncio.wait(tasks)
