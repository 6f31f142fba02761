"""What people see in a message, as text and a list of files."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import unquote

import discord

from taskcard.platform import is_ours

AnyMessage = discord.Message | discord.MessageSnapshot

_MARKUP = re.compile(
    r"```.+?```|``.+?``|`[^`]+`"  # code, in which Discord draws none of the rest
    r"|<(?:@[!&]?|#)(?P<id>[0-9]{1,20})>"
    r"|<(?:a?(?P<emoji>:\w+:)|(?P<command>/[-\w ]{1,98}):)[0-9]{1,20}>"
    r"|<t:(?P<time>-?[0-9]{1,10})(?::[tTdDfFsSR])?>",
    re.DOTALL,
)


class File(NamedTuple):
    name: str
    url: str
    media_type: str = ""
    size: int | None = None


def with_names(text: str, names: Mapping[int, str]) -> str:
    """Ids and timestamps as people read them. Markdown stays, and with it the target of a masked link."""

    def drawn(match: re.Match[str]) -> str:
        if match["id"]:
            return names.get(int(match["id"]), match[0])
        if match["time"]:
            return _time(datetime.fromtimestamp(int(match["time"]), UTC))
        return match["emoji"] or match["command"] or match[0]

    return _MARKUP.sub(drawn, text)


def names_in(message: discord.Message) -> dict[int, str]:
    names = {user.id: f"@{user.display_name}" for user in message.mentions}
    names |= {role.id: f"@{role.name}" for role in message.role_mentions}
    return names | {channel.id: f"#{channel.name}" for channel in message.channel_mentions}


def text_of(message: AnyMessage) -> str:
    """All of a message that is quoted, with its files by name."""
    lines = [message.content, embedded_text(message)]
    lines += [f"[file: {file.name}]" for file in _own_files(message)]
    lines += [f"[sticker: {sticker.name}]" for sticker in message.stickers]
    if isinstance(message, discord.MessageSnapshot):
        return _joined(lines)
    if message.is_system():
        lines[0] = message.system_content
    lines += [f"[forwarded]\n{text}" for text in map(text_of, message.message_snapshots) if text]
    lines += [f"[reaction: {reaction.emoji} x{reaction.count}]" for reaction in message.reactions]
    return with_names(_joined(lines), names_in(message))


def embedded_text(message: AnyMessage) -> str:
    """Of its embeds, components and poll, and the descriptions of its files."""
    lines = [_embed_text(embed) for embed in _shown_embeds(message)]
    for part in _walk(message.components):
        if not is_ours(getattr(part, "custom_id", None) or ""):
            fields = ("content", "label", "placeholder", "description", "url")
            lines.append(_joined((getattr(part, field, None) for field in fields), " "))
    lines += [f"[{each.filename} shows: {each.description}]" for each in message.attachments if each.description]
    if isinstance(message, discord.Message) and (poll := message.poll):
        lines += [f"[poll] {poll.question}", *(f"- {each.text} (votes: {each.vote_count})" for each in poll.answers)]
    return with_names(_joined(lines), {})


def files_of(message: discord.Message) -> list[File]:
    return [file for part in _with_forwards(message) for file in _own_files(part)]


def is_blank(message: discord.Message) -> bool:
    """As a message is whose content Discord withholds."""
    return not (message.poll or message.is_system()) and not any(
        part.content or part.attachments or part.embeds or part.components or part.stickers
        for part in _with_forwards(message)
    )


def _with_forwards(message: discord.Message) -> list[AnyMessage]:
    return [message, *message.message_snapshots]


def _own_files(message: AnyMessage) -> list[File]:
    files = [File(each.filename, each.url, each.content_type or "", each.size) for each in message.attachments]
    # A picture's own address may be anywhere. Its proxy address is Discord's copy, which is what people are shown.
    for embed in _shown_embeds(message):
        picture = embed.thumbnail if embed.type in ("image", "gifv") else embed.image
        files += [File(_last_part(picture.proxy_url), picture.proxy_url)] if picture.proxy_url else []
    attached = {each.id for each in message.attachments}
    for part in _walk(message.components):
        if (media := getattr(part, "media", None)) and media.attachment_id not in attached:
            url = media.url if media.attachment_id else media.proxy_url or ""
            files.append(File(_last_part(media.url), url, media.content_type or ""))
    return files


def _shown_embeds(message: AnyMessage) -> list[discord.Embed]:
    return [] if message.flags.suppress_embeds else message.embeds


def _embed_text(embed: discord.Embed) -> str:
    lines = [embed.provider.name, _joined([embed.author.name, embed.author.url], " "), embed.title, embed.url]
    lines += [embed.description, *(f"{field.name}: {field.value}" for field in embed.fields), embed.footer.text]
    return _joined([*lines, _time(embed.timestamp) if embed.timestamp else "", embed.video.url and "[video]"])


def _walk(components: Iterable[Any]) -> Iterator[Any]:
    for part in filter(None, components):
        yield part
        for field in ("children", "items", "options"):
            yield from _walk(getattr(part, field, ()))
        yield from _walk([getattr(part, "accessory", None)])


def _last_part(url: str) -> str:
    return unquote(url.partition("?")[0].rpartition("/")[2])


def _time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def _joined(parts: Iterable[str | None], separator: str = "\n") -> str:
    return separator.join(filter(None, parts))
