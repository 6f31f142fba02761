"""The card, its buttons and its command in someone's own bot."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext
from typing import Any

import discord
from discord import app_commands

from taskcard.platform import Attachment, Service, SetupError, attached
from taskcard_discord.addresses import sender_of
from taskcard_discord.handlers import Handlers
from taskcard_discord.render import PANEL_LIMITS
from taskcard_discord.transport import DiscordTransport


@asynccontextmanager
async def attach(
    client: discord.Client,
    service: Service,
    *,
    command: str = "tasks",
    language: str = "en",
    pin: bool = True,
    allow: str | None = None,
    deny: str | None = None,
) -> AsyncIterator[Attachment[discord.Message | discord.Interaction]]:
    """Deliver cards through a Client or Bot, and answer their buttons and the command, for the length of the block.

    The command joins the client's command tree, if it has one, and appears in Discord when you sync that.
    `deny` is written like TASKCARD_DENY, and wins over `allow`.
    `allow` is written like TASKCARD_ALLOW. Without it, everyone may use the command and their own card.
    """
    name, transport = command.strip().lstrip("/").lower(), DiscordTransport(client)
    if not re.fullmatch(r"[-\w]{1,32}", name):
        raise SetupError(f"{command!r} cannot be a Discord command. Use 1 to 32 letters, digits, - or _.")
    # A Bot has `tree`, but no public name leads from a plain Client to the tree that was made for it.
    tree = client._connection._command_tree
    joined = attached(
        service, transport, PANEL_LIMITS, command=name, language=language, pin=pin, allow=allow, deny=deny
    )
    async with joined as intake:
        handlers = Handlers(client, intake, transport, takes_command=tree is None)
        with _in_tree(tree, handlers) if tree else nullcontext():
            async with handlers.installed():
                yield Attachment(service, intake, sender_of)


@contextmanager
def _in_tree(tree: app_commands.CommandTree[Any], handlers: Handlers) -> Iterator[None]:
    """A bot's command tree gets every command, and reports those that it does not know as errors."""
    wanted = handlers.definition

    @app_commands.command(name=wanted["name"], description=wanted["description"])
    @app_commands.describe(text=wanted["options"][0]["description"])
    @app_commands.allowed_contexts(guilds=True, dms=True)
    @app_commands.guild_install()
    async def command(interaction: discord.Interaction, text: str = "") -> None:
        await handlers.command(interaction)

    @command.autocomplete("text")
    async def suggest(interaction: discord.Interaction, text: str) -> list[app_commands.Choice[str]]:
        await handlers.complete(interaction)
        return []  # not sent, as the interaction has its answer

    try:
        tree.add_command(command)
    except app_commands.CommandAlreadyRegistered:
        raise SetupError(f"This bot already has a /{command.name} command. Give attach() another `command`.") from None
    try:
        yield
    finally:
        tree.remove_command(command.name)
