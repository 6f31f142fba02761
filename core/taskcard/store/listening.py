"""How far a listener has taken its platform's messages, and where those that it missed would matter."""

import json
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from taskcard.store import leases
from taskcard.store.tables.lists import LISTS
from taskcard.store.tables.requests import REQUESTS
from taskcard.store.tables.shared import LEASES
from taskcard.tasks.model import Driver

ACTIVE_SECONDS = 7 * 86_400
LISTS_READ = 5000  # for each reason that a list has to be among them
# A position is a row among the leases, whose `expires_at` is the moment.
_POSITION = "position:"
_L = LISTS.c


class Conversation(NamedTuple):
    key: str
    is_direct: bool
    groups: frozenset[str]  # through which its people came; none if only programs have used its lists


def position(connection: Connection, listener: str) -> float | None:
    return leases.expiry(connection, _POSITION + listener)


def set_position(connection: Connection, listener: str, moment: float) -> None:
    leases.seize(connection, _POSITION + listener, leases.ANY_SERVER, moment, seconds=0)


def forget_positions(connection: Connection) -> None:
    connection.execute(delete(LEASES).where(LEASES.c.name.startswith(_POSITION)))


def conversations(connection: Connection, platform: str, since: float) -> list[Conversation]:
    """Those with an open request, then those with a turn, then the most recently active. Each has an index."""
    found: dict[str, Conversation] = {}
    for matters, order in (
        (_L.id.in_(select(REQUESTS.c.list_id).where(REQUESTS.c.wakes_at > since)), None),
        (_L.driver.in_([driver.value for driver in Driver]) & (_L.lease_until > since), None),
        (_L.queued_at > 0, None),
        (_L.run_until > since, None),
        (_L.active_at > since - ACTIVE_SECONDS, _L.active_at.desc()),
    ):
        query = select(_L.conversation, _L.is_direct, _L.user_groups).where(matters, _L.platform == platform)
        for key, is_direct, groups in connection.execute(query.order_by(order).limit(LISTS_READ)):
            known = found.get(key) or Conversation(key, False, frozenset())
            found[key] = Conversation(key, known.is_direct or is_direct, known.groups.union(json.loads(groups)))
    return list(found.values())
