"""What `taskcard doctor` says of a Discord bot."""

import discord

from taskcard.platform import Finding
from taskcard_discord.client import LOGINS_KEPT_IN_RESERVE, Terms

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    pin_messages=True,
    attach_files=True,
)


def findings(user: str, application: discord.AppInfo, terms: Terms, shard_count: int | None) -> list[Finding]:
    invite = discord.utils.oauth_url(application.id, permissions=PERMISSIONS)
    found = [Finding(True, f"The token belongs to {user}."), Finding(True, f"Invite it to a server: {invite}")]
    if not (application.flags.gateway_message_content or application.flags.gateway_message_content_limited):
        lack = "In servers, the agent cannot read a thread's earlier messages or the message that someone replies to."
        mend = "To let it, switch on Message Content Intent under Bot in the developer portal, and restart."
        found.append(Finding(True, f"{lack} {mend}", is_aside=True))
    mend = "If the bot says that it lacks the right to read a message, give it Read Message History in that channel."
    found.append(Finding(True, mend, is_aside=True))
    if not application.approximate_guild_count:
        found.append(Finding(False, "The bot is in no server yet. Open the invite link."))
    if application.interactions_endpoint_url:
        mend = "Clear Interactions Endpoint URL under General Information in the developer portal."
        found.append(Finding(False, f"Discord sends clicks and commands to a web address instead of here. {mend}"))
    if terms.logins_left <= LOGINS_KEPT_IN_RESERVE:
        wait = f"{terms.reset_seconds / 60:.0f} min"
        mend = f"Look for a copy of the bot that keeps restarting. It can connect again in about {wait}."
        found.append(Finding(False, f"Only {terms.logins_left} of today's logins are left. {mend}"))
    if shard_count and shard_count < terms.shards:
        found.append(Finding(False, f"Discord wants more shards. Set TASKCARD_DISCORD_SHARD_COUNT to {terms.shards}."))
    return found
