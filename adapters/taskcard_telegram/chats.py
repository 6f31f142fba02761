"""What Telegram says about a chat: its name, who moderates it, and who is in it. Only the last question raises."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from cachetools import TTLCache
from telegram import Bot, ChatMember, ChatMemberOwner

from taskcard.platform import ChatGone, Location, Lookups, NotAllowed, PlatformError
from taskcard_telegram import addresses
from taskcard_telegram.errors import translated

log = logging.getLogger(__name__)

T = TypeVar("T")

_CHATS_KEPT = 1_000
_KEPT_SECONDS = 15  # also how long a demoted admin goes on moderating
_LOOK_UP_SECONDS = 2.0
_SUPERGROUPS_BELOW = -(10**12)


class Chats:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._moderators: TTLCache[int, frozenset[int]] = TTLCache(_CHATS_KEPT, _KEPT_SECONDS)
        self._titles: TTLCache[int, str] = TTLCache(_CHATS_KEPT, _KEPT_SECONDS)

    async def moderates(self, user: int, conversation: str) -> bool:
        chat = _address(conversation).chat
        return chat < 0 and user in await self._ask(self._moderators, chat, self._read_moderators, frozenset())

    async def locate(self, conversation: str, message_id: str | None) -> Location:
        """Only a supergroup's messages and topics have links."""
        chat, topic = _address(conversation)
        name = self._bot.first_name if chat > 0 else ""
        if chat < 0:
            name = await self._ask(self._titles, chat, self._read_title, "")
        path = "/".join(str(part) for part in (topic, message_id) if part)
        url = f"https://t.me/c/{_SUPERGROUPS_BELOW - chat}/{path}" if path and chat < _SUPERGROUPS_BELOW else None
        return Location(name or conversation, url)

    async def has_member(self, user: str, conversation: str, lookups: Lookups) -> bool:
        chat = addresses.address_of(conversation).chat
        if chat > 0:
            return True
        member = await lookups.get(self._read_member, chat, user)
        if member.status == ChatMember.LEFT and chat < _SUPERGROUPS_BELOW:
            # That is also the answer for someone whom the bot cannot see, and only an admin sees everyone.
            own = await lookups.get(self._read_member, chat, str(self._bot.id))
            if own.status != ChatMember.ADMINISTRATOR:
                raise NotAllowed("the bot is no admin of the supergroup")
        return member.status not in (ChatMember.LEFT, ChatMember.BANNED) and getattr(member, "is_member", True)

    def forget(self) -> None:
        self._moderators.clear()
        self._titles.clear()

    async def _read_moderators(self, chat: int) -> frozenset[int]:
        """Unlike getChatMember, this works where the bot is no admin."""
        return frozenset(
            admin.user.id
            for admin in await self._bot.get_chat_administrators(chat)
            if isinstance(admin, ChatMemberOwner) or getattr(admin, "can_delete_messages", False)
        )

    async def _read_member(self, chat: int, user: str) -> ChatMember:
        if not user.isdecimal():  # a script may name anyone at all
            raise ChatGone("not the id of a Telegram user")
        with translated(self._bot.token):
            return await self._bot.get_chat_member(chat, int(user))

    async def _read_title(self, chat: int) -> str:
        return (await self._bot.get_chat(chat)).title or ""

    async def _ask(self, cache: TTLCache[int, T], chat: int, read: Callable[[int], Awaitable[T]], unknown: T) -> T:
        """A failure is kept too, so that presses cannot multiply it."""
        if (found := cache.get(chat)) is not None:
            return found
        answer = unknown
        try:
            async with asyncio.timeout(_LOOK_UP_SECONDS):
                with translated(self._bot.token):
                    answer = await read(chat)
        except (PlatformError, TimeoutError) as error:
            log.warning("Telegram did not answer a question about chat %s (%s).", chat, type(error).__name__)
        cache[chat] = answer
        return answer


def _address(conversation: str) -> addresses.ChatAddress:
    """A script or a token may name any conversation at all."""
    try:
        return addresses.address_of(conversation)
    except ChatGone:
        return addresses.ChatAddress(0, None)
