"""Finding and removing runs' lists."""

import json
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, select

from taskcard.store import cards, requests
from taskcard.store.statements import Prepared
from taskcard.store.tables.lists import LISTS
from taskcard.tasks.identity import Scope
from taskcard.tasks.runs import Run

_L = LISTS.c
_SILENT = Prepared(select(_L.id).where(_L.run_until <= bindparam("now")).limit(100))


class Kept(NamedTuple):
    list_id: str
    title: str  # as the run was started
    is_live: bool
    closed: bool


def started_by(connection: Connection, list_id: str) -> list[str]:
    """The most recently active first."""
    return list(connection.scalars(select(_L.id).where(_L.run_of == list_id).order_by(_L.active_at.desc(), _L.id)))


def any_started_by(connection: Connection, list_id: str) -> bool:
    return bool(connection.scalar(select(exists().where(_L.run_of == list_id))))


def kept_of(connection: Connection, list_id: str) -> list[Kept]:
    """The most recently active first. They are locked, so that none that was lost comes back meanwhile."""
    query = select(_L.id, _L.run, _L.run_until.is_not(None), _L.closed).where(_L.run_of == list_id)
    found = connection.execute(query.order_by(_L.active_at.desc(), _L.id).with_for_update(key_share=True))
    return [Kept(run_id, Run(*json.loads(run)).title, is_live, closed) for run_id, run, is_live, closed in found]


def shown_in(connection: Connection, scope: Scope) -> list[str]:
    """This user's runs here that are live or have a card, the most recently active first."""
    here = (_L.conversation == scope.conversation, _L.platform == scope.platform, _L.user_id == scope.user)
    shown = select(_L.id).where(*here, _L.subagent != "", _L.run.is_not(None), ~_L.closed | _L.run_until.is_not(None))
    return list(connection.scalars(shown.order_by(_L.active_at.desc(), _L.id)))


def silent(connection: Connection, now: float) -> list[str]:
    return [list_id for (list_id,) in _SILENT.run(connection, now=now).fetchall()]


def remove(connection: Connection, list_ids: list[str], now: float) -> None:
    if list_ids:
        asked = requests.open_looking(connection, _L.id.in_(list_ids))
        connection.execute(delete(LISTS).where(_L.id.in_(list_ids)))
        requests.take_down(connection, asked, now)
        cards.take_down(connection, list_ids, now)
