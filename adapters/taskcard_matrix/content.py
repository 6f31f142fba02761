"""What a message holds: its sender's words, its file, what it replies to, and the thread before it."""

import asyncio
import re
from contextlib import suppress
from functools import partial

import nio
from nio.crypto.attachments import decrypt_attachment

from taskcard.platform import Extras, IncomingFile, PlatformError, Quote, QuoteKind, Rejected, read_limited
from taskcard_matrix.client import Client
from taskcard_matrix.events import Content, Event

_FILES = ("m.file", "m.image", "m.audio", "m.video")
_THREAD_EVENTS = 100
_MEDIA = re.compile(r"mxc://([^/]+)/([\w-]+)")
_QUOTED_BY_OLD_CLIENTS = re.compile(r"\A> (?:\* )?<@.*\n(?:>.*\n)*\n?")


def words_of(content: Content) -> str:
    """A file's `body` is its name, unless `filename` says otherwise."""
    if content.msgtype in _FILES:
        return content.body if content.filename not in ("", content.body) else ""
    return _QUOTED_BY_OLD_CLIENTS.sub("", content.body) if content.relation.in_reply_to else content.body


async def extras_of(client: Client, room: nio.MatrixRoom, event: Event, unreadable: str) -> Extras:
    """A file has a message of its own, and seldom a mention, so a reply to one brings the file along."""
    parent = None
    if event.replied_to:
        with suppress(PlatformError):
            parent = await client.event(room.room_id, event.replied_to)
    is_lost = event.replied_to and not (parent and parent.content.body)
    quotes = (_quote(client, room, parent, QuoteKind.REPLIED_TO),) if parent else ()
    with_files = [each for each in (event, parent) if each and each.content.msgtype in _FILES]
    files = tuple(_file(client, each.content, is_own=each is event) for each in with_files)
    earlier = partial(_earlier, client, room, event) if event.thread else None
    return Extras(quotes, files, (unreadable,) if is_lost else (), earlier)


async def _earlier(client: Client, room: nio.MatrixRoom, event: Event, after: str | None) -> list[Quote]:
    path = ("rooms", room.room_id, "relations", event.thread, "m.thread")
    page = await client.request("GET", "v1", *path, dir="b", limit=_THREAD_EVENTS)
    found = [await client.event(room.room_id, event.thread)]
    found += [client.read(room.room_id, raw) for raw in reversed(page["chunk"])]
    events = [each for each in found if each]
    ids = [each.event_id for each in events]
    start = ids.index(after) + 1 if after in ids else 0
    end = ids.index(event.event_id) if event.event_id in ids else None
    said = [each for each in events[start:end] if (each.sender, each.content.msgtype) != (client.me, "m.notice")]
    return [_quote(client, room, each, QuoteKind.EARLIER) for each in said]


def _quote(client: Client, room: nio.MatrixRoom, event: Event, kind: QuoteKind) -> Quote:
    edit = client.read(room.room_id, event.unsigned.get("m.relations", {}).get("m.replace", {}))
    content = edit.content.new_content if edit and edit.content.new_content and event.content.body else event.content
    name = f"[{content.filename or content.body}] " if content.msgtype in _FILES else ""
    author = room.user_name(event.sender) or event.sender
    return Quote(kind, author, name + words_of(content), event.sender == client.me)


def _file(client: Client, content: Content, *, is_own: bool) -> IncomingFile:
    async def fetch(limit: int) -> bytes:
        # Only the homeserver is ever dialled, whichever server the address names.
        if (media := _MEDIA.fullmatch(str(content.file.get("url", content.url)))) is None:
            raise Rejected("the file has no address")
        async with client.response("GET", ("v1", "media", "download", *media.groups()), {}, None) as response:
            data = await read_limited(response.content.iter_any(), limit)
        try:
            key = (sealed["key"]["k"], sealed["hashes"]["sha256"], sealed["iv"]) if (sealed := content.file) else ()
            return await asyncio.to_thread(decrypt_attachment, data, *key) if key else data
        except (KeyError, TypeError, ValueError, nio.EncryptionError):
            raise Rejected("the file could not be decrypted") from None

    name, size = content.filename or content.body, content.info.get("size")
    media_type, is_voice = str(content.info.get("mimetype") or ""), is_own and content.voice is not None
    return IncomingFile(name, media_type, size if isinstance(size, int) else None, fetch, is_voice)
