"""A conversation's name and link."""

import asyncio

from cachetools import TTLCache

from taskcard.platform import Location, PlatformError, Words, shorten, utf16_units
from taskcard_slack.addresses import Place, is_direct_channel
from taskcard_slack.client import Api

NAMES_KEPT = 5_000
FRESH_SECONDS = 600
LOOKUP_SECONDS = 0.8
_NAME_UNITS = 28


class Locations:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._lookups: TTLCache[str, asyncio.Task[str]] = TTLCache(NAMES_KEPT, FRESH_SECONDS)

    async def of(self, conversation: str, message_id: str | None, words: Words) -> Location:
        try:
            place = Place.of_key(conversation)
        except PlatformError:
            return Location(words.say("Conversation"))
        if is_direct_channel(place.channel):
            name = words.say("Direct message")
        else:
            name = await self._channel_name(place.channel) or words.say("Conversation")
        return Location(
            words.say("{place}, thread", place=name) if place.thread else name, self._url(place, message_id)
        )

    def _url(self, place: Place, message_id: str | None) -> str | None:
        """In the form that `chat.getPermalink` gives, which would cost a request for each."""
        if not self._api.workspace_url:
            return None
        url = f"{self._api.workspace_url.rstrip('/')}/archives/{place.channel}"
        if ts := message_id or place.thread:
            url += f"/p{ts.replace('.', '')}"
        return f"{url}?thread_ts={place.thread}&cid={place.channel}" if place.thread else url

    async def _channel_name(self, channel: str) -> str:
        lookup = self._lookups.get(channel)
        if lookup is None:
            lookup = self._lookups[channel] = asyncio.create_task(self._look_up(channel))
        return await asyncio.shield(lookup)

    async def _look_up(self, channel: str) -> str:
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                found = (await self._api.call("conversations.info", channel=channel)).get("channel", {})
        except (PlatformError, TimeoutError):
            return ""
        is_named = found.get("name") and not found.get("is_mpim")
        return shorten(f"#{found['name']}", _NAME_UNITS, utf16_units) if is_named else ""
