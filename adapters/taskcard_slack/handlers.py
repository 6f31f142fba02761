"""From Slack's clicks, submissions, commands and messages to the desk."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from typing import Any, TypeVar

from slack_bolt import BoltResponse
from slack_bolt.middleware.async_middleware import AsyncMiddleware
from slack_bolt.request.async_request import AsyncBoltRequest

from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import PlatformError
from taskcard.delivery.locks import Locks
from taskcard.i18n import words_for
from taskcard.interactions.command_handlers import Command
from taskcard.interactions.commands import read_command
from taskcard.interactions.context import Sender
from taskcard.interactions.dispatcher import Dispatcher
from taskcard.views.actions import Expect, expects, is_ours
from taskcard.views.components import PrivateLink, Toast, UiResponse
from taskcard_slack import incoming, modals, threads
from taskcard_slack.addresses import Place, is_direct
from taskcard_slack.client import Api, Identity, Json
from taskcard_slack.modals import Modals
from taskcard_slack.people import People, SlackUser
from taskcard_slack.private import Asker, is_prompt, redraw

log = logging.getLogger(__name__)

T = TypeVar("T")

FINISH_SECONDS = 3.0
_WRITTEN_BY_PEOPLE = (None, "thread_broadcast", "file_share")
# A submission's acknowledgement must reach Slack first, or it would draw over the answer that follows it.
_ACK_HEAD_START_SECONDS = 1.0


class Handlers(AsyncMiddleware):
    """Takes what is taskcard's, and passes on the rest.

    It is middleware, since Bolt runs only the first listener that matches, and acknowledges events before they are
    stored. As a `guest` in someone's own app, it takes no messages.
    """

    def __init__(self, api: Api, me: Identity, dispatcher: Dispatcher, delivery: Delivery, *, guest: bool) -> None:
        self.people = People(api, me.team)
        self.is_on = True  # Bolt has no way to remove middleware
        self._api = api
        self._me = me
        self._dispatcher = dispatcher
        self._delivery = delivery
        self._guest = guest
        self._words = words_for(dispatcher.platform.words.language, "taskcard_slack")
        self._running: set[asyncio.Task[Any]] = set()
        self._in_order = Locks()  # by modal, and by a message's sender

    async def async_process(
        self, *, req: AsyncBoltRequest, resp: BoltResponse, next: Callable[[], Awaitable[BoltResponse]]
    ) -> BoltResponse | None:
        ack = await self._take(req.body) if self.is_on else None
        if ack is None and self._guest:
            return await next()
        return BoltResponse(status=200, body=ack or "")

    async def finish(self, timeout: float) -> None:
        """Wait for the work that was acknowledged, and cancel what outlasts the timeout."""
        try:
            async with asyncio.timeout(timeout):
                while self._running:
                    await asyncio.wait(self._running)
        except TimeoutError:
            for task in self._running:
                task.cancel()
            await asyncio.gather(*self._running, return_exceptions=True)

    async def _take(self, body: Json) -> Json | None:
        """The acknowledgement, or None for what is not ours."""
        match body:
            case {"type": "block_actions", "actions": [{"action_id": str(name)} as action, *_]} if is_ours(name):
                click = self._click_in_modal if "view" in body else self._click
                self._start(click(body, action.get("value") or ""))
            case {"type": "view_submission", "view": {"callback_id": modals.CALLBACK_ID}}:
                return await self._submission(body)
            case {"command": str(name)} if not self._guest or name.lower() == self._dispatcher.platform.command.lower():
                self._start(self._slash_command(body))
            case {"event": {"type": "app_mention" | "message", "channel": str(), "ts": str()}}:
                # Stored before it is acknowledged, a message outlives a crash, since Slack sends it again.
                await is_prompt(self._start(self._message(body)))
                return None
            case _:
                return None
        return {}

    async def _click(self, body: Json, data: str) -> None:
        holder = body["container"]
        place = Place.of_message(self._me.team, holder["channel_id"], holder["message_ts"], holder.get("thread_ts"))
        message_id = None if holder.get("is_ephemeral") else holder["message_ts"]
        rows = [block for block in body.get("message", {}).get("blocks", ()) if block.get("type") == "actions"]
        buttons = [element.get("value") or "" for row in rows for element in row["elements"]]

        async def press() -> UiResponse:
            sender = await self._sender(body, place)
            return await self._dispatcher.press(sender, data, message_id=message_id, carried=buttons)

        await self._asker(body, place).show(self._start(press()), may_open=expects(data) is not Expect.NOTHING)

    async def _click_in_modal(self, body: Json, data: str) -> None:
        view = body["view"]
        drawing = Modals.like(view, self._words)
        # One at a time, or the answer to an earlier click could be drawn last.
        async with self._in_order[view["id"]]:
            answer = await self._dispatcher.press(
                await self.people.sender(SlackUser.of(body), drawing.channel, None), data
            )
            if answer is not None:
                drawn = modals.with_notice(view, answer) if isinstance(answer, Toast) else drawing.of(answer)
                await redraw(self._api, view["id"], drawn)

    async def _submission(self, body: Json) -> Json:
        view = body["view"]
        drawing, form = Modals.like(view, self._words), modals.filled_form(view)

        async def submit() -> UiResponse:
            sender = await self.people.sender(SlackUser.of(body), drawing.channel, None)
            return await self._dispatcher.submit(sender, form.data, form.value, event_id=body.get("trigger_id"))

        async def answer_late() -> None:
            await asyncio.sleep(_ACK_HEAD_START_SECONDS)
            answer = await work
            drawn = drawing.form(form, answer) if isinstance(answer, Toast) and answer.refused else drawing.of(answer)
            await redraw(self._api, view["id"], drawn)

        work = self._start(submit())
        if not await is_prompt(work):
            self._start(answer_late())
            return {"response_action": "update", "view": drawing.waiting()}
        answer = work.result()
        if isinstance(answer, Toast) and answer.refused:
            return {"response_action": "errors", "errors": {modals.FIELD: answer.text}}
        return {"response_action": "update", "view": drawing.of(answer)}

    async def _slash_command(self, body: Json) -> None:
        place = Place(self._me.team, body["channel_id"])

        async def run() -> UiResponse:
            sender, text = await asyncio.gather(self._sender(body, place), self._text(body))
            return await (self._outside_threads(sender, place, text) if text else self._dispatcher.own_lists(sender))

        await self._asker(body, place).show(self._start(run()), may_open=True)

    async def _message(self, body: Json) -> None:
        event, team = body["event"], self._me.team
        if self._opens_channel(event):
            self._delivery.rights_changed(Place(team, event["channel"]).key)
        if event.get("bot_id") or not isinstance(event.get("user"), str):
            return
        shown_in = Place.of_message(team, event["channel"], event["ts"], event.get("thread_ts"))
        self._delivery.heard_from(shown_in.key)
        if event["user"] == self._me.user or event.get("subtype") not in _WRITTEN_BY_PEOPLE or "edited" in event:
            return
        if self._guest:
            if event["type"] == "app_mention" or is_direct(event):
                await self.people.name(event["user"])  # for the card, should the app's own listener make a list
            return
        async with self._in_order[event["user"]]:
            if await self._is_for_us(event, shown_in):
                await self._pass_on(body, shown_in)

    async def _pass_on(self, body: Json, shown_in: Place) -> None:
        event = body["event"]
        sender, text = await self._sender(body, Place.of_event(self._me.team, event)), await self._text(event)
        # Each kind of event has an id of its own, so the message's address is what tells a repeat.
        event_id = f"{event['channel']}/{event['ts']}"
        answer: UiResponse
        if (command := self._dispatcher.command_in(text)) is None:
            answer = await self._dispatcher.message(sender, text, event_id=event_id, message_id=event["ts"])
        elif shown_in.thread:
            answer = await self._command(sender, command, event_id)
        else:
            answer = await self._outside_threads(sender, shown_in, command, event_id)
        if isinstance(answer, Toast | PrivateLink):
            # Not in a thread under the message: Slack hides an ephemeral message in one that has no replies.
            self._start(self._asker(body, shown_in).whisper(answer))

    def _opens_channel(self, event: Json) -> bool:
        """Slack announces an invitation and an unarchiving as messages. Both free the cards in threads too."""
        change = (event.get("subtype") or "").removeprefix("channel_").removeprefix("group_")
        return change == "unarchive" or (change == "join" and event.get("user") == self._me.user)

    async def _is_for_us(self, event: Json, place: Place) -> bool:
        if event["type"] == "app_mention" or is_direct(event):
            return True
        # A mention of the bot also comes as an event of its own, and one of anybody else says whom the reply is for.
        if place.thread is None or incoming.has_mention(event.get("text") or ""):
            return False
        if event.get("parent_user_id") == event["user"]:
            return await threads.talks_to_agent(self._dispatcher.platform.lists, event["user"], place)
        return event.get("parent_user_id") == self._me.user

    async def _outside_threads(self, sender: Sender, top: Place, text: str, event_id: str | None = None) -> UiResponse:
        """A command at the top of a channel, where the list that it means may be in a thread."""
        say, platform = self._words.say, self._dispatcher.platform
        meant = await threads.places_meant(platform.lists, sender.user, top, text)
        if len(meant) > 1:
            several = say(
                "Nothing changed: you have lists in several threads here. Choose one with {command}.",
                command=platform.command,
            )
            return Toast(several, refused=True)
        there = replace(sender, conversation=meant[0].key) if meant else sender
        answer = await self._command(there, text, event_id)
        if meant and meant[0].thread and isinstance(answer, Toast):
            return replace(answer, text=answer.text + " " + say("(This is about your list in a thread here.)"))
        return answer

    async def _command(self, sender: Sender, text: str, event_id: str | None) -> UiResponse:
        """One that came in a message has an `event_id`, and no trigger that could open a modal."""
        answer = await self._dispatcher.command(sender, text, private=event_id is None, event_id=event_id)
        if isinstance(answer, Toast) and not (answer.refused or self._guest) and read_command(text) == Command("help"):
            hint = self._words.say(
                "Slack allows no slash commands in a thread. There, mention me and write: {command} done 3",
                command=self._dispatcher.platform.command.lstrip("/"),
            )
            return Toast(f"{answer.text}\n{hint}")
        return answer

    async def _sender(self, body: Json, place: Place) -> Sender:
        return await self.people.sender(SlackUser.of(body), place.channel, place.key)

    async def _text(self, source: Json) -> str:
        return await incoming.typed_text(source, self._me.user, self.people)

    def _asker(self, body: Json, place: Place) -> Asker:
        user = SlackUser.of(body).user
        return Asker(self._api, self._words, user, place, body.get("trigger_id"), body.get("response_url"))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, PlatformError):
            log.warning("Slack did not take an answer to a person: %s", error)
        elif error:
            log.error("Handling an event from Slack failed", exc_info=error)
