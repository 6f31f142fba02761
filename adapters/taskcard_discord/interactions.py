"""Clicks, forms and the command. Each is acknowledged before the database is asked, since Discord waits only 3 s."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import discord
from discord import app_commands

from taskcard.i18n import words_for
from taskcard.interactions.command_handlers import Command
from taskcard.interactions.commands import read_command
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views import actions
from taskcard.views.actions import Expect
from taskcard.views.components import Button, Form, PrivateLink, Screen, Toast, UiResponse
from taskcard_discord import incoming, render
from taskcard_discord.client import NETWORK_ERRORS
from taskcard_discord.visitors import sender_of

log = logging.getLogger(__name__)

# A form and suggestions can only be the first answer, so for these the database gets this long.
PATIENCE_SECONDS = 1.5
_LATE_FORMS_KEPT = 200
_NO_PINGS = discord.AllowedMentions.none()


class Interactions:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._words = words_for(dispatcher.platform.words.language, "taskcard_discord")
        self._late_forms: dict[tuple[int, str], Form] = {}

    async def press(self, interaction: discord.Interaction, data: str) -> None:
        ask = partial(self._dispatcher.press, sender_of(interaction), data)
        if interaction.message and not _is_on_panel(interaction):
            ask = partial(ask, message_id=str(interaction.message.id), carried=_buttons_of(interaction.message))
        expected = actions.expects(data)
        with _logging_failure():
            if form := self._late_forms.pop((interaction.user.id, data), None):
                await interaction.response.send_modal(render.form(form))
            elif expected is Expect.FORM:
                await self._answer_with_form(interaction, ask())
            else:
                await self._answer(interaction, ask, thinking=expected is Expect.NEW_SCREEN)

    async def submit(self, interaction: discord.Interaction, data: str) -> None:
        text = render.typed_in(interaction.data)
        with _logging_failure():
            await interaction.response.defer(ephemeral=True, thinking=not _is_on_panel(interaction))
            answer = await self._dispatcher.submit(sender_of(interaction), data, text)
            # The form has closed by now, and a refused list would have to be typed again.
            is_lost = isinstance(answer, Toast) and answer.refused and "\n" in text.strip()
            await self._show(interaction, answer, typed=text if is_lost else "")

    async def command(self, interaction: discord.Interaction, text: str) -> None:
        text = incoming.command_text(text, interaction.data)
        ask = partial(self._dispatcher.command, sender_of(interaction), text, private=True)
        with _logging_failure():
            if read_command(text) == Command("add"):
                await self._answer_with_form(interaction, ask())
            else:
                await self._answer(interaction, ask, thinking=True)

    async def complete(self, interaction: discord.Interaction, text: str) -> None:
        try:
            found = await asyncio.wait_for(self._dispatcher.suggest(sender_of(interaction), text), PATIENCE_SECONDS)
        except TimeoutError:
            found = []
        with _logging_failure():
            await interaction.response.autocomplete([app_commands.Choice(name=s.label, value=s.text) for s in found])

    async def _answer(
        self, interaction: discord.Interaction, ask: Callable[[], Awaitable[UiResponse]], *, thinking: bool
    ) -> None:
        # If this fails, the person was told that the click failed, or it was a repeat. Either way nothing may change.
        await interaction.response.defer(ephemeral=True, thinking=thinking)
        await self._show(interaction, await ask())

    async def _answer_with_form(
        self, interaction: discord.Interaction, asking: Coroutine[Any, Any, UiResponse]
    ) -> None:
        task = asyncio.create_task(asking)
        try:
            await asyncio.wait([task], timeout=PATIENCE_SECONDS)
            if task.done() and isinstance(form := task.result(), Form):
                await interaction.response.send_modal(render.form(form))
                return
            await self._answer(interaction, lambda: task, thinking=True)
        finally:
            task.cancel()

    async def _show(self, interaction: discord.Interaction, answer: UiResponse, typed: str = "") -> None:
        """After a deferral. While the bot is "thinking", the first follow-up takes that notice's place."""
        thinking = interaction.response.type is discord.InteractionResponseType.deferred_channel_message
        if isinstance(answer, Form):
            answer = self._door_to(answer, interaction.user.id)
        follow_up = partial(interaction.followup.send, ephemeral=True, allowed_mentions=_NO_PINGS)
        match answer:
            case None if thinking:
                await interaction.delete_original_response()
            case Screen() if thinking or _is_on_panel(interaction):
                view = render.screen(answer)
                await interaction.edit_original_response(content=None, view=view, allowed_mentions=_NO_PINGS)
            case Screen():
                await follow_up(view=render.screen(answer))
            case Toast(text) if typed:
                await follow_up(render.with_copy(render.plain(text), typed))
            case Toast(text):
                await follow_up(render.plain(text))
            case PrivateLink(text, button):
                await follow_up(render.plain(text), view=render.buttons([button]))

    def _door_to(self, form: Form, user_id: int) -> PrivateLink:
        """A form that came too late is kept, so that the next click opens it however slow the database stays."""
        self._late_forms[user_id, form.data] = form
        if len(self._late_forms) > _LATE_FORMS_KEPT:
            del self._late_forms[next(iter(self._late_forms))]
        return PrivateLink(self._words.say("The form is ready."), Button(self._words.say("Open"), form.data, "primary"))


def _is_on_panel(interaction: discord.Interaction) -> bool:
    return interaction.message is not None and interaction.message.flags.ephemeral


def _buttons_of(message: discord.Message) -> list[str]:
    rows = [row for row in message.components if isinstance(row, discord.ActionRow)]
    return [button.custom_id or "" for row in rows for button in row.children]


@contextmanager
def _logging_failure() -> Iterator[None]:
    """An interaction that has expired cannot be answered in any other way. Its URL holds a token, so is not logged."""
    try:
        yield
    except discord.HTTPException as refusal:
        log.warning("Discord refused an answer to an interaction: %s with code %s.", refusal.status, refusal.code)
    except NETWORK_ERRORS as error:
        log.warning("An answer to an interaction did not reach Discord (%s).", type(error).__name__)
