"""What delivery asks of Slack."""

import asyncio
import json
import warnings
from contextlib import suppress
from typing import Any

from taskcard.platform import (
    Budget,
    Call,
    CardView,
    Location,
    Lookups,
    Membership,
    NotAllowed,
    PlatformError,
    Rejected,
    RetryAfter,
    TextMessage,
    sending_a_file,
    words_for,
)
from taskcard_slack import members, render
from taskcard_slack.addresses import Place
from taskcard_slack.client import Api, Json
from taskcard_slack.locations import Locations
from taskcard_slack.markdown import messages
from taskcard_slack.spec import SPEC

_THREAD_STATUS, _SESSION_STATUS = "assistant.threads.setStatus", "agents.sessions.setStatus"
STATUS_SECONDS = 7.0  # longer than the pause between delivery's calls to `typing`
# Slack counts each method for the whole workspace. These are (method, calls, seconds), a little under its limits.
_METHODS = {
    Call.POST: ("chat.postMessage", 50, 10.0),
    Call.EDIT: ("chat.update", 4, 5.0),  # 50 a minute, spread out so that no burst freezes every card for the rest
    Call.PIN: ("pins.add", 18, 60.0),
    Call.UNPIN: ("pins.remove", 18, 60.0),
    Call.DELETE: ("chat.delete", 45, 60.0),
    Call.TYPING: (_THREAD_STATUS, 50, 10.0),
    Call.MEMBERS: ("conversations.members", 5, 5.0),  # and users.info, of which this leaves some for names
}
_SECONDS_BETWEEN_POSTS = 1.1  # in one channel, its threads included
_SECONDS_BETWEEN_EDITS = 1.0  # in one conversation; our own limit, which leaves some edits for the others
_INERT = {"parse": "none", "link_names": False}


