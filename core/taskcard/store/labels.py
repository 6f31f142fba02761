"""What each message offers where there are no buttons: labels, which people react with or type."""

import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, select

from taskcard.store.statements import upsert
from taskcard.store.tables.delivery import CARDS
from taskcard.store.tables.labels import LABELS

KEPT_SECONDS = 30 * 24 * 3600  # a card's stay as long as it does
_COLUMNS = ("platform", "message_id", "conversation", "list_id", "is_screen", "posted_at")
_L = LABELS.c


class Label(NamedTuple):
    text: str
    reaction: str
    data: str


@dataclass
class Offer:
    platform: str
    message_id: str
    conversation: str
    posted_at: float
    list_id: str = ""
    is_screen: bool = False
    labels: list[Label] = field(default_factory=list)
    former: list[Label] = field(default_factory=list)  # their reactions outlast them, like an outdated card's buttons
    form: str = ""  # the data of the form that it asks, if any
    form_is_open: bool = False  # the next message there answers it, without being a reply
    wants_reactions: bool = True
    reactions: dict[str, str] = field(default_factory=dict)  # ours, each with its id or ""
    spent: list[str] = field(default_factory=list)  # ids of people's reactions, to be removed for their next press

    @property
    def missing(self) -> list[str]:
        wanted = [label.reaction for label in self.labels] if self.wants_reactions else []
        return [reaction for reaction in wanted if reaction not in self.reactions]

    @property
    def surplus(self) -> list[str]:
        """Ids of reactions."""
        wanted = {label.reaction for label in self.labels}
        return [*self.spent, *(its_id for key, its_id in self.reactions.items() if its_id and key not in wanted)]


def get(connection: Connection, platform: str, message_id: str, *, lock: bool = False) -> Offer | None:
    query = select(LABELS).where(*_that(platform, message_id))
    row = connection.execute(query.with_for_update() if lock else query).first()
    return _offer(row) if row else None


def newest(connection: Connection, platform: str, conversation: str, most: int) -> list[Offer]:
    query = select(LABELS).where(_L.platform == platform, _L.conversation == conversation)
    return [_offer(row) for row in connection.execute(query.order_by(_L.posted_at.desc()).limit(most))]


def first_behind(connection: Connection, platform: str) -> Offer | None:
    """Cards and requests before screens, and the latest change first, since someone is likeliest to look at that."""
    query = select(LABELS).where(_L.platform == platform, _L.behind_since.is_not(None))
    row = connection.execute(query.order_by(_L.is_screen, _L.behind_since.desc()).limit(1)).first()
    return _offer(row) if row else None


def save(connection: Connection, offer: Offer, now: float) -> None:
    state = asdict(offer)
    row = {name: state.pop(name) for name in _COLUMNS}
    row |= {"state": json.dumps(state), "behind_since": now if offer.missing or offer.surplus else None}
    statement = upsert(connection, LABELS).values(row)
    connection.execute(statement.on_conflict_do_update(index_elements=[_L.platform, _L.message_id], set_=row))


def remove(connection: Connection, platform: str, message_id: str) -> None:
    connection.execute(delete(LABELS).where(*_that(platform, message_id)))


def remove_of_lists(connection: Connection, list_ids: Collection[str]) -> None:
    for list_id in list_ids:
        connection.execute(delete(LABELS).where(_L.list_id == list_id))


def drop_expired(connection: Connection, now: float) -> None:
    is_card = exists().where(CARDS.c.list_id == _L.list_id, CARDS.c.message_id == _L.message_id)
    connection.execute(delete(LABELS).where(_L.posted_at < now - KEPT_SECONDS, ~is_card))


def _that(platform: str, message_id: str) -> tuple[ColumnElement[bool], ...]:
    return _L.platform == platform, _L.message_id == message_id


def _offer(row: Any) -> Offer:
    state = json.loads(row.state)
    labels = {name: [Label(*each) for each in state[name]] for name in ("labels", "former")}
    return Offer(**{name: getattr(row, name) for name in _COLUMNS}, **(state | labels))
