"""What was said in a thread before a message."""

import asyncio
import time
from collections.abc import Callable
from decimal import Decimal

from taskcard.platform import ChatGone, NotAllowed, PlatformError, Quote, QuoteKind, Rejected, RetryAfter, Words
from taskcard_slack import content
from taskcard_slack.addresses import Place
from taskcard_slack.client import Api, Identity, Json
from taskcard_slack.incoming import People

PAGE_MESSAGES = 1_000  # Slack's most; it gives 15 to an app that may ask only once a minute
MOST_PAGES = 5
_KEPT = 51  # one more than the agent is shown, so that it is told of the rest
_NAMES_LOOKED_UP = 25
_LONGEST_PAUSE_SECONDS = 3.0
_GAP = Quote(QuoteKind.EARLIER, "Slack", "(Other messages, perhaps the newest, could not be read.)")


class Threads:
    def __init__(self, api: Api, me: Identity, people: People, words: Words) -> None:
        self._api = api
        self._me = me
        self._people = people
        self._words = words
        self._paused_until = 0.0

    async def read(self, place: Place, before: str, on_gap: Callable[[], None], after: str | None) -> list[Quote]:
        """The newest messages between the two, oldest first. Calls `on_gap` if Slack gave only some."""
        if place.thread == before:
            return []
        messages, is_whole = await self._messages(place, before, after)
        quotes = [content.of_earlier(message, self._me, self._words) for message in messages]
        texts = [*(quote.author for quote in reversed(quotes)), *(quote.text for quote in reversed(quotes))]
        names = await self._people.names_in(texts, _NAMES_LOOKED_UP)
        if not is_whole:
            on_gap()
        return [content.named(quote, names) for quote in quotes] + [_GAP] * (not is_whole)

    async def _messages(self, place: Place, before: str, after: str | None) -> tuple[list[Json], bool]:
        """Slack cannot be asked for a thread's end, so the pages before it are read too."""
        kept: dict[Decimal, Json] = {}
        asked = {"channel": place.channel, "ts": place.thread, "oldest": after, "latest": before}
        cursor = None
        for _ in range(MOST_PAGES):
            try:
                page = await self._page(asked | {"limit": PAGE_MESSAGES, "cursor": cursor})
            except PlatformError:
                if cursor is None:
                    raise
                break
            for message in page.get("messages", ()):
                # The thread's first message comes whatever was asked for.
                if Decimal(after or 0) < (at := Decimal(message["ts"])) < Decimal(before):
                    kept[at] = message
            kept = dict(sorted(kept.items())[-_KEPT:])
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                break
        return list(kept.values()), not cursor

    async def _page(self, arguments: Json) -> Json:
        """Waits out a short pause once. During a long one, Slack is not asked."""
        for _ in range(2):
            if (pause := self._paused_until - time.monotonic()) > _LONGEST_PAUSE_SECONDS:
                break
            await asyncio.sleep(max(pause, 0))
            try:
                return await self._api.call("conversations.replies", **arguments)
            except RetryAfter as error:
                self._paused_until = time.monotonic() + error.seconds
            except (ChatGone, Rejected) as error:
                if isinstance(error, ChatGone) or str(error) == "not_allowed_token_type":
                    raise NotAllowed(str(error)) from None
                raise
        raise RetryAfter(max(self._paused_until - time.monotonic(), 0))
