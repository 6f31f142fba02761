"""From a client's events to the intake, and from its answers back to whoever clicked."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import discord
from cachetools import LRUCache
from discord import InteractionType, app_commands

from taskcard.platform import (
    Button,
    Form,
    Intake,
    PrivateLink,
    Screen,
    Toast,
    UiResponse,
    is_ours,
    opens_something,
)
from taskcard_discord import incoming, render
from taskcard_discord.addresses import sender_of
from taskcard_discord.catch_up import CatchUp
from taskcard_discord.client import NETWORK_ERRORS
from taskcard_discord.incoming import is_on_panel
from taskcard_discord.reading import MessageReader
from taskcard_discord.transport import DiscordTransport

log = logging.getLogger(__name__)

_LATE_FORMS_KEPT = 200
_NO_PINGS = discord.AllowedMentions.none()


class Handlers:
    """As a guest, it answers no messages and tidies only after its own pins. A command tree may take the command."""

    def __init__(
        self,
        client: discord.Client,
        intake: Intake,
        transport: DiscordTransport,
        *,
        takes_command: bool = True,
        catch_up: CatchUp | None = None,
    ) -> None:
        self.definition = incoming.command_definition(intake)
        self._client = client
        self._intake = intake
        self._transport = transport
        self._reader = MessageReader(client, intake)
        self._takes_command = takes_command
        self._catch_up = catch_up
        self._late_forms: LRUCache[tuple[int, str], Form] = LRUCache(_LATE_FORMS_KEPT)

    @asynccontextmanager
    async def installed(self) -> AsyncIterator[None]:
        if not isinstance(self._client.loop, asyncio.AbstractEventLoop):
            await self._client.__aenter__()  # only gives it the running loop, as logging in would
        intake = self._intake
        events: dict[str, Callable[..., object]] = {
            "interaction": self._on_interaction,
            "message": self._on_message,
            "raw_thread_delete": lambda event: intake.start(intake.deleted(str(event.thread_id))),
            "guild_channel_delete": lambda channel: intake.start(intake.deleted(str(channel.id))),
            # After the rest, a card that Discord refused is worth another try.
            "thread_join": self._on_thread_join,
            "raw_thread_update": self._on_thread_update,
            "guild_join": self._on_new_rights,
            "guild_channel_update": self._on_channel_update,
            "guild_role_update": self._on_role_update,
            "member_update": self._on_member_update,
        }
        if self._catch_up:
            events["shard_connect"] = self._catch_up.on_session  # a resumed session has an event of its own
        listeners = [asyncio.create_task(self._listen(event, handle)) for event, handle in events.items()]
        try:
            await asyncio.sleep(0)
            yield
        finally:
            for listener in listeners:
                listener.cancel()
            await asyncio.wait(listeners)
            await intake.drain()  # now, since interactions are answered through this client

    async def _listen(self, event: str, handle: Callable[..., object]) -> None:
        """A plain Client has one `on_<event>`, which is its owner's. A wait that is never met sees every event too."""

        def check(*subjects: object) -> bool:
            try:
                handle(*subjects)
            except Exception:
                log.exception("Discord's %s event could not be read", event)
            return False

        await self._client.wait_for(event, check=check)

    def _on_interaction(self, interaction: discord.Interaction) -> None:
        data: Any = interaction.data or {}
        custom_id, start = data.get("custom_id", ""), self._intake.start
        is_command = self._takes_command and data.get("name") == self.definition["name"] and data.get("type") == 1
        match interaction.type:
            case InteractionType.component if is_ours(custom_id):
                start(self._press(interaction, custom_id))
            case InteractionType.modal_submit if is_ours(custom_id):
                start(self._submit(interaction, custom_id))
            case InteractionType.application_command if is_command:
                start(self.command(interaction))
            case InteractionType.autocomplete if is_command:
                start(self.complete(interaction))

    async def _press(self, interaction: discord.Interaction, data: str) -> None:
        if form := self._late_forms.pop((interaction.user.id, data), None):
            with _logging_failure():
                await interaction.response.send_modal(render.form(form))
            return
        press = partial(self._intake.press, sender_of(interaction), data, event_id=str(interaction.id))
        if (card := interaction.message) and not is_on_panel(interaction):
            press = partial(press, message_id=str(card.id), carried=incoming.buttons_of(card))
        await self._answer(interaction, press(), thinking=opens_something(data))

    async def _submit(self, interaction: discord.Interaction, data: str) -> None:
        text = render.typed_in(interaction.data)
        submit = self._intake.submit(sender_of(interaction), data, text, event_id=str(interaction.id))
        await self._answer(interaction, submit, thinking=not is_on_panel(interaction), typed=text)

    async def command(self, interaction: discord.Interaction) -> None:
        text = incoming.command_text(interaction.data)
        command = self._intake.command(sender_of(interaction), text, event_id=str(interaction.id))
        await self._answer(interaction, command, thinking=True)

    async def complete(self, interaction: discord.Interaction) -> None:
        found = await self._intake.suggest(sender_of(interaction), incoming.option_text(interaction.data))
        with _logging_failure():
            await interaction.response.autocomplete([app_commands.Choice(name=s.label, value=s.text) for s in found])

    async def _answer(
        self,
        interaction: discord.Interaction,
        asking: Coroutine[Any, Any, UiResponse],
        *,
        thinking: bool,
        typed: str = "",
    ) -> None:
        work = self._intake.start(asking, after=str(interaction.user.id))
        with _logging_failure():
            if await self._intake.is_prompt(work) and isinstance(form := work.result(), Form):
                await interaction.response.send_modal(render.form(form))  # it can only be the first answer
                return
            await interaction.response.defer(ephemeral=True, thinking=thinking)
            await self._show(interaction, await work, typed)

    async def _show(self, interaction: discord.Interaction, answer: UiResponse, typed: str) -> None:
        """After a deferral. While the bot is "thinking", the answer takes that notice's place."""
        say = self._intake.words.say
        thinking = interaction.response.type is discord.InteractionResponseType.deferred_channel_message
        in_place = partial(interaction.edit_original_response, allowed_mentions=_NO_PINGS)
        follow_up = partial(interaction.followup.send, ephemeral=True, allowed_mentions=_NO_PINGS)
        show: Callable[..., Coroutine[Any, Any, object]] = in_place if thinking else follow_up
        if isinstance(answer, Form):
            # It came too late, and is kept so that the next click opens it however slow the database stays.
            self._late_forms[interaction.user.id, answer.data] = answer
            answer = PrivateLink(say("The form is ready."), Button(say("Open"), answer.data, "primary"))
        elif isinstance(answer, Toast) and not answer.refused and not incoming.may_post(interaction):
            hint = say("I cannot post here, so cards will not show. Let me view this channel and send messages in it.")
            answer = replace(answer, text=f"{answer.text}\n{hint}")
        # A private receipt or question makes way for the outcome of its button, so that none is left to press twice.
        on_receipt = not thinking and incoming.is_on_receipt(interaction)
        match answer:
            case None if thinking or on_receipt:
                await interaction.delete_original_response()
            case Screen() if thinking or is_on_panel(interaction):
                await in_place(content=None, view=render.screen(answer))
            case Screen():
                await follow_up(view=render.screen(answer))
            case Toast(text, refused=True) if "\n" in typed.strip():
                # The form has closed by now, and a refused list would have to be typed again.
                await show(content=render.with_copy(render.plain(text), typed))
            case Toast(text, refused=False) if on_receipt:
                await in_place(content=render.plain(text), view=render.buttons(answer.buttons))
            case Toast(text):
                await show(content=render.plain(text), view=render.buttons(answer.buttons))
            case PrivateLink(text, button):
                await show(content=render.plain(text), view=render.buttons([button]))

    def _on_message(self, message: discord.Message) -> None:
        intake, conversation = self._intake, str(message.channel.id)
        if message.type is discord.MessageType.pins_add and message.author == self._client.user:
            pinned = str(message.reference.message_id) if message.reference else None
            if not intake.guest or pinned in self._transport.lately_pinned:
                intake.tidy(conversation, str(message.id))  # the announcement would outlive the card
        elif incoming.is_for_bot(message, self._client):
            intake.heard_from(conversation)
            if not intake.guest:
                self._start(message, self._pass_on)
        elif not intake.guest and incoming.may_be_answer(message, self._client):
            self._start(message, self._pass_on_answer)

    def _start(self, message: discord.Message, pass_on: Callable[[discord.Message], Coroutine[Any, Any, None]]) -> None:
        if self._catch_up:
            self._catch_up.start(message, partial(pass_on, message))
        else:
            self._intake.start(pass_on(message), after=str(message.author.id))

    async def _pass_on_answer(self, message: discord.Message) -> None:
        if await self._intake.awaits_answer(str(message.author.id), str(message.channel.id)):
            await self._intake.message(await self._reader.read(message, is_addressed=False))

    async def _pass_on(self, message: discord.Message) -> None:
        await self._intake.message(await self._reader.read(message))

    def _on_thread_join(self, thread: discord.Thread) -> None:
        """discord.py forgets an archived thread, so one that reopens looks new."""
        if not thread.archived:
            self._intake.heard_from(str(thread.id))

    def _on_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        if not event.data["thread_metadata"]["archived"]:
            self._intake.heard_from(str(event.thread_id))

    def _on_channel_update(self, before: discord.abc.GuildChannel, after: discord.abc.GuildChannel) -> None:
        me = after.guild.me
        if me and not after.permissions_for(me).is_subset(before.permissions_for(me)):
            self._try_again([after, *(thread for thread in after.guild.threads if thread.parent_id == after.id)])

    def _on_role_update(self, before: discord.Role, after: discord.Role) -> None:
        me = after.guild.me
        if me and after in me.roles and not after.permissions.is_subset(before.permissions):
            self._on_new_rights(after.guild)

    def _on_member_update(self, before: discord.Member, after: discord.Member) -> None:
        if after == self._client.user and before.roles != after.roles:
            self._on_new_rights(after.guild)

    def _on_new_rights(self, guild: discord.Guild) -> None:
        self._try_again([*guild.channels, *guild.threads])

    def _try_again(self, channels: Iterable[discord.abc.Snowflake]) -> None:
        for channel in channels:
            self._intake.rights_changed(str(channel.id))


@contextmanager
def _logging_failure() -> Iterator[None]:
    """An interaction that has expired cannot be answered in any other way. Its URL holds a token, so is not logged."""
    try:
        yield
    except discord.HTTPException as refusal:
        log.warning("Discord refused an answer to an interaction: %s with code %s.", refusal.status, refusal.code)
    except NETWORK_ERRORS as error:
        log.warning("An answer to an interaction did not reach Discord (%s).", type(error).__name__)
