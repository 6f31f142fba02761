"""The one slash command, as Discord is told of it."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

import discord
from discord import app_commands

from taskcard.errors import SetupError
from taskcard.i18n import words_for
from taskcard.interactions.context import PlatformContext

OPTION = "text"

Handler = Callable[[discord.Interaction, str], Awaitable[None]]


def checked_name(command: str) -> str:
    name = command.strip().lstrip("/").lower()
    if not re.fullmatch(r"[-\w]{1,32}", name):
        raise SetupError(f"{command!r} cannot be a Discord command. Use 1 to 32 letters, digits, - or _.")
    return name


def definition(platform: PlatformContext) -> dict[str, Any]:
    words = words_for(platform.words.language, "taskcard_discord")
    option = {
        "type": discord.AppCommandOptionType.string.value,
        "name": OPTION,
        "description": words.say("For example: add Buy milk, done 3, or help. Leave it out for your task panel."),
        "required": False,
        "autocomplete": True,
    }
    return {
        "type": discord.AppCommandType.chat_input.value,
        "name": checked_name(platform.command),
        "description": words.say("See and change your tasks in this conversation"),
        "options": [option],
        # In servers and the bot's own DMs, the only places where it can post a card.
        "contexts": [0, 1],
        "integration_types": [0],
    }


def text_in(data: Any) -> str:
    return next((str(option["value"]) for option in data.get("options", ()) if option["name"] == OPTION), "")


def for_tree(platform: PlatformContext, run: Handler, complete: Handler) -> app_commands.Command[Any, ..., None]:
    """The command for a bot's own tree, which publishes it when the bot syncs."""
    wanted = definition(platform)

    @app_commands.command(name=wanted["name"], description=wanted["description"])
    @app_commands.describe(text=wanted["options"][0]["description"])
    @app_commands.allowed_contexts(guilds=True, dms=True)
    @app_commands.guild_install()
    async def command(interaction: discord.Interaction, text: str = "") -> None:
        await run(interaction, text)

    @command.autocomplete(OPTION)
    async def suggest(interaction: discord.Interaction, text: str) -> list[app_commands.Choice[str]]:
        await complete(interaction, text)
        return []  # not sent, as the interaction has its answer

    return command
