"""What a person does in a Telegram client."""

import re
import uuid
from dataclasses import dataclass

from .content import MAX_TEXT_CODE_POINTS, parse_text

CAPTIONED = {"animation", "audio", "document", "paid_media", "photo", "video", "voice"}


@dataclass(frozen=True)
class Answer:
    """The bot's answerCallbackQuery, which only the presser sees."""

    text: str
    show_alert: bool
    url: str | None


def start_payload(url, bot):
    """Return the payload of a valid deep link to the bot, or None."""
    link = re.fullmatch(rf"(?:https://)?t\.me/{bot.username}\?start=([\w-]{{1,64}})", url or "", re.ASCII)
    return link and link[1]


class User:
    def __init__(self, telegram, user_id, name, username=None, language=None, is_bot=False):
        self.telegram, self.id, self.name, self.username = telegram, user_id, name, username
        self.language, self.is_bot = language, is_bot
        self.answers = []
        telegram.users[user_id] = self

    def __repr__(self):
        return f"<{self.name} {self.id}>"

    @property
    def chat(self):
        """The private chat with the bot."""
        return self.telegram.chats[self.id]

    async def send(self, text, chat=None, *, topic=None, reply_to=None, anonymous=False, html=False, **fields):
        """Write in a chat (the private one by default) and return the message; privacy mode may hide it.

        `fields` are further ones of the API's Message. Beside media, the text is its caption.
        """
        chat = chat or self.chat
        assert not chat.migrated_to, "this group has become a supergroup"
        assert not chat.private or chat.bot_status != "kicked", "unblock the bot first"
        if chat.private:
            chat.bot_status = "member"
        elif self not in chat.members:
            chat.members.append(self)
        text, entities = parse_text(text, "html" if html else None) if text else ("", [])
        if text and fields.keys() & CAPTIONED:
            fields |= {"caption": text, "caption_entities": entities}
            text, entities = "", []
        message = chat.add(
            self.telegram.anonymous_admin if anonymous else self,
            text=text,
            entities=entities,
            topic=reply_to.topic if reply_to else topic,
            reply_to=reply_to,
            extra={"sender_chat": chat.to_json()} if anonymous else fields,
        )
        chat.deliver(message)
        return message

    async def paste(self, text, chat=None, **where):
        """Send a text of any length, cut at the limit as the apps do."""
        starts = range(0, len(text), MAX_TEXT_CODE_POINTS)
        return [await self.send(text[start : start + MAX_TEXT_CODE_POINTS], chat, **where) for start in starts]

    async def send_album(self, caption, media, chat=None, **where):
        """Each item is a message of its own, and only the first has the caption."""
        album = {"media_group_id": str(uuid.uuid4().int >> 65)}
        return [await self.send("" if n else caption, chat, **where, **album, **each) for n, each in enumerate(media)]

    async def forward(self, message, chat=None, *, hidden=False, **where):
        """With `hidden`, its author lets no forward link to their account."""
        author = message.sender
        origin = {"type": "hidden_user", "sender_user_name": author.name}
        origin = origin if hidden else {"type": "user", "sender_user": author.to_json()}
        fields = {"forward_origin": origin | {"date": message.date}} | message.extra
        return await self.send(message.text, chat, **where, **fields)

    async def reply(self, message, text):
        """Reply to a message, which is also how a ForceReply prompt is answered."""
        return await self.send(text, message.chat, reply_to=message)

    async def edit(self, message, text):
        message.chat.change(message, *parse_text(text), None)
        message.chat.deliver(message, "edited_message")

    async def delete(self, message):
        """Delete any message; as on Telegram, the bot is not told."""
        message.chat.remove(message.chat.by_id[message.id])

    async def unpin(self, message):
        message.chat.pin_ids.remove(message.id)

    async def follow(self, url):
        """Open a deep link, from `message.button(label).url` or `answer.url`, and press Start."""
        payload = start_payload(url, self.telegram.bot)
        assert payload, f"{url!r} is not a valid deep link to the bot"
        return await self.send(f"/start {payload}")

    async def press(self, message, label=None, *, data=None, inaccessible=False, wait=True):
        """Press a button by label, or send raw data, and return the bot's Answer (None with wait=False).

        A copy from `chat.history` serves as a stale message. A URL button is followed, as by `follow`.
        """
        if label is not None:
            button = message.button(label)
            if button.url:
                return await self.follow(button.url)
            data = button.data
        assert data is not None, "give a label or data"
        chat, query_id = message.chat, str(uuid.uuid4().int >> 65)
        current = chat.by_id[message.id]
        stub = {"chat": chat.to_json(), "message_id": message.id, "date": 0}
        query = {"id": query_id, "from": self.to_json(), "chat_instance": str(chat.id), "data": data}
        self.telegram.open_queries[query_id] = self
        self.telegram.updates.add(
            "callback_query", query | {"message": stub if inaccessible or current.deleted else current.to_json()}
        )
        return await self.telegram.until(lambda: self.telegram.answers.get(query_id)) if wait else None

    async def block(self):
        self.chat.kick_bot()

    async def unblock(self):
        self.chat.add_bot()

    def to_json(self):
        optional = {"username": self.username, "language_code": self.language}
        body = {"id": self.id, "is_bot": self.is_bot, "first_name": self.name}
        return body | {key: value for key, value in optional.items() if value}
