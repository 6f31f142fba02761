"""One module for each kind of outbox item: which call it needs, and what the call's answer means for it."""

from taskcard.delivery.kinds.base import Context, Handler
from taskcard.delivery.kinds.card_messages import CardMessages
from taskcard.delivery.kinds.cards import Cards
from taskcard.delivery.kinds.notices import Alerts, PinRefusals
from taskcard.delivery.kinds.replies import Replies
from taskcard.delivery.kinds.requests import Requests
from taskcard.store.outbox import Kind


def handlers_for(context: Context) -> dict[Kind, Handler]:
    return {
        Kind.CARD: Cards(context),
        Kind.CARD_MESSAGE: CardMessages(context),
        Kind.ALERT: Alerts(context),
        Kind.PIN_REFUSAL: PinRefusals(context),
        Kind.REPLY: Replies(context),
        Kind.REQUEST: Requests(context),
    }
