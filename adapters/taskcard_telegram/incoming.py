"""Which updates are for us, and what each one is. Nothing here waits or has an effect."""

import re
from dataclasses import dataclass

from telegram import CallbackQuery, Chat, ChatMember, Message, MessageEntity, Update, User

from taskcard.views import actions
from taskcard.views.actions import Expect
from taskcard_telegram import addresses, render

UPDATE_KINDS = (Update.MESSAGE, Update.CALLBACK_QUERY, Update.MY_CHAT_MEMBER)
ASK = "ask"

_COMMAND = re.compile(r"/([A-Za-z0-9_]+)(?:@(\w+))?(?:\s+(.*))?", re.DOTALL)
# Telegram sends no empty message, and phones turn a hyphen into other dashes.
_EMPTY_ANSWERS = ("-", "–", "—")


@dataclass(frozen=True, slots=True)
class Press:
    query: CallbackQuery
    data: str


@dataclass(frozen=True, slots=True)
class Written:
    message: Message

    @property
    def sender(self) -> User:
        assert self.message.from_user is not None
        return self.message.from_user


@dataclass(frozen=True, slots=True)
class Command(Written):
    text: str


@dataclass(frozen=True, slots=True)
class Question(Written):
    """For the agent."""

    text: str
    mentions_bot: bool = False


@dataclass(frozen=True, slots=True)
class FormAnswer(Written):
    data: str
    text: str
    prompt_id: str


@dataclass(frozen=True, slots=True)
class Link(Written):
    """Someone followed a deep link to a screen or a form."""

    data: str


@dataclass(frozen=True, slots=True)
class Greeting(Written):
    pass


@dataclass(frozen=True, slots=True)
class Reopened:
    conversation: str


@dataclass(frozen=True, slots=True)
class LetIn:
    """The bot was added, unblocked or given other rights."""

    chat: str


@dataclass(frozen=True, slots=True)
class Moved:
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class PinAnnounced:
    message: Message


News = Reopened | LetIn | Moved | PinAnnounced
Request = Press | Written


def opens_something(data: str) -> bool:
    """Anyone can get a person to follow a link, so a link may only show something and never change a list."""
    return actions.expects(data) in (Expect.NEW_SCREEN, Expect.FORM)


def read_news(update: Update, me: User) -> News | None:
    if change := update.my_chat_member:
        is_out = change.new_chat_member.status in (ChatMember.LEFT, ChatMember.BANNED)
        return None if is_out else LetIn(str(change.chat.id))
    if (message := update.message) is None:
        return None
    if message.migrate_to_chat_id:
        return Moved(str(message.chat.id), str(message.migrate_to_chat_id))
    if message.migrate_from_chat_id:
        return Moved(str(message.migrate_from_chat_id), str(message.chat.id))
    if message.forum_topic_reopened or message.general_forum_topic_unhidden:
        return Reopened(addresses.key_of(message))
    return PinAnnounced(message) if message.from_user == me and render.is_card(message.pinned_message) else None


def read_request(update: Update, me: User, command: str, *, whole_bot: bool) -> Request | None:
    """Without `whole_bot`, the bot is someone else's, and only our own buttons, links, forms and command are ours."""
    if query := update.callback_query:
        data = query.data if isinstance(query.data, str) else ""
        return Press(query, data) if whole_bot or actions.is_ours(data) else None
    message = update.message
    if message is None or message.from_user is None or message.is_automatic_forward:
        return None
    if message.from_user.is_bot and message.sender_chat is None:
        return None
    text, private = (message.text or message.caption or "").strip(), message.chat.type == Chat.PRIVATE
    name, rest = "", ""
    if message.forward_origin is None and (typed := _COMMAND.fullmatch(text)):
        if (typed[2] or me.username or "").lower() != (me.username or "").lower():
            return None
        name, rest = typed[1].lower(), typed[3] or ""
    if name == command:
        return Command(message, rest)
    if private and name == "start" and opens_something(rest):
        return Link(message, rest)
    if whole_bot and name == ASK:
        return Question(message, rest)
    if private and name not in ("start", "help") and (answer := _form_answer(message, text, me)):
        return answer
    if not whole_bot:
        return None
    if name:
        return Greeting(message) if private or (name in ("start", "help") and "@" in text.split()[0]) else None
    return _question(message, text, me)


def _form_answer(message: Message, text: str, me: User) -> FormAnswer | None:
    prompt = message.reply_to_message
    data = render.form_data(prompt) if prompt and prompt.from_user == me else None
    if prompt is None or data is None or not actions.is_ours(data) or not text:
        return None
    return FormAnswer(message, data, "" if text in _EMPTY_ANSWERS else text, str(prompt.id))


def _question(message: Message, text: str, me: User) -> Question | None:
    kinds: list[str | None] = [MessageEntity.MENTION]
    mentions = {**message.parse_entities(kinds), **message.parse_caption_entities(kinds)}.values()
    if message.forward_origin is None and me.name.lower() in map(str.lower, mentions):
        rest = re.sub(rf"(?<!\w){me.name}\b[,:]? ?", "", text, flags=re.IGNORECASE)
        return Question(message, rest.strip(), mentions_bot=True)
    if message.chat.type == Chat.PRIVATE:
        return Question(message, text) if text or message.effective_attachment else None
    quoted = message.reply_to_message
    # In a topic, every message quotes the one that opened it.
    is_reply = quoted is not None and quoted.from_user == me and quoted.forum_topic_created is None
    return Question(message, text) if is_reply and text else None
