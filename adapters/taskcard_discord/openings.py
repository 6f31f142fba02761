"""Events after which a card that Discord refused is worth another try."""

from collections.abc import Callable, Iterable

import discord

from taskcard.delivery.delivery import Delivery


class Openings:
    def __init__(self, client: discord.Client, delivery: Delivery) -> None:
        self._client = client
        self._delivery = delivery

    @property
    def events(self) -> dict[str, Callable[..., None]]:
        return {
            "thread_join": self._on_thread_join,
            "raw_thread_update": self._on_thread_update,
            "guild_join": self._on_new_rights,
            "guild_channel_update": self._on_channel_update,
            "guild_role_update": self._on_role_update,
            "member_update": self._on_member_update,
        }

    def _on_thread_join(self, thread: discord.Thread) -> None:
        """discord.py forgets an archived thread, so one that reopens looks new."""
        if not thread.archived:
            self._delivery.heard_from(str(thread.id))

    def _on_thread_update(self, event: discord.RawThreadUpdateEvent) -> None:
        if not event.data["thread_metadata"]["archived"]:
            self._delivery.heard_from(str(event.thread_id))

    def _on_channel_update(self, before: discord.abc.GuildChannel, after: discord.abc.GuildChannel) -> None:
        me = after.guild.me
        if me and _gains(before.permissions_for(me), after.permissions_for(me)):
            self._try_again([after, *(thread for thread in after.guild.threads if thread.parent_id == after.id)])

    def _on_role_update(self, before: discord.Role, after: discord.Role) -> None:
        me = after.guild.me
        if me and after in me.roles and _gains(before.permissions, after.permissions):
            self._on_new_rights(after.guild)

    def _on_member_update(self, before: discord.Member, after: discord.Member) -> None:
        if after == self._client.user and before.roles != after.roles:
            self._on_new_rights(after.guild)

    def _on_new_rights(self, guild: discord.Guild) -> None:
        self._try_again([*guild.channels, *guild.threads])

    def _try_again(self, channels: Iterable[discord.abc.Snowflake]) -> None:
        for channel in channels:
            self._delivery.rights_changed(str(channel.id))


def _gains(before: discord.Permissions, after: discord.Permissions) -> bool:
    return not after.is_subset(before)
