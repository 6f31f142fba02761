"""Where a first message to the bot may have been missed: places that the store does not know of."""

from functools import cached_property

import discord

from taskcard.platform import Intake
from taskcard_discord.addresses import groups_of, is_snowflake, written_at

ServerChannel = discord.TextChannel | discord.VoiceChannel | discord.StageChannel | discord.Thread


class UnlistedPlaces:
    """Told from the gateway's data and the allow list, with no call."""

    def __init__(self, client: discord.Client, intake: Intake, since: float) -> None:
        self._client, self._missed, self._since = client, intake.missed, since

    @cached_property
    def users(self) -> frozenset[str]:
        """An entry of the allow list does not say what it names, so any that is nothing else may be a user."""
        ids = set(filter(is_snowflake, self._missed.allowed_ids()))
        for guild in self._client.guilds:
            ids -= {str(each.id) for each in (guild, *guild.roles, *guild.channels, *guild.threads)}
        return frozenset(ids)

    def written_in(self, shard: int) -> list[int]:
        """The most recent first."""
        guilds = (guild for guild in self._client.guilds if guild.shard_id == shard)
        channels = (each for guild in guilds for each in (*guild.channels, *guild.threads))
        found = [each for each in channels if isinstance(each, ServerChannel) and self.is_worth_reading(each)]
        return [each.id for each in sorted(found, key=lambda each: each.last_message_id or 0, reverse=True)]

    def is_worth_reading(self, channel: ServerChannel) -> bool:
        if written_at(channel.last_message_id or 0) < self._since or not _may_read(channel):
            return False
        roles = {str(role.id) for role in channel.guild.roles}
        return self._missed.may_admit(groups_of(channel, channel.guild), self.users | roles)


def _may_read(channel: ServerChannel) -> bool:
    """Asked first, since too many refusals get the machine's address banned."""
    home = channel.parent if isinstance(channel, discord.Thread) else channel
    if not (home and channel.guild.me):
        return False
    rights, is_voice = home.permissions_for(channel.guild.me), isinstance(home, discord.channel.VocalGuildChannel)
    return rights.view_channel and rights.read_message_history and (rights.connect or not is_voice)
