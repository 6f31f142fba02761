"""All that people see in a message besides its sender's own words.

It is read as the API's JSON, in which a message, a reply from another chat and a rich message's blocks name their
media alike, and which has the fields that the library does not know yet.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from telegram import Bot, Message

from taskcard.platform import Extras, IncomingFile, Quote, QuoteKind, Words
from taskcard_telegram import files, formatting
from taskcard_telegram.formatting import Json

# For each field, the name and media type of a file that states none.
_FILES = {
    "photo": ("photo.jpg", "image/jpeg"),
    "animation": ("animation.mp4", "video/mp4"),
    "document": ("file", ""),
    "audio": ("audio.mp3", "audio/mpeg"),
    "video": ("video.mp4", "video/mp4"),
    "voice": ("voice.ogg", "audio/ogg"),
    "voice_note": ("voice.ogg", "audio/ogg"),
    "video_note": ("video-note.mp4", "video/mp4"),
}
_SPOKEN = ("voice", "video_note")
# For each field, those of its own that people see.
_SHOWN = {
    "sticker": ("emoji",),
    "poll": ("question", "description", "explanation"),
    "contact": ("first_name", "last_name", "phone_number", "vcard"),
    "venue": ("title", "address"),
    "location": ("latitude", "longitude"),
    "dice": ("emoji", "value"),
    "game": ("title", "description", "text"),
    "invoice": ("title", "description"),
    "link": ("url",),
}


def is_own(message: Message) -> bool:
    """What an inline bot posts in a person's name was written by that bot."""
    return message.forward_origin is None and message.via_bot is None


def own_words(message: Message) -> str:
    return formatting.text_of(message.to_dict()).strip() if is_own(message) else ""


def replied_to(message: Message) -> Message | None:
    """In a topic, every message quotes the one that opened it."""
    quoted = message.reply_to_message
    return quoted if quoted and quoted.forum_topic_created is None else None


def replied_checklist(message: Message) -> str:
    source = replied_to(message) or message.external_reply
    if source is None or source.checklist is None:
        return ""
    return formatting.checklist_text(source.checklist.to_dict(), message.reply_to_checklist_task_id)


def extras_of(messages: Sequence[Message], bot: Bot, words: Words, *, with_reply: bool = True) -> Extras:
    """Of the parts of one message. Each of them repeats what the first replies to."""
    reader = _Reader(bot, words)
    for message in messages:
        reader.read(message)
    if with_reply:
        reader.read_reply(messages[0])
    return Extras(tuple(reader.quotes), tuple(reader.files), tuple(reader.unsupported))


class _Reader:
    def __init__(self, bot: Bot, words: Words) -> None:
        self._bot, self._words = bot, words
        self.quotes: list[Quote] = []
        self.files: list[IncomingFile] = []
        self.unsupported: list[str] = []

    def read(self, message: Message) -> None:
        data, count = message.to_dict(), self._count()
        text = formatting.text_of(data)
        if not is_own(message):
            self._quote(QuoteKind.FORWARDED if message.forward_origin else QuoteKind.EMBEDDED, data, text)
        else:
            self._take_files(data, own=True)
            if shown := "\n".join(_described(data)):
                self.quotes.append(Quote(QuoteKind.EMBEDDED, "", shown))
        if not text and self._count() == count:
            self.unsupported.append(self._words.say("this message"))

    def read_reply(self, message: Message) -> None:
        if message.reply_to_story:
            self.unsupported.append(self._words.say("a story"))
        if source := replied_to(message) or message.external_reply:
            data = source.to_dict()
            options = data.get("poll", {}).get("options", ())
            chosen = [each["text"] for each in options if each.get("persistent_id") == message.reply_to_poll_option_id]
            text = formatting.text_of(message.quote.to_dict()) if message.quote else replied_checklist(message)
            self._quote(QuoteKind.REPLIED_TO, data, text or "".join(chosen[:1]) or formatting.text_of(data))

    def _count(self) -> int:
        return len(self.quotes) + len(self.files) + len(self.unsupported)

    def _quote(self, kind: QuoteKind, data: Json, text: str) -> None:
        """It names its files, so that the model knows whose they are."""
        first = len(self.files)
        self._take_files(data, own=False)
        lines = [text, *_described(data), *(f"📎 {file.name}" for file in self.files[first:])]
        if shown := "\n".join(filter(None, lines)):
            author = _author(data)
            name = author.get("title") or f"{author.get('first_name', '')} {author.get('last_name', '')}".strip()
            self.quotes.append(Quote(kind, name, shown, is_ours=author.get("id") == self._bot.id))

    def _take_files(self, data: Json, *, own: bool) -> None:
        say = self._words.say
        closed = {
            "story": say("a story"),
            "paid_media": say("paid media"),
            "giveaway": say("a giveaway"),
            "giveaway_winners": say("a giveaway"),
        }
        self.unsupported += [name for key, name in closed.items() if key in data]
        for holder in _holders(data):
            # An animation repeats itself as a document, and a live photo as a photo.
            holder = {"photo": holder.get("live_photo", {}).get("photo")} | holder
            if key := next((key for key in _FILES if holder.get(key)), None):
                file = max(holder[key], key=lambda size: size["width"]) if key == "photo" else holder[key]
                name, media_type = _FILES[key]
                self.files.append(
                    IncomingFile(
                        file.get("file_name", name),
                        file.get("mime_type", media_type),
                        file.get("file_size"),
                        partial(files.download, self._bot, file["file_id"]),
                        is_voice=own and key in _SPOKEN,
                    )
                )


def _holders(data: Json) -> list[Json]:
    """Each place in a message that may hold media."""
    poll = data.get("poll", {})
    in_poll = [each["media"] for each in (poll, *poll.get("options", ())) if "media" in each]
    return [data, *in_poll, *formatting.blocks_in(data.get("rich_message", {}).get("blocks", ()))]


def _described(data: Json) -> Iterator[str]:
    for holder in _holders(data):
        for key, fields in _SHOWN.items():
            if thing := holder.get(key):
                yield f"{key.capitalize()}: " + ", ".join(str(thing[field]) for field in fields if field in thing)
                yield from (f"- {each['text']} (votes: {each['voter_count']})" for each in thing.get("options", ()))
    if (url := data.get("link_preview_options", {}).get("url")) and url not in formatting.text_of(data):
        yield f"Link preview: {url}"
    for row in data.get("reply_markup", {}).get("inline_keyboard", ()):
        yield from (f"Button: [{button['text']}]({button['url']})" for button in row if "url" in button)


def _author(data: Json) -> Json:
    """A user or a chat."""
    if origin := data.get("forward_origin") or data.get("origin"):
        hidden = {"title": origin.get("sender_user_name")}
        return origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat") or hidden
    return data.get("via_bot") or data.get("sender_chat") or data.get("from") or {}
