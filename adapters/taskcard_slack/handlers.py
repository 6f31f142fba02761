"""From Slack's clicks, submissions, commands and messages to the intake, and from its answers back to the person.

An acknowledgement is due in three seconds, and a trigger, which alone can open a modal, lives no longer.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.middleware.async_middleware import AsyncMiddleware
from slack_bolt.request.async_request import AsyncBoltRequest
from tenacity import RetryCallState, retry, retry_if_exception_type, stop_after_attempt

from taskcard.platform import (
    ChatGone,
    Expect,
    Form,
    IncomingMessage,
    Intake,
    PlatformError,
    PrivateLink,
    RetryAfter,
    Screen,
    Toast,
    UiResponse,
    Unavailable,
    as_message,
    expects,
    is_ours,
    is_refusal,
)
from taskcard_slack import content, home, incoming, markup, modals, render
from taskcard_slack.addresses import Place, is_direct
from taskcard_slack.addressing import Addressing
from taskcard_slack.client import Api, Identity, Json
from taskcard_slack.modals import Modals
from taskcard_slack.threads import Threads

log = logging.getLogger(__name__)

# A submission's acknowledgement must reach Slack first, or it would draw over the answer that follows it.
_ACK_HEAD_START_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 60.0


def _pause(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return min(error.seconds, _LONGEST_PAUSE_SECONDS) if isinstance(error, RetryAfter) else 1.0


class Handlers(AsyncMiddleware):
    """Takes what is taskcard's, and as a guest passes on the rest, messages included.

    It is middleware, since Bolt runs only the first listener that matches, and acknowledges events before they are
    stored.
    """

    def __init__(self, api: Api, me: Identity, intake: Intake) -> None:
        self.people = incoming.People(api, me.team)
        self.is_on = True  # Bolt has no way to remove middleware
        self._api = api
        self._me = me
        self._intake = intake
        self._addressing = Addressing(me, intake)
        self._threads = Threads(api, me, self.people, intake.words)
        if not intake.guest:
            intake.help_note = intake.words.say(
                "Slack allows no slash commands in a thread. There, mention me and write: {command} done 3",
                command=intake.command_word,
            )

    async def async_process(
        self, *, req: AsyncBoltRequest, resp: BoltResponse, next: Callable[[], Awaitable[BoltResponse]]
    ) -> BoltResponse | None:
        response = await self.take(req.body)
        return response or (await next() if self._intake.guest else BoltResponse(status=200))

    async def take(self, body: Json) -> BoltResponse | None:
        """None for what is not ours alone."""
        if not self.is_on:
            return None
        intake = self._intake
        match body:
            case {"type": "block_actions", "actions": [{"action_id": str(name)} as action, *_]} if is_ours(name):
                clicks = {"modal": self._click_in_modal, "home": self._click_in_home}
                click = clicks.get(body.get("view", {}).get("type"), self._click)
                await intake.is_prompt(click(body, action.get("value") or ""))
            case {"type": "view_submission", "view": {"callback_id": modals.CALLBACK_ID}}:
                return BoltResponse(status=200, body=await self._submission(body))
            case {"command": str(name)} if not intake.guest or name.lower() == intake.command_name.lower():
                await intake.is_prompt(self._slash_command(body))
            case {"event": dict()}:
                return await self._event(body)
            case _:
                return None
        return BoltResponse(status=200)

    async def _event(self, body: Json) -> BoltResponse | None:
        event, intake = body["event"], self._intake
        if home.was_opened(event) and not intake.guest:
            self._draw_home(event["user"], self._ask(body, "", None, lambda sender, event_id: intake.overview(sender)))
        if incoming.opens_channel(event, self._me.user):
            intake.rights_changed(Place(self._me.team, event["channel"]).key)
        if not incoming.is_written(event, self._me.user):
            return None
        shown_in = Place.of_message(self._me.team, event["channel"], event["ts"], event.get("thread_ts"))
        intake.heard_from(shown_in.key)
        if intake.guest:
            if event["type"] == "app_mention" or is_direct(event):
                # For the card, should the app's own listener make a list.
                await intake.is_prompt(intake.start(self.people.profile(event["user"])))
            return None
        # However long it takes: Slack sends an unacknowledged event again, and a repeat counts once.
        await asyncio.wait([work := intake.start(self._message(body, shown_in), after=event["user"])])
        return BoltResponse(status=503) if work.cancelled() or work.exception() else None

    async def _message(self, body: Json, shown_in: Place) -> None:
        event, addressing = body["event"], self._addressing
        is_addressed = await addressing.is_for_us(event, shown_in)
        asked_in = await addressing.question_place(event, shown_in)
        if not (is_addressed or asked_in):
            return
        place = asked_in or await addressing.place(event, shown_in)
        sender, (text, extras) = await asyncio.gather(
            self.people.sender(body, event["channel"], place.key),
            content.of_message(event, self._api, self._me, self.people, self._intake.words),
        )
        sender = replace(sender, mentioned=self.people.mentioned_in(markup.without_quotes(event)[0]))
        if place.thread:  # also for its first message, so that the next look starts after that
            on_gap = partial(self._tell_of_gap, event, place)
            extras = replace(extras, read_earlier=partial(self._threads.read, place, event["ts"], on_gap))
        # Each kind of event has an id of its own, so the message's address is what tells a repeat.
        event_id, top = f"{event['channel']}/{event['ts']}", None if shown_in.thread else shown_in.key
        await self._intake.message(
            IncomingMessage(
                sender, text, event_id, event["ts"], above_threads=top, is_addressed=is_addressed, extras=extras
            )
        )

    def _tell_of_gap(self, event: Json, place: Place) -> None:
        text = self._intake.words.say(
            "Slack let me read only a part of this thread. Forward or paste what matters most."
        )
        self._intake.tell(event["user"], place.key, Toast(text), reply_to=event["ts"])

    def _click(self, body: Json, data: str) -> asyncio.Task[Any]:
        holder = body["container"]
        place = Place.of_message(self._me.team, holder["channel_id"], holder["message_ts"], holder.get("thread_ts"))
        message_id = None if holder.get("is_ephemeral") else holder["message_ts"]
        rows = [block for block in body.get("message", {}).get("blocks", ()) if block.get("type") == "actions"]
        buttons = [element.get("value") or "" for row in rows for element in row["elements"]]
        press = partial(self._intake.press, data=data, message_id=message_id, carried=buttons)
        work = self._ask(body, place.channel, place.key, press)
        self._intake.start(self._show(body, place, work, may_open=expects(data) is not Expect.NOTHING))
        return work

    def _click_in_modal(self, body: Json, data: str) -> asyncio.Task[Any]:
        view = body["view"]
        drawing = Modals.like(view, self._intake.words)
        work = self._ask(body, drawing.channel, None, partial(self._intake.press, data=data))

        async def show() -> None:
            answer = await work
            if answer or modals.has_notice_buttons(view):  # a Confirm that has done its work goes
                drawn = modals.with_notice(view, answer) if isinstance(answer, Toast) else drawing.of(answer)
                await self._redraw(view["id"], drawn)

        self._intake.start(show(), after=view["id"])  # or the answer to an earlier click could be drawn last
        return work

    def _click_in_home(self, body: Json, data: str) -> asyncio.Task[Any]:
        work = self._ask(body, "", None, partial(self._intake.press, data=data))
        drawing = Modals(self._intake.words, "")

        async def open_panel() -> None:
            if await self._intake.is_prompt(work):
                await self._open(body, drawing.of(await work))
            elif view_id := await self._open(body, drawing.waiting()):
                await self._redraw(view_id, drawing.of(await work))

        if home.stays_in_tab(data):
            self._draw_home(body["user"]["id"], work)
        else:
            self._intake.start(open_panel())
        return work

    def _draw_home(self, user: str, work: asyncio.Task[UiResponse]) -> None:
        async def draw() -> None:
            await home.publish(self._api, user, await work, self._intake.words)

        self._intake.start(draw(), after=("home", user))

    async def _submission(self, body: Json) -> Json:
        view = body["view"]
        drawing, form = Modals.like(view, self._intake.words), modals.filled_form(view)
        work = self._ask(body, drawing.channel, None, partial(self._intake.submit, data=form.data, text=form.value))

        async def answer_late() -> None:
            await asyncio.sleep(_ACK_HEAD_START_SECONDS)
            answer = await work
            drawn = drawing.form(form, answer) if is_refusal(answer) else drawing.of(answer)
            await self._redraw(view["id"], drawn)

        if not await self._intake.is_prompt(work):
            self._intake.start(answer_late())
            return {"response_action": "update", "view": drawing.waiting()}
        answer = work.result()
        if is_refusal(answer):
            return {"response_action": "errors", "errors": {modals.FIELD: answer.text}}
        return {"response_action": "update", "view": drawing.of(answer)}

    def _ask(
        self, body: Json, channel: str, conversation: str | None, ask: Callable[..., Awaitable[UiResponse]]
    ) -> asyncio.Task[UiResponse]:
        """The sender is looked up in their own queue, or a later click could overtake this one."""

        async def work() -> UiResponse:
            return await ask(await self.people.sender(body, channel, conversation), event_id=body.get("trigger_id"))

        return self._intake.start(work(), after=incoming.author_of(body).user)

    def _slash_command(self, body: Json) -> asyncio.Task[Any]:
        place = Place(self._me.team, body["channel_id"])

        async def run() -> UiResponse:
            sender, text = await asyncio.gather(
                self.people.sender(body, place.channel, place.key),
                incoming.command_text(body, self._me.user, self.people),
            )
            if not text:
                return await self._intake.own_lists(sender)
            sender = replace(sender, mentioned=self.people.mentioned_in(body["text"]))
            return await self._intake.command(sender, text, event_id=body.get("trigger_id"), beneath=True)

        work = self._intake.start(run(), after=body["user_id"])
        self._intake.start(self._show(body, place, work, may_open=True))
        return work

    async def _show(self, body: Json, place: Place, work: asyncio.Task[UiResponse], *, may_open: bool) -> None:
        """If an answer that may be a modal is slow, the trigger is spent on a placeholder."""
        drawing = Modals(self._intake.words, place.channel)
        is_late = may_open and not await self._intake.is_prompt(work)
        if is_late and (view_id := await self._open(body, drawing.waiting())):
            await self._redraw(view_id, drawing.of(await work))
            return
        answer = await work
        if await self._replaces_ephemeral(body, answer):
            return
        match answer:
            case Toast() | PrivateLink():
                await self._whisper(body, place, answer)
            case Screen() | Form() if is_late or not await self._open(body, drawing.of(answer)):
                failure = self._intake.words.say("Slack did not open the panel. Please try again.")
                await self._whisper(body, place, Toast(failure))

    async def _replaces_ephemeral(self, body: Json, answer: UiResponse) -> bool:
        """An Undo or a Confirm that has done its work gives way to the result, right where it was."""
        is_result = answer is None or (isinstance(answer, Toast) and not answer.refused)
        if not (is_result and body.get("container", {}).get("is_ephemeral") and body.get("response_url")):
            return False
        message = render.text_message(as_message(answer)) if isinstance(answer, Toast) else None
        try:
            await self._api.replace_ephemeral(body["response_url"], message)
        except PlatformError:
            return False
        return True

    async def _whisper(self, body: Json, place: Place, answer: Toast | PrivateLink) -> None:
        try:
            where = {"channel": place.channel, "thread_ts": place.thread, "user": incoming.author_of(body).user}
            await self._api.call("chat.postEphemeral", **where, **render.text_message(as_message(answer)))
        except PlatformError as error:
            if not body.get("response_url"):
                raise
            if isinstance(answer, Toast) and isinstance(error, ChatGone):
                hint = self._intake.words.say("I cannot post here, so cards will not show. In a channel, /invite me.")
                answer = Toast(f"{answer.text}\n{hint}")
            await self._api.respond(body["response_url"], render.text_message(as_message(answer)))

    async def _open(self, body: Json, view: Json) -> str | None:
        try:
            return str((await self._api.call("views.open", trigger_id=body.get("trigger_id"), view=view))["view"]["id"])
        except PlatformError as error:
            log.warning("Slack did not open a modal: %s", error)
            return None

    @retry(
        retry=retry_if_exception_type((RetryAfter, Unavailable)), stop=stop_after_attempt(3), wait=_pause, reraise=True
    )
    async def _redraw(self, view_id: str, view: Json) -> None:
        """Unlike a post this is safe to repeat, and giving up would leave the person waiting."""
        await self._api.call("views.update", view_id=view_id, view=view)