class SlackTransport:
    """Slack has no way to tell a repeated send from a new one, so nonces go unused."""

    platform = SPEC.name
    room = render.CARD_LIMITS

    def __init__(self, api: Api) -> None:
        self._api = api
        self._locations = Locations(api)
        self.statuses = Statuses(api)
        self.words = words_for("en", "taskcard_slack")

    def budgets(self, call: Call, conversation: str) -> tuple[Budget, ...]:
        team, channel, *_ = [*conversation.split("/"), ""]
        method, calls, seconds = _METHODS[call]
        workspace = Budget(f"slack:{method}:{team}", calls, seconds)
        if call is Call.POST:
            return Budget(f"{workspace.key}/{channel}", 1, _SECONDS_BETWEEN_POSTS), workspace
        if call is Call.EDIT:
            return Budget(f"slack:{method}:{conversation}", 1, _SECONDS_BETWEEN_EDITS), workspace
        return (workspace,)

    async def post(self, conversation: str, card: CardView, nonce: str) -> str:
        return await self._post(conversation, render.card(card))

    async def edit(self, conversation: str, message_id: str, card: CardView) -> None:
        await self._update(conversation, message_id, render.card(card))

    async def pin(self, conversation: str, message_id: str) -> None:
        await self._call(Call.PIN, conversation, timestamp=message_id)

    async def unpin(self, conversation: str, message_id: str) -> None:
        await self._call(Call.UNPIN, conversation, timestamp=message_id)

    async def delete(self, conversation: str, message_id: str) -> None:
        await self._call(Call.DELETE, conversation, ts=message_id)

    def format_answer(self, markdown: str) -> list[str]:
        return messages(markdown)

    async def send_answer(self, conversation: str, part: str, reply_to: str | None, nonce: str) -> None:
        await self._post(conversation, json.loads(part))

    async def send_file(self, conversation: str, name: str, text: str, reply_to: str | None, nonce: str) -> None:
        place = Place.of_key(conversation)
        with sending_a_file():
            files = json.dumps([{"id": await self._api.upload(name, text.encode(errors="replace")), "title": name}])
            await self._api.call(
                "files.completeUploadExternal", files=files, channel_id=place.channel, thread_ts=place.thread
            )

    async def send_message(self, conversation: str, message: TextMessage, nonce: str) -> str | None:
        if message.only_for is None:
            return await self._post(conversation, render.text_message(message))
        place = Place.of_key(conversation)
        # In a thread with no replies nobody would see it, so beside a thread's first message it goes to the channel.
        thread = None if message.reply_to == place.thread else place.thread
        where = {"channel": place.channel, "thread_ts": thread, "user": message.only_for}
        await self._api.call("chat.postEphemeral", **where, **render.text_message(message), **_INERT)
        return None

    async def edit_message(self, conversation: str, message_id: str, message: TextMessage) -> None:
        await self._update(conversation, message_id, render.text_message(message))

    async def typing(self, conversation: str) -> None:
        """Only threads have an indicator."""
        place = Place.of_key(conversation)
        if place.thread:
            await self.statuses.show(place, self.words.say("is working…"))

    async def locate(self, conversation: str, message_id: str | None) -> Location:
        return await self._locations.of(conversation, message_id, self.words)

    async def membership(self, user: str, conversation: str, lookups: Lookups) -> Membership:
        return await members.membership(self._api, user, conversation, lookups)

    async def _post(self, conversation: str, message: Json) -> str:
        quiet = {**_INERT, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        thread = Place.of_key(conversation).thread
        return str((await self._call(Call.POST, conversation, thread_ts=thread, **message, **quiet))["ts"])

    async def _update(self, conversation: str, message_id: str, message: Json) -> None:
        try:
            await self._call(Call.EDIT, conversation, ts=message_id, **message, **_INERT)
        except RetryAfter as pause:
            raise RetryAfter(pause.seconds, self.budgets(Call.EDIT, conversation)[-1].key) from None

    async def _call(self, call: Call, conversation: str, **arguments: Any) -> Json:
        return await self._api.call(_METHODS[call][0], channel=Place.of_key(conversation).channel, **arguments)


class Statuses:
    """The line under a thread that says that the agent is working. Delivery renews it, and it goes when that ends.

    Slack has deprecated the method that is open to every app, but its successor serves only apps that are declared as
    agents, and a status set by that one outlives a killed process. So it is used only once the first is refused.
    """

    def __init__(self, api: Api) -> None:
        self._api = api
        self._method = _THREAD_STATUS
        self._expiries: dict[Place, asyncio.Task[None]] = {}

    async def show(self, thread: Place, text: str) -> None:
        warnings.filterwarnings("ignore", f"{_THREAD_STATUS} is deprecated")
        if earlier := self._expiries.get(thread):
            earlier.cancel()
        self._expiries[thread] = asyncio.create_task(self._expire(thread), name="taskcard-slack-status")
        try:
            await self._set(self._method, thread, text)
        except (NotAllowed, Rejected):
            if self._method == _SESSION_STATUS:
                raise
            await self._set(_SESSION_STATUS, thread, text)
            self._method = _SESSION_STATUS

    async def close(self) -> None:
        expiries, self._expiries = self._expiries, {}
        for expiry in expiries.values():
            expiry.cancel()
        lasting = expiries if self._method == _SESSION_STATUS else ()
        await asyncio.gather(*expiries.values(), *map(self._clear, lasting), return_exceptions=True)

    async def _expire(self, thread: Place) -> None:
        await asyncio.sleep(STATUS_SECONDS)
        await self._clear(thread)
        del self._expiries[thread]

    async def _clear(self, thread: Place) -> None:
        with suppress(PlatformError):
            await self._set(self._method, thread, "")

    async def _set(self, method: str, thread: Place, text: str) -> None:
        status = text if method == _THREAD_STATUS else "processing" if text else "active"
        await self._api.call(method, channel_id=thread.channel, thread_ts=thread.thread, status=status)
