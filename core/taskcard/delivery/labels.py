"""A `Buttonless` transport as a whole one: it stores what the labels of each message that it sends mean."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from sqlalchemy import Connection

from taskcard.delivery.errors import Unavailable
from taskcard.delivery.transport import Buttonless, Transport
from taskcard.errors import StoreUnavailable
from taskcard.service.lists import ListService
from taskcard.store import labels
from taskcard.store.labels import Label, Offer
from taskcard.views.actions import read_action
from taskcard.views.card import CardView
from taskcard.views.components import Button, Screen, TextMessage
from taskcard.views.labels import buttons_of, reaction_of, with_reactions

RECENT_MESSAGES = 30
_MOST_FORMER = 100


class ButtonlessTransport(Transport, Buttonless, Protocol):
    pass


class LabelledTransport:
    def __init__(self, lists: ListService, transport: ButtonlessTransport, on_change: Callable[[], None]) -> None:
        self._lists, self._transport, self._on_change = lists, transport, on_change

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    async def post(self, conversation: str, card: CardView, nonce: str) -> str:
        message_id = await self._transport.post(conversation, card, nonce)
        await self._offer(conversation, message_id, (*card.list_buttons, *card.task_buttons))
        return message_id

    async def edit(self, conversation: str, message_id: str, card: CardView) -> None:
        # First, so that no label is ever seen before it works.
        await self._offer(conversation, message_id, (*card.list_buttons, *card.task_buttons))
        await self._transport.edit(conversation, message_id, card)

    async def delete(self, conversation: str, message_id: str) -> None:
        await self._write(lambda connection: labels.remove(connection, self._transport.platform, message_id))
        await self._transport.delete(conversation, message_id)

    async def send_message(self, conversation: str, message: TextMessage, nonce: str) -> str | None:
        shown = replace(message, buttons=with_reactions(message.buttons))
        message_id = await self._transport.send_message(conversation, shown, nonce)
        if message_id and message.buttons:
            await self._offer(conversation, message_id, message.buttons)
        return message_id

    async def edit_message(self, conversation: str, message_id: str, message: TextMessage) -> None:
        await self._offer(conversation, message_id, message.buttons)
        shown = replace(message, buttons=with_reactions(message.buttons))
        await self._transport.edit_message(conversation, message_id, shown)

    async def send_screen(self, conversation: str, screen: Screen, form: str = "") -> str:
        shown = replace(screen, buttons=tuple(map(with_reactions, screen.buttons)))
        message_id = await self._transport.send_screen(conversation, shown)
        await self._offer(conversation, message_id, buttons_of(screen), is_screen=True, form=form)
        return message_id

    async def recent(self, conversation: str) -> list[Offer]:
        """The newest first. Raises StoreUnavailable, as do the next two."""
        platform = self._transport.platform
        return await self._lists.database.read(lambda c: labels.newest(c, platform, conversation, RECENT_MESSAGES))

    async def offer_of(self, message_id: str) -> Offer | None:
        return await self._lists.database.read(lambda c: labels.get(c, self._transport.platform, message_id))

    async def amend(self, message_id: str, change: Callable[[Offer], object]) -> None:
        def work(connection: Connection) -> None:
            if offer := labels.get(connection, self._transport.platform, message_id, lock=True):
                change(offer)
                labels.save(connection, offer, self._lists.now())

        await self._lists.database.write(work, then=self._on_change)

    def _offer(
        self, conversation: str, message_id: str, buttons: Sequence[Button], *, is_screen: bool = False, form: str = ""
    ) -> Awaitable[None]:
        platform, offered = self._transport.platform, [Label(b.label, reaction_of(b), b.data) for b in buttons]
        list_id = next((action.list_id for b in buttons if (action := read_action(b.data))), "")

        def work(connection: Connection) -> None:
            now = self._lists.now()
            offer = labels.get(connection, platform, message_id, lock=True)
            if offer is None:
                earlier = labels.newest(connection, platform, conversation, RECENT_MESSAGES)
                for screen in (each for each in earlier if is_screen and each.is_screen and each.wants_reactions):
                    labels.save(connection, replace(screen, wants_reactions=False, form_is_open=False), now)
                # Later than the others, whatever the clock says, since a typed label means the newest.
                posted_at = max(now, earlier[0].posted_at + 0.001) if earlier else now
                offer = Offer(platform, message_id, conversation, posted_at, list_id, is_screen, form=form)
                offer.form_is_open = bool(form)
            texts = {label.text for label in offered}
            offer.former = [label for label in (*offer.labels, *offer.former) if label.text not in texts][:_MOST_FORMER]
            offer.labels = offered
            labels.save(connection, offer, now)

        return self._write(work)

    async def _write(self, work: Callable[[Connection], None]) -> None:
        try:
            await self._lists.database.write(work, then=self._on_change)
        except StoreUnavailable:
            raise Unavailable("the labels could not be stored") from None  # so the call is repeated
