"""The adapter's own messages. They go out in the background, so that waiting for a chat's budget holds up nobody."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from telegram import CallbackQuery, Message

from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import MessageGone, NotAllowed, Uneditable
from taskcard.delivery.transport import Call
from taskcard.views.components import Toast
from taskcard_telegram import addresses, render
from taskcard_telegram.errors import translated
from taskcard_telegram.lanes import Lanes
from taskcard_telegram.render import Drawing
from taskcard_telegram.transport import TelegramTransport

log = logging.getLogger(__name__)

# Whoever types faster than the chat's budget can answer would otherwise keep its cards waiting without end.
WAITING_REPLIES = 10
_BANNER_CHARACTERS = 50  # a longer banner fades before it is read


class Replies:
    def __init__(self, transport: TelegramTransport, delivery: Delivery) -> None:
        self._transport = transport
        self._delivery = delivery
        self._lanes = Lanes()

    def acknowledge(self, query: CallbackQuery, toast: Toast | None = None, *, url: str | None = None) -> None:
        """Ends the button's spinner. Only the presser sees it, and it counts against no budget."""
        bot, text = self._transport.bot, render.alert(toast.text) if toast else None
        must_be_read = toast is not None and (toast.refused or len(toast.text) > _BANNER_CHARACTERS)

        async def work() -> None:
            with translated(bot.token):
                await bot.answer_callback_query(query.id, text, show_alert=must_be_read, url=url)

        self._lanes.add(query.id, work)

    def send(self, user: str, conversation: str, drawing: Drawing, reply_to: str | None = None) -> None:
        self._queue(user, conversation, partial(self._send, conversation, drawing, reply_to))

    def replace(self, user: str, conversation: str, message_id: str, drawing: Drawing) -> None:
        async def work() -> None:
            redraw = partial(self._transport.redraw, conversation, message_id, drawing)
            try:
                await self._delivery.spend(Call.EDIT, conversation, redraw)
            except (MessageGone, Uneditable):
                await self._send(conversation, drawing, None)

        self._queue(user, conversation, work)

    def tidy(self, beside: Message, message_id: str) -> None:
        """Delete a message that has served its purpose, if Telegram lets us."""
        conversation = addresses.key_of(beside)

        async def work() -> None:
            delete = partial(self._transport.delete, conversation, message_id)
            with suppress(MessageGone, Uneditable, NotAllowed):
                await self._delivery.spend(Call.DELETE, conversation, delete)

        self._lanes.add((conversation, "tidying"), work)

    async def drain(self, timeout: float) -> None:
        await self._lanes.drain(timeout)

    async def _send(self, conversation: str, drawing: Drawing, reply_to: str | None) -> None:
        send = partial(self._transport.send, conversation, drawing, reply_to)
        await self._delivery.spend(Call.POST, conversation, send)

    def _queue(self, user: str, conversation: str, work: Callable[[], Awaitable[None]]) -> None:
        if self._lanes.waiting((conversation, user)) < WAITING_REPLIES:
            self._lanes.add((conversation, user), work)
        else:
            log.info("A reply in %s was left out, because %d are waiting.", conversation, WAITING_REPLIES)
