"""From the text that Discord sends to the text that the person saw themselves type."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import discord

from taskcard.interactions.commands import read_command
from taskcard.views.card import SEPARATOR

_MENTION = re.compile(r"<(?:@[!&]?|#)([0-9]{1,20})>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)[0-9]{1,20}>")


def message_text(content: str, message: discord.Message, own_ids: Collection[int]) -> str:
    """Without the mention of the bot, and the comma or colon after that."""
    names = {user.id: f"@{user.display_name}" for user in message.mentions}
    names |= {role.id: f"@{role.name}" for role in message.role_mentions}
    names |= {channel.id: f"#{channel.name}" for channel in message.channel_mentions}
    for own_id in own_ids:
        content = re.sub(rf"<@[!&]?{own_id}>[,:]?[^\S\n]*", "", content)
    return _with_names(content, names).strip()


def command_text(text: str, data: Any) -> str:
    """Discord lists whom and what a command's text mentions in the interaction's data."""
    # A suggestion that was picked and then touched arrives as its label, "done 3 · Buy milk".
    start = text.partition(SEPARATOR)[0]
    if (command := read_command(start)) and command.ids.all and not command.text:
        return start
    resolved, names = data.get("resolved", {}), {}
    for key, user in resolved.get("users", {}).items():
        nick = resolved.get("members", {}).get(key, {}).get("nick")
        names[int(key)] = f"@{nick or user.get('global_name') or user['username']}"
    for kind, sign in ("roles", "@"), ("channels", "#"):
        names |= {int(key): sign + named["name"] for key, named in resolved.get(kind, {}).items() if named.get("name")}
    return _with_names(text, names)


def _with_names(text: str, names: Mapping[int, str]) -> str:
    return _MENTION.sub(lambda match: names.get(int(match[1]), match[0]), _CUSTOM_EMOJI.sub(r"\1", text))
