"""Who sent an event, and where. A conversation's key is the id of its channel or thread."""

import discord

from taskcard.platform import Sender


def sender_of(event: discord.Message | discord.Interaction) -> Sender:
    if isinstance(event, discord.Message):
        user, channel_id = event.author, event.channel.id
    else:
        user, channel_id = event.user, event.channel_id or 0
    groups: list[int | None] = [channel_id]
    if event.guild:
        thread = event.channel if isinstance(event.channel, discord.Thread) else None
        home = thread.parent if thread else event.channel
        groups += [event.guild.id, thread.parent_id if thread else None, getattr(home, "category_id", None)]
    if isinstance(user, discord.Member):
        groups += [role.id for role in user.roles]
    keys = tuple(dict.fromkeys(str(group) for group in groups if group))
    return Sender(str(user.id), user.display_name, str(channel_id) if channel_id else None, keys)


def is_snowflake(key: str) -> bool:
    return key.isascii() and key.isdecimal() and len(key) <= 20
