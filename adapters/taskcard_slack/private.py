"""Showing the desk's answers to one person, within Slack's deadlines.

An acknowledgement is due in three seconds, and a trigger, which alone can open a modal, lives no longer.
"""

import asyncio
import logging
from dataclasses import dataclass

from taskcard.delivery.errors import ChatGone, PlatformError, RetryAfter, Unavailable
from taskcard.i18n import Words
from taskcard.views.components import PrivateLink, Toast, UiResponse
from taskcard_slack import render
from taskcard_slack.addresses import Place
from taskcard_slack.client import Api, Json
from taskcard_slack.modals import Modals

log = logging.getLogger(__name__)

# How long the desk may take before Slack gets a stand-in for its answer.
PATIENCE_SECONDS = 1.2
_LONGEST_PAUSE_SECONDS = 60.0
_REDRAW_ATTEMPTS = 3
_RETRY_SECONDS = 1.0


async def is_prompt(work: asyncio.Future[UiResponse] | asyncio.Future[None]) -> bool:
    """Wait a little for the work, which goes on either way."""
    await asyncio.wait([work], timeout=PATIENCE_SECONDS)
    return work.done()


async def redraw(api: Api, view_id: str, view: Json) -> None:
    """Unlike a post this is safe to repeat, and giving up would leave the person waiting."""
    for _ in range(_REDRAW_ATTEMPTS - 1):
        try:
            await api.call("views.update", view_id=view_id, view=view)
            return
        except RetryAfter as pause:
            await asyncio.sleep(min(pause.seconds, _LONGEST_PAUSE_SECONDS))
        except Unavailable:
            await asyncio.sleep(_RETRY_SECONDS)
    await api.call("views.update", view_id=view_id, view=view)


@dataclass(frozen=True, slots=True)
class Asker:
    """Someone in a channel who awaits an answer. A click or a slash command brings a trigger and a response URL."""

    api: Api
    words: Words
    user: str
    place: Place
    trigger: str | None = None
    response_url: str | None = None

    async def show(self, work: asyncio.Future[UiResponse], *, may_open: bool) -> None:
        modals = Modals(self.words, self.place.channel)
        if may_open and not await is_prompt(work):
            if view_id := await self._open(modals.waiting()):
                return await redraw(self.api, view_id, modals.of(await work))
            answer = await work
        elif (
            (answer := await work)
            and not isinstance(answer, Toast | PrivateLink)
            and await self._open(modals.of(answer))
        ):
            return None
        if isinstance(answer, Toast | PrivateLink):
            await self.whisper(answer)
        elif answer:
            await self.whisper(Toast(self.words.say("Slack did not open the panel. Please try again.")))
        return None

    async def whisper(self, answer: Toast | PrivateLink) -> None:
        place = self.place
        try:
            where = {"channel": place.channel, "thread_ts": place.thread, "user": self.user}
            await self.api.call("chat.postEphemeral", **where, **render.ephemeral(answer))
        except PlatformError as error:
            if self.response_url is None:
                raise
            if isinstance(answer, Toast) and isinstance(error, ChatGone):
                hint = self.words.say("I cannot post here, so cards will not show. In a channel, /invite me.")
                answer = Toast(f"{answer.text}\n{hint}")
            await self.api.respond(self.response_url, render.ephemeral(answer))

    async def _open(self, view: Json) -> str | None:
        try:
            return str((await self.api.call("views.open", trigger_id=self.trigger, view=view))["view"]["id"])
        except PlatformError as error:
            log.warning("Slack did not open a modal: %s", error)
            return None
