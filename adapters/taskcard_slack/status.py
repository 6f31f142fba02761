"""The line under a thread that says that the agent is working."""

import asyncio
from contextlib import suppress

from taskcard.delivery.errors import PlatformError
from taskcard.delivery.replies import TYPING_SECONDS
from taskcard_slack.addresses import Place
from taskcard_slack.client import Api

METHOD = "assistant.threads.setStatus"
LIFE_SECONDS = TYPING_SECONDS * 1.5


class Statuses:
    """Slack would keep a line for two minutes after a turn that ends with no message, as a stopped one does.

    Delivery renews it every few seconds, so one that is not renewed is cleared.
    """

    def __init__(self, api: Api) -> None:
        self._api = api
        self._expiries: dict[Place, asyncio.Task[None]] = {}

    async def show(self, thread: Place, text: str) -> None:
        if earlier := self._expiries.get(thread):
            earlier.cancel()
        self._expiries[thread] = asyncio.create_task(self._expire(thread), name="taskcard-slack-status")
        await self._set(thread, text)

    async def close(self) -> None:
        expiries, self._expiries = list(self._expiries.values()), {}
        for expiry in expiries:
            expiry.cancel()
        await asyncio.gather(*expiries, return_exceptions=True)

    async def _expire(self, thread: Place) -> None:
        await asyncio.sleep(LIFE_SECONDS)
        with suppress(PlatformError):
            await self._set(thread, "")
        del self._expiries[thread]

    async def _set(self, thread: Place, text: str) -> None:
        await self._api.call(METHOD, channel_id=thread.channel, thread_ts=thread.thread, status=text)
