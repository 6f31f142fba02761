"""Chats and their messages, as people see them and as the bot is told of them."""

import copy
import itertools
import time
from dataclasses import dataclass, field

from .content import DETECTED, covered_text
from .errors import bad_request, forbidden

ADMIN_RIGHTS = """can_be_edited is_anonymous can_manage_chat can_delete_messages can_manage_video_chats
    can_restrict_members can_promote_members can_change_info can_invite_users can_post_stories can_edit_stories
    can_delete_stories"""


@dataclass(frozen=True)
class Button:
    label: str
    data: str | None
    url: str | None
    style: str | None


@dataclass(eq=False, repr=False)
class Message:
    chat: "Chat"
    id: int
    sender: object
    text: str = ""
    entities: list = field(default_factory=list)
    markup: dict | None = None
    topic: int | None = None
    reply_to: "Message | None" = None
    silent: bool = False
    link_preview: bool = True
    service: dict | None = None
    files: dict = field(default_factory=dict)  # the bytes of each that the bot uploaded, by name
    extra: dict = field(default_factory=dict)
    date: int = field(default_factory=lambda: int(time.time()))
    edits: int = 0
    deleted: bool = False

    def __repr__(self):
        return f"<{self.id} {self.sender.name}: {self.service or self.text!r} {self.labels or ''}>"

    @property
    def from_bot(self):
        return self.sender is self.chat.telegram.bot

    @property
    def rows(self):
        return [
            [Button(each["text"], each.get("callback_data"), each.get("url"), each.get("style")) for each in row]
            for row in (self.markup or {}).get("inline_keyboard", [])
        ]

    @property
    def buttons(self):
        return [button for row in self.rows for button in row]

    @property
    def labels(self):
        return [button.label for button in self.buttons]

    def button(self, label):
        """Return the button with this label, or else the only one whose label contains it."""
        found = [each for each in self.buttons if each.label == label]
        found = found or [each for each in self.buttons if label in each.label]
        assert len(found) == 1, f"expected one button {label!r} among {self.labels}"
        return found[0]

    @property
    def force_reply(self):
        return bool((self.markup or {}).get("force_reply"))

    def spans(self, kind):
        """Return the texts under entities of one type, such as "bold"."""
        return [covered_text(self.text, entity) for entity in self.entities if entity["type"] == kind]

    @property
    def auto_links(self):
        """(type, text) of what Telegram by itself turned into a mention, command, hashtag or link."""
        return [(each["type"], covered_text(self.text, each)) for each in self.entities if each["type"] in DETECTED]

    @property
    def mentioned(self):
        """Ids of the users that the text mentions; a username that nobody here has stays "@name"."""
        known = {f"@{user.username}".lower(): user.id for user in self.chat.telegram.users.values() if user.username}
        by_name = {known.get(name.lower(), name) for name in self.spans("mention")}
        return by_name | {entity["user"]["id"] for entity in self.entities if entity["type"] == "text_mention"}

    @property
    def pings(self):
        """Those mentioned and, in a group, the author replied to."""
        replied = self.reply_to and not self.chat.private and not self.reply_to.from_bot
        return self.mentioned | ({self.reply_to.sender.id} if replied else set())

    @property
    def thread_id(self):
        if self.topic or self.chat.type != "supergroup" or not self.reply_to:
            return self.topic
        return self.reply_to.thread_id or self.reply_to.id

    def to_json(self, nested=False):
        # Within a topic, a message that answers nothing arrives as a reply to the topic's first message.
        parent = self.reply_to or (self.chat.by_id[self.topic] if self.topic not in (None, self.id) else None)
        optional = {
            "text": self.text,
            "entities": self.entities,
            "reply_markup": self.markup if self.rows else None,
            "message_thread_id": self.thread_id,
            "is_topic_message": bool(self.topic),
            "edit_date": int(time.time()) if self.edits else None,
            "reply_to_message": parent.to_json(nested=True) if parent and not nested else None,
        }
        body = {"message_id": self.id, "date": self.date, "chat": self.chat.to_json(), "from": self.sender.to_json()}
        return body | {key: value for key, value in optional.items() if value} | (self.service or {}) | self.extra


