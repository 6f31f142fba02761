"""Finding and removing runs' lists."""

from sqlalchemy import Connection, bindparam, delete, select

from taskcard.store import cards, requests
from taskcard.store.statements import Prepared
from taskcard.store.tables.lists import LISTS
from taskcard.tasks.identity import Scope

_L = LISTS.c
_SILENT = Prepared(select(_L.id).where(_L.run_until <= bindparam("now")).limit(100))


def started_by(connection: Connection, list_id: str) -> list[str]:
    """The most recently active first."""
    return list(connection.scalars(select(_L.id).where(_L.run_of == list_id).order_by(_L.active_at.desc(), _L.id)))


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
