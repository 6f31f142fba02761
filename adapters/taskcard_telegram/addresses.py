"""A conversation's key is its address: `CHAT`, or `CHAT/TOPIC` in a real topic."""

import re
from typing import NamedTuple

from telegram import Chat, MaybeInaccessibleMessage, Message, Update

from taskcard.platform import ChatGone, Sender

_KEY = re.compile(r"(-?[0-9]{1,18})(?:/([0-9]{1,10}))?")
_GENERAL_TOPIC = 1  # Telegram wants it left out


class ChatAddress(NamedTuple):
    chat: int
    topic: int | None


def key_of(message: MaybeInaccessibleMessage) -> str:
    # A chain of replies has a thread id too, and is no conversation of its own.
    if isinstance(message, Message) and message.is_topic_message and message.message_thread_id != _GENERAL_TOPIC:
        return f"{message.chat.id}/{message.message_thread_id}"
    return str(message.chat.id)


def address_of(conversation: str) -> ChatAddress:
    match = _KEY.fullmatch(conversation)
    if match is None:
        raise ChatGone("a Telegram conversation is CHAT or CHAT/TOPIC, in numbers")
    topic = int(match[2] or 0)
    return ChatAddress(int(match[1]), topic if topic > _GENERAL_TOPIC else None)


def is_group(conversation: str) -> bool:
    return conversation.startswith("-")


def reference_to(message: Message) -> str:
    """Names the chat too, because the same id means another message once a group has become a supergroup."""
    return f"{message.chat.id}:{message.id}"


def quoted_id(conversation: str, reference: str | None) -> int | None:
    """The message that an answer quotes. Only in a group is there any doubt about whom it is for."""
    chat, _, message_id = (reference or "").partition(":")
    return int(message_id) if is_group(conversation) and chat == conversation.partition("/")[0] else None


def sender_of(update: Update | Message) -> Sender:
    if isinstance(update, Message):
        message, user, as_chat = update, update.from_user, update.sender_chat
    elif update.effective_message:
        message, user = update.effective_message, update.effective_user
        as_chat = None if update.callback_query else message.sender_chat
    else:
        raise ValueError("This update has no message, so it belongs to no conversation.")
    if user is None or as_chat:
        raise ValueError("This was sent as a group or channel, and only a person can have a list.")
    return Sender(str(user.id), user.full_name, key_of(message), is_direct=message.chat.type == Chat.PRIVATE)
