"""Who sent an event, and where. A conversation's key is the id of its channel or thread."""

from typing import Any

import discord

from taskcard.platform import Person, Sender

_REPLY = discord.MessageType.reply


def sender_of(event: discord.Message | discord.Interaction) -> Sender:
    if isinstance(event, discord.Message):
        user, channel_id = event.author, event.channel.id
        is_direct = isinstance(event.channel, discord.DMChannel)
    else:
        user, channel_id = event.user, event.channel_id or 0
        # An app that a person has installed also gets commands from their DMs with other people.
        is_direct = isinstance(event.channel, discord.DMChannel) and not event.context.private_channel
    groups = groups_of(event.channel, event.guild) if event.guild else []
    roles = [str(role.id) for role in user.roles] if isinstance(user, discord.Member) else []
    keys = tuple(dict.fromkeys([*([str(channel_id)] if channel_id else []), *groups, *roles]))
    reference = event.reference if isinstance(event, discord.Message) and event.type is _REPLY else None

    async def moderates(conversation: str) -> bool:
        return conversation == str(channel_id) and manages_messages(event)

    return Sender(
        str(user.id),
        user.display_name,
        str(channel_id) if channel_id else None,
        keys,
        is_direct,
        handle=user.name,
        mentioned=mentioned_in(event) if isinstance(event, discord.Message) else _resolved_people(event.data or {}),
        replied_to=str(reference.message_id) if reference else None,
        moderates=moderates,
    )


def groups_of(channel: discord.abc.Snowflake | None, guild: discord.Guild) -> list[str]:
    """The ids that admit or deny everyone who writes there."""
    thread = channel if isinstance(channel, discord.Thread) else None
    category = getattr(thread.parent if thread else channel, "category_id", None)
    return [str(each) for each in (channel and channel.id, guild.id, thread and thread.parent_id, category) if each]


def manages_messages(event: discord.Message | discord.Interaction) -> bool:
    """Whether its sender may, in the channel or thread where it happened."""
    if isinstance(event, discord.Interaction):
        return event.guild_id is not None and (event.permissions.manage_messages or event.permissions.administrator)
    try:
        return isinstance(event.author, discord.Member) and event.channel.permissions_for(event.author).manage_messages
    except discord.ClientException:  # a thread whose channel is unknown
        return False


def mentioned_in(message: discord.Message) -> tuple[Person, ...]:
    """Discord also lists the author of what a reply pings, whom the text does not name."""
    named = (user for user in message.mentions if not user.bot and user.id in message.raw_mentions)
    return tuple(Person(user.display_name, str(user.id)) for user in named)


def resolved_name(resolved: Any, key: str) -> str:
    """Of a user whom a command's text mentions."""
    user = resolved["users"][key]
    return str(resolved.get("members", {}).get(key, {}).get("nick") or user.get("global_name") or user["username"])


def _resolved_people(data: Any) -> tuple[Person, ...]:
    resolved = data.get("resolved", {})
    people = (key for key, user in resolved.get("users", {}).items() if not user.get("bot"))
    return tuple(Person(resolved_name(resolved, key), key) for key in people)


def is_snowflake(key: str) -> bool:
    return key.isascii() and key.isdecimal() and len(key) <= 20


def written_at(snowflake: int) -> float:
    return discord.utils.snowflake_time(snowflake).timestamp()
