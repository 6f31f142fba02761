"""A conversation's key is its address: `CHAT`, or `CHAT/TOPIC` in a real topic."""

import re
from typing import NamedTuple

from telegram import MaybeInaccessibleMessage, Message

from taskcard.platform import ChatGone

PLATFORM = "telegram"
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
