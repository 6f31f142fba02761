"""Who sent an event, and where. A conversation's key is the id of its channel or thread."""

import discord

from taskcard.platform import Sender


def sender_of(event: discord.Message | discord.Interaction) -> Sender:
    if isinstance(event, discord.Message):
        user, channel_id = event.author, event.channel.id
        is_direct = isinstance(event.channel, discord.DMChannel)
    else:
        user, channel_id = event.user, event.channel_id or 0
        # An app that a person has installed also gets commands from their DMs with other people.
        is_direct = isinstance(event.channel, discord.DMChannel) and not event.context.private_channel
    groups: list[int | None] = [channel_id]
    if event.guild:
        thread = event.channel if isinstance(event.channel, discord.Thread) else None
        home = thread.parent if thread else event.channel
        groups += [event.guild.id, thread.parent_id if thread else None, getattr(home, "category_id", None)]
    if isinstance(user, discord.Member):
        groups += [role.id for role in user.roles]
    keys = tuple(dict.fromkeys(str(group) for group in groups if group))
    return Sender(str(user.id), user.display_name, str(channel_id) if channel_id else None, keys, is_direct)


def is_snowflake(key: str) -> bool:
    return key.isascii() and key.isdecimal() and len(key) <= 20
