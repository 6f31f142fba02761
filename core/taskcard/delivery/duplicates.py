"""Taking down a stray copy of a card, which shows itself when someone presses one of its buttons."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from taskcard.store import cards, outbox
from taskcard.store.outbox import ItemId, Kind, Step
from taskcard.views.actions import Action, Origin, Verb, read_action


class Sighting(NamedTuple):
    list_id: str
    conversation: str
    message_id: str


def are_buttons_of_card(list_id: str, buttons: Sequence[str]) -> bool:
    """Only a card has Manage and no buttons but a card's, all for one list."""
    actions = [read_action(data) for data in buttons]
    return Action(Verb.MANAGE, list_id) in actions and all(
        action and action.list_id == list_id and action.place is Origin.CARD for action in actions
    )


def tidy(connection: Connection, platform: str, seen: Sighting, now: float) -> None:
    card = cards.get(connection, seen.list_id)
    if card is None or (card.platform, card.conversation) != (platform, seen.conversation):
        return
    # While a post is unanswered, the message may yet turn out to be the card itself.
    may_be_the_card = card.nonce is not None or card.message_id == seen.message_id
    if not may_be_the_card and outbox.get(connection, ItemId(card.list_id, Kind.CARD_MESSAGE, seen.message_id)) is None:
        cards.ask_about(connection, card.list_id, seen.message_id, Step.DELETE, now)
