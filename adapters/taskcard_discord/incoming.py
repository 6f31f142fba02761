"""Which events are for us, and the text that the person saw themselves type."""

import re
from typing import Any

import discord

from taskcard.platform import SEPARATOR, Intake, read_command
from taskcard_discord.addresses import resolved_name
from taskcard_discord.content import names_in, with_names


def command_definition(intake: Intake) -> dict[str, Any]:
    """The one slash command, as Discord is told of it."""
    option = {
        "type": discord.AppCommandOptionType.string.value,
        "name": "text",
        "description": intake.words.say(
            "For example: add Buy milk, done 3, or help. Leave it out for your task panel."
        ),
        "required": False,
        "autocomplete": True,
    }
    return {
        "type": discord.AppCommandType.chat_input.value,
        "name": intake.command_word,
        "description": intake.words.say("See and change your tasks in this conversation"),
        "options": [option],
        # In servers and the bot's own DMs, the only places where it can post a card.
        "contexts": [0, 1],
        "integration_types": [0],
    }


def option_text(data: Any) -> str:
    return next((str(option["value"]) for option in data.get("options", ()) if option["name"] == "text"), "")


def command_text(data: Any) -> str:
    """Discord lists whom and what a command's text mentions in the interaction's data."""
    text = option_text(data)
    # A suggestion that was picked and then touched arrives as its label, "done 3 · Buy milk".
    start = text.partition(SEPARATOR)[0]
    if (command := read_command(start)) and command.ids.all and not command.text:
        return start
    resolved = data.get("resolved", {})
    names = {int(key): f"@{resolved_name(resolved, key)}" for key in resolved.get("users", {})}
    for kind, sign in ("roles", "@"), ("channels", "#"):
        names |= {int(key): sign + named["name"] for key, named in resolved.get(kind, {}).items() if named.get("name")}
    return with_names(text, names)


def is_for_bot(message: discord.Message, client: discord.Client) -> bool:
    if not _is_written(message):
        return False
    quoted = message.reference.resolved if message.reference else None
    named = [*message.mentions, *message.role_mentions]
    named += [quoted.author] if isinstance(quoted, discord.Message) else []
    return isinstance(message.channel, discord.DMChannel) or bool(_own_ids(message, client) & {n.id for n in named})


def may_be_answer(message: discord.Message, client: discord.Client) -> bool:
    """Whether it is addressed to nobody, and Discord would let us read it."""
    if not _is_written(message) or message.mentions or message.role_mentions or message.mention_everyone:
        return False
    quoted = message.reference.resolved if message.reference else None
    if message.reference and not (isinstance(quoted, discord.Message) and quoted.author == message.author):
        return False
    return bool(message.content) or may_read_content(client)


def message_text(content: str, message: discord.Message, client: discord.Client) -> str:
    """Without the mention of the bot, and the comma or colon after that."""
    for own_id in _own_ids(message, client):
        content = re.sub(rf"<@[!&]?{own_id}>[,:]?[^\S\n]*", "", content)
    return with_names(content, names_in(message)).strip()


def is_on_panel(interaction: discord.Interaction) -> bool:
    return interaction.message is not None and interaction.message.flags.ephemeral


def is_on_receipt(interaction: discord.Interaction) -> bool:
    """Whether a button was pressed on a private message that is plain text, as a screen never is."""
    message, is_click = interaction.message, interaction.type is discord.InteractionType.component
    return is_click and message is not None and message.flags.ephemeral and not message.flags.components_v2


def buttons_of(message: discord.Message) -> list[str]:
    rows = [row for row in message.components if isinstance(row, discord.ActionRow)]
    return [button.custom_id or "" for row in rows for button in row.children]


def may_post(interaction: discord.Interaction) -> bool:
    """A command works, and is answered, even where the bot cannot see or write."""
    rights, in_thread = interaction.app_permissions, isinstance(interaction.channel, discord.Thread)
    may_send = rights.send_messages_in_threads if in_thread else rights.send_messages
    return interaction.guild_id is None or rights.administrator or (rights.view_channel and may_send)


def _is_written(message: discord.Message) -> bool:
    is_person = not (message.author.bot or message.author.system or message.webhook_id)
    return is_person and message.type in (discord.MessageType.default, discord.MessageType.reply)


def may_read_content(client: discord.Client) -> bool:
    flags = client.application_flags
    return flags.gateway_message_content or flags.gateway_message_content_limited


def _own_ids(message: discord.Message, client: discord.Client) -> set[int]:
    """Discord gives a bot a role of the same name, which people often pick in its place."""
    role = message.guild.self_role if message.guild else None
    return {own.id for own in (client.user, role) if own}
