"""Whether someone can still see a channel, and with which roles. None of these requests needs a privileged intent."""

from typing import Any

import discord
from discord.http import Route

from taskcard.platform import Call, ChatGone, Lookups, Membership
from taskcard_discord.addresses import is_snowflake
from taskcard_discord.client import Rest
from taskcard_discord.errors import meaning

_UNKNOWN_MEMBER = 10007
_CHANNEL = "/channels/{channel_id}"
_PRIVATE_THREAD = discord.ChannelType.private_thread.value
_THREADS = (discord.ChannelType.news_thread.value, discord.ChannelType.public_thread.value, _PRIVATE_THREAD)


class Members:
    """It asks over REST, since the process may have no gateway, or another shard's."""

    def __init__(self, client: discord.Client, rest: Rest) -> None:
        self._client, self._rest = client, rest

    async def membership(self, user: str, conversation: str, lookups: Lookups) -> Membership:
        if not (is_snowflake(user) and is_snowflake(conversation)):
            raise ChatGone("not the ids of a Discord user and channel")
        channel = home = await lookups.get(self._get, _CHANNEL, channel_id=conversation)
        if not (server := channel.get("guild_id")):
            return Membership(True)
        member = await lookups.get(self._get, "/guilds/{guild_id}/members/{user_id}", guild_id=server, user_id=user)
        if member is None:
            return Membership(False)
        if channel["type"] in _THREADS:
            home = await lookups.get(self._get, _CHANNEL, channel_id=channel["parent_id"])
        rights = self._permissions(await lookups.get(self._get, "/guilds/{guild_id}", guild_id=server), home, member)
        can_see = rights.view_channel
        if can_see and channel["type"] == _PRIVATE_THREAD and not rights.manage_threads:
            path = _CHANNEL + "/thread-members/{user_id}"
            can_see = await lookups.get(self._get, path, channel_id=conversation, user_id=user) is not None
        groups = (conversation, server, home["id"], home.get("parent_id"), *member["roles"])
        return Membership(can_see, tuple(dict.fromkeys(filter(None, groups))))

    def _permissions(self, server: Any, channel: Any, member: Any) -> discord.Permissions:
        state = self._client._connection
        # No more than permissions need: discord.py would put the server's emojis in the client's cache.
        needed: Any = {key: server[key] for key in ("id", "owner_id", "roles")}
        guild = discord.Guild(data=needed, state=state)
        place = discord.TextChannel(state=state, guild=guild, data=channel)
        return place.permissions_for(discord.Member(data=member, guild=guild, state=state))

    async def _get(self, path: str, **ids: str) -> Any:
        """None if there is no such member."""
        try:
            return await self._rest.request(Route("GET", path, metadata=None, **ids))
        except discord.HTTPException as refusal:
            if refusal.code == _UNKNOWN_MEMBER:
                return None
            raise meaning(Call.MEMBERS, refusal.status, refusal.code) from None
