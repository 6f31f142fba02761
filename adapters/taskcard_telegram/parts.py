"""One message that Telegram delivers as several: an album, a paste that it cut, or a comment and its forwards."""

import asyncio
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from cachetools import TTLCache
from telegram import Message
from telegram.constants import MessageLimit

from taskcard.platform import read_command, utf16_units
from taskcard_telegram import addresses, extras
from taskcard_telegram.incoming import FormAnswer, Text

PART_SECONDS = 1.2  # how long the next part is waited for
COMMENT_SECONDS = 0.4  # any message may be a comment, and nothing in it says that forwards follow
# The apps cut at a line or a word, which may be as early as half of the limit.
_CUT_UNITS = MessageLimit.MAX_TEXT_LENGTH // 2
_SENT_WITHIN = timedelta(seconds=2)  # by Telegram's clock, since after an outage everything arrives at once
_MOST_PARTS = 101  # a comment, and as many forwards as can be sent together


class Part(NamedTuple):
    message: Message
    request: Text | FormAnswer | None  # what it would be alone
    event_id: str

    @property
    def text(self) -> str:
        return self.request.text if self.request else extras.own_words(self.message)


class Joined(NamedTuple):
    request: Text | FormAnswer
    messages: list[Message]
    event_id: str
    more_follows: bool
    is_later_part: bool


class Series:
    """The parts of one message."""

    def __init__(self, *, waits: bool) -> None:
        self.lead: Text | FormAnswer | None = None  # of the part that says whom all of them are for
        self._parts: list[Part] = []
        self._taken = 0
        self._waits = waits
        self._complete = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None

    def holds(self, message: Message) -> bool:
        return any(part.message == message for part in self._parts[self._taken :])

    def goes_on_with(self, part: Part) -> bool:
        last, message = self._parts[-1].message, part.message
        if addresses.key_of(last) != addresses.key_of(message) or message.id <= last.id:
            return False
        if len(self._parts) >= _MOST_PARTS or (isinstance(part.request, Text) and not _is_talk(part.request)):
            return False
        is_talk = self.lead is None or _is_talk(self.lead)
        if message.media_group_id and message.media_group_id == last.media_group_id:
            return is_talk
        if message.date - last.date > _SENT_WITHIN:
            return False
        if message.forward_origin:
            return is_talk and self.lead is not None
        same_reply = extras.replied_to(message) in (None, extras.replied_to(self._parts[0].message))
        takes_more = is_talk or _is_add(self.lead) or (isinstance(self.lead, FormAnswer) and not self._taken)
        return _is_cut(last) and bool(message.text) and same_reply and takes_more

    def add(self, part: Part) -> None:
        self._parts.append(part)
        if part.request and (self.lead is None or (isinstance(self.lead, Text) and not self.lead.is_addressed)):
            self.lead = part.request
        self.end()
        may_be_comment = isinstance(self.lead, Text) and self.lead.is_addressed and _is_talk(self.lead)
        if self._waits and (_is_unfinished(part.message) or may_be_comment):
            self._complete.clear()
            pause = PART_SECONDS if _is_unfinished(part.message) else COMMENT_SECONDS
            self._timer = asyncio.get_running_loop().call_later(pause, self._complete.set)

    def end(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._complete.set()

    async def take(self) -> Joined | None:
        """The parts that no earlier call has taken."""
        while not self._complete.is_set():
            await self._complete.wait()
        parts, is_later, self._taken = self._parts[self._taken :], self._taken > 0, len(self._parts)
        if not parts or self.lead is None:
            return None
        text = "".join(part.text + ("" if _is_full(part.message) else "\n") for part in parts if part.text).strip()
        request = replace(self.lead, text=f"add {text}" if is_later and _is_add(self.lead) else text)
        if is_later and isinstance(request, Text) and _is_talk(request):
            request = replace(request, meant_for="agent")
        more_follows = not self._waits and _is_unfinished(parts[-1].message)
        # The last part's id, so that a repeat which has gained a part is not dropped.
        return Joined(request, [part.message for part in parts], parts[-1].event_id, more_follows, is_later)


class Parts:
    """With `waits`, parts are handed on together. A webhook cannot wait: it gets a chat's updates one at a time."""

    def __init__(self, *, waits: bool) -> None:
        self._waits = waits
        self._latest: TTLCache[int, Series] = TTLCache(10_000, 60)

    def add(self, user: int, part: Part) -> Series:
        series = self._latest.get(user)
        if series and series.holds(part.message):
            return series
        if series is None or not series.goes_on_with(part):
            self.end(user)
            series = Series(waits=self._waits)
        series.add(part)
        self._latest[user] = series
        return series

    def end(self, user: int) -> None:
        """They did something else, which may be Stop and must not wait."""
        if series := self._latest.get(user):
            series.end()


def _is_talk(request: Text | FormAnswer) -> bool:
    return isinstance(request, Text) and request.meant_for != "command"


def _is_add(request: Text | FormAnswer | None) -> bool:
    command = read_command(request.text) if isinstance(request, Text) and not _is_talk(request) else None
    return command is not None and command.verb == "add"


def _is_cut(message: Message) -> bool:
    return extras.is_own(message) and utf16_units(message.text or "") >= _CUT_UNITS


def _is_full(message: Message) -> bool:
    """So it was cut wherever the limit fell, even within a word."""
    text = message.text or ""
    return MessageLimit.MAX_TEXT_LENGTH in (len(text), utf16_units(text))


def _is_unfinished(message: Message) -> bool:
    return bool(message.media_group_id or message.forward_origin) or _is_cut(message)
