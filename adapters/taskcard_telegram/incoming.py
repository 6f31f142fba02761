"""Which updates are for us, and what each one is. Nothing here waits or has an effect."""

import re
from dataclasses import dataclass
from typing import Literal

from telegram import CallbackQuery, Chat, Message, MessageEntity, Update, User
from telegram.ext import filters

from taskcard.platform import Person, is_ours, opens_something
from taskcard_telegram import extras, render

UPDATE_KINDS = (Update.MESSAGE, Update.CALLBACK_QUERY, Update.MY_CHAT_MEMBER)
ASK, STOP = "ask", "stop"

_COMMAND = re.compile(r"/([A-Za-z0-9_]+)(?:@(\w+))?(?:\s+(.*))?", re.DOTALL)
# Telegram sends no empty message, and phones turn a hyphen into other dashes.
_EMPTY_ANSWERS = ("-", "–", "—")


@dataclass(frozen=True, slots=True)
class Press:
    query: CallbackQuery
    data: str


@dataclass(frozen=True, slots=True)
class Text:
    message: Message
    text: str
    meant_for: Literal["command", "agent", "either"]
    is_addressed: bool = True


@dataclass(frozen=True, slots=True)
class FormAnswer:
    message: Message
    data: str
    text: str
    prompt_id: str


@dataclass(frozen=True, slots=True)
class Link:
    """Someone followed a deep link to a screen or a form."""

    message: Message
    data: str


Written = Text | FormAnswer | Link
Request = Press | Written


def read_request(update: Update, me: User, command: str, *, guest: bool) -> Request | None:
    """To a `guest`, only our own buttons, links, forms and command are ours."""
    if query := update.callback_query:
        data = query.data if isinstance(query.data, str) else ""
        return Press(query, data) if not guest or is_ours(data) else None
    message = written_in(update)
    if message is None:
        return None
    text, private = extras.own_words(message), message.chat.type == Chat.PRIVATE
    name, addressee, rest = "", "", ""
    if typed := _COMMAND.fullmatch(text):
        name, addressee, rest = typed[1].lower(), (typed[2] or "").lower(), typed[3] or ""
        if addressee not in ("", (me.username or "").lower()):
            return None
    if name == command:
        plain = _COMMAND.fullmatch(_plain(message, text))
        return Text(message, _with_checklist(message, (plain[3] or "") if plain else rest), "command")
    # Anyone can get a person to follow a link, so a link may only show something and never change a list.
    if private and name == "start" and opens_something(rest):
        return Link(message, rest)
    # A deep link's payload is one word. "/start the deploy" and "/help me with this" are for the agent.
    is_greeting = (name == "help" and not rest) or (name == "start" and len(rest.split()) <= 1)
    if guest:
        return _form_answer(message, text, me) if private and not is_greeting else None
    if name == ASK:
        return Text(message, rest, "agent")
    if name == STOP:
        return Text(message, "stop", "command")
    if is_greeting:
        return Text(message, "help", "command") if private or addressee else None
    if addressee:
        return Text(message, f"/{name} {rest}".strip(), "agent")
    return (_form_answer(message, text, me) if private else None) or _question(message, text, me, command)


def written_in(update: Update) -> Message | None:
    """What a person sent, as opposed to a bot's message or a line such as "… joined"."""
    message = update.message
    if message is None or message.from_user is None or message.is_automatic_forward:
        return None
    is_bots = message.from_user.is_bot and message.sender_chat is None
    return None if is_bots or filters.StatusUpdate.ALL.check_update(update) else message


def with_people(written: Text, command: str) -> tuple[str, tuple[Person, ...]]:
    """Its text, and whom that mentions. Telegram does not say who an @username is, but a reply to them does."""
    message, text = written.message, written.text
    people = [entity.user for entity in (*message.entities, *message.caption_entities) if entity.user]
    quoted = extras.replied_to(message)
    author = quoted.from_user if quoted and not quoted.sender_chat else None
    start = rf"/?{re.escape(command)}\s+" if written.meant_for == "either" else ""
    assigns = written.meant_for != "agent" and re.fullmatch(rf"(?i){start}assign\s+#?[0-9]+(?:\s+(@\w+))?", text)
    if assigns and author and not author.is_bot and (assigns[1] or author.name).lower() == author.name.lower():
        text, people = text if assigns[1] else f"{text} {author.name}", [author]
    return text, tuple(dict.fromkeys(Person(user.full_name, str(user.id)) for user in people if not user.is_bot))


def _plain(message: Message, text: str) -> str:
    """A subject is plain text, so commands and forms get no Markdown for entities."""
    return (message.text or message.caption or text).strip()


def _with_checklist(message: Message, command: str) -> str:
    """A bare `add` in reply to a checklist means that checklist."""
    return f"add {extras.replied_checklist(message)}".strip() if command.lower() == "add" else command


def _form_answer(message: Message, text: str, me: User) -> FormAnswer | None:
    prompt = message.reply_to_message
    data = render.form_data(prompt) if prompt and prompt.from_user == me else None
    if prompt is None or data is None or not is_ours(data) or not text:
        return None
    text = _plain(message, text)
    return FormAnswer(message, data, "" if text in _EMPTY_ANSWERS else text, str(prompt.id))


def _question(message: Message, text: str, me: User, command: str) -> Text | None:
    kinds: list[str | None] = [MessageEntity.MENTION]
    mentions = {**message.parse_entities(kinds), **message.parse_caption_entities(kinds)}.values()
    rest, found = re.subn(rf"(?<!\w){me.name}\b[,:]? ?", "", text, flags=re.IGNORECASE)
    # A rich message and a checklist have no entities of their own.
    if found and (me.name.lower() in map(str.lower, mentions) or not (message.text or message.caption)):
        if rest.lower().split() == [command, "add"]:
            return Text(message, _with_checklist(message, "add"), "command")
        return Text(message, rest.strip(), "either")
    quoted = extras.replied_to(message)
    if message.chat.type == Chat.PRIVATE or (quoted and quoted.from_user == me):
        return Text(message, text, "agent")
    return Text(message, text, "either", is_addressed=False) if text and _is_for_nobody(message) else None


def _is_for_nobody(message: Message) -> bool:
    """A person's own words, which may answer a question. Only an admin, or a bot without privacy mode, gets them."""
    quoted = extras.replied_to(message)
    if quoted and quoted.from_user != message.from_user:
        return False
    addressing = (MessageEntity.MENTION, MessageEntity.TEXT_MENTION, MessageEntity.BOT_COMMAND)
    names_someone = any(entity.type in addressing for entity in (*message.entities, *message.caption_entities))
    return not (names_someone or message.sender_chat or message.external_reply)