class Chat:
    """A private chat, group or supergroup. Set `can_send = False` to take the bot's right to write."""

    def __init__(self, telegram, chat_id, chat_type, members, title=None, forum=False):
        self.banned = []
        self.telegram, self.id, self.type, self.title, self.forum = telegram, chat_id, chat_type, title, forum
        self.members = list(members)  # the first one owns the chat
        self.admins = {}  # for each person, whether they may delete messages
        self.bot_status = "left" if self.private else "member"
        self.can_pin = self.private
        self.can_send = self.can_send_documents = True
        self.migrated_to = None
        self.closed_topics = set()
        self.by_id = {}
        self.history = []  # a frozen copy of every version of every message
        self.pin_ids = []
        self._ids = itertools.count(2)  # 1 is the General topic
        telegram.chats[chat_id] = self

    def __repr__(self):
        return f"<{self.type} {self.id} {self.messages} pinned={self.pin_ids}>"

    @property
    def private(self):
        return self.type == "private"

    @property
    def messages(self):
        """What is in the chat now, oldest first, without service messages."""
        return [each for each in self.by_id.values() if not each.deleted and not each.service]

    @property
    def bot_messages(self):
        return [each for each in self.messages if each.from_bot]

    @property
    def service_messages(self):
        """Lines such as "pinned a message"; `silent` tells whether they notified anyone."""
        return [each for each in self.by_id.values() if not each.deleted and each.service]

    @property
    def pinned(self):
        return [self.by_id[message_id] for message_id in self.pin_ids]

    @property
    def ever_shown(self):
        """Every text and button label that the bot has shown here, as one string."""
        return "\n".join(text for each in self.history if each.from_bot for text in [each.text, *each.labels])

    def promote(self, user, can_delete=True):
        self.admins[user] = can_delete

    def promote_bot(self, can_pin=True):
        self.set_bot_status("administrator", can_pin)

    def add_bot(self):
        """Make the bot a plain member: after a kick, or to demote it."""
        self.set_bot_status("member")

    def kick_bot(self):
        self.set_bot_status("kicked")

    def new_topic(self, name="Topic"):
        """Open a forum topic and return its id."""
        assert self.forum, "only a forum has topics"
        message = self.add(self.members[0], service={"forum_topic_created": {"name": name, "icon_color": 7322096}})
        message.topic = message.id
        self.deliver(message)
        return message.id

    def close_topic(self, topic):
        self.closed_topics.add(topic)
        self.announce(self.members[0], {"forum_topic_closed": {}}, topic=topic)

    def reopen_topic(self, topic):
        self.closed_topics.remove(topic)
        self.announce(self.members[0], {"forum_topic_reopened": {}}, topic=topic)

    def delete_topic(self, topic):
        for message in self.by_id.values():
            if message.topic == topic:
                self.remove(message)

    def migrate(self, announce=True):
        """Turn a basic group into a supergroup and return it; with announce=False the bot misses the news."""
        assert self.type == "group", "only a basic group migrates"
        new = self.migrated_to = self.telegram.group(*self.members, title=self.title)
        new.bot_status, new.can_pin = self.bot_status, self.can_pin
        if announce:
            self.announce(self.members[0], {"migrate_to_chat_id": new.id})
            new.announce(self.members[0], {"migrate_from_chat_id": self.id})
        return new

    def add(self, sender, **fields):
        message = Message(self, next(self._ids), sender, **fields)
        self.by_id[message.id] = message
        self.history.append(copy.copy(message))
        return message

    def change(self, message, text, entities, markup):
        message.text, message.entities, message.markup = text, entities, markup
        message.edits += 1
        self.history.append(copy.copy(message))

    def remove(self, message):
        message.deleted = True
        if message.id in self.pin_ids:
            self.pin_ids.remove(message.id)

    def announce(self, sender, service, **fields):
        self.deliver(self.add(sender, service=service, **fields))

    def deliver(self, message, kind="message"):
        if self._bot_hears(message):
            self.telegram.updates.add(kind, message.to_json())

    def _bot_hears(self, message):
        if self.bot_status in {"left", "kicked"}:
            return False
        if self.private or message.service or self.bot_status == "administrator" or not self.telegram.privacy_mode:
            return True
        if message.reply_to and message.reply_to.from_bot:
            return True
        commands = message.spans("bot_command")
        if not commands or not message.text.startswith(commands[0]):
            return False
        if addressee := commands[0].partition("@")[2]:
            return addressee.lower() == self.telegram.bot.username.lower()
        by_bots = [each for each in self.history if each.sender.is_bot and not each.extra and not each.edits]
        return bool(by_bots) and by_bots[-1].from_bot

    def set_bot_status(self, status, can_pin=False):
        old = self.member_json(self.telegram.bot)
        self.bot_status, self.can_pin = status, can_pin or self.private
        change = {"chat": self.to_json(), "from": self.members[0].to_json(), "date": int(time.time())}
        new = self.member_json(self.telegram.bot)
        self.telegram.updates.add("my_chat_member", change | {"old_chat_member": old, "new_chat_member": new})

    def require_access(self):
        if self.migrated_to:
            raise bad_request("group chat was upgraded to a supergroup chat", migrate_to_chat_id=self.migrated_to.id)
        if self.bot_status == "kicked":
            raise forbidden(
                "bot was blocked by the user" if self.private else f"bot was kicked from the {self.type} chat"
            )
        if self.bot_status == "left":
            raise forbidden(
                "bot can't initiate conversation with a user"
                if self.private
                else f"bot is not a member of the {self.type} chat"
            )

    def find(self, message_id, missing):
        message = self.by_id.get(message_id)
        if message is None or message.deleted:
            raise bad_request(f"message {missing} not found")
        return message

    def member_json(self, user):
        if user is self.telegram.bot:
            status = self.bot_status
        elif user not in self.members:
            status = "kicked" if user in self.banned else "left"
        elif user in self.admins:
            status = "administrator"
        else:
            status = "creator" if user is self.members[0] and not self.private else "member"
        details = {
            "administrator": dict.fromkeys(ADMIN_RIGHTS.split(), False)
            | {"can_manage_chat": True, "can_pin_messages": self.can_pin}
            | {"can_delete_messages": self.admins.get(user, False)},
            "creator": {"is_anonymous": False},
            "kicked": {"until_date": 0},
        }
        return {"status": status, "user": user.to_json()} | details.get(status, {})

    def to_json(self):
        name = {"first_name": self.members[0].name} if self.private else {"title": self.title}
        return {"id": self.id, "type": self.type} | name | ({"is_forum": True} if self.forum else {})
