"""A card's message: pinned, unpinned, or taken down by unpinning, deleting and, failing that, an edit to one line."""

from functools import partial

from sqlalchemy import Connection

from taskcard.delivery import errors
from taskcard.delivery.calls import Report, Request
from taskcard.delivery.kinds.base import Handler, Need
from taskcard.delivery.transport import Call
from taskcard.store import cards, outbox
from taskcard.store.outbox import ItemId, Kind, OutboxItem, Step
from taskcard.views.card import retired_view

_NEXT_STEP: dict[str, Step] = {Step.UNPIN: Step.DELETE, Step.DELETE: Step.RETIRE}


class CardMessages(Handler):
    noun = "A card"

    def plan(self, connection: Connection, item: OutboxItem, now: float) -> Need:
        transport, address = self._transport, (item.conversation, item.key)
        match item.step:
            case Step.PIN:
                return Request(Call.PIN, partial(transport.pin, *address))
            case Step.UNPIN | Step.UNPIN_ONLY:
                return Request(Call.UNPIN, partial(transport.unpin, *address))
            case Step.DELETE:
                return Request(Call.DELETE, partial(transport.delete, *address))
        view = retired_view(self._task_list(connection, item), self._words)
        return Request(Call.EDIT, partial(transport.edit, *address, view))

    def succeeded(self, connection: Connection, item: OutboxItem, report: Report, now: float) -> bool:
        return item.step != Step.DELETE and _next_step(item, now)

    def refused(
        self, connection: Connection, item: OutboxItem, report: Report, now: float, *, asked_again: bool
    ) -> bool:
        if item.step == Step.PIN and isinstance(report.error, errors.NotAllowed):
            card = cards.get(connection, item.list_id)
            if card and cards.first_pin_refusal(connection, card):
                outbox.ask(connection, ItemId(item.list_id, Kind.PIN_REFUSAL), Step.SAY, now)
        return not isinstance(report.error, errors.MessageGone) and _next_step(item, now)


def _next_step(item: OutboxItem, now: float) -> bool:
    if item.step not in _NEXT_STEP:
        return False
    item.step, item.asked_at, item.failures = _NEXT_STEP[item.step], now, 0
    return True
