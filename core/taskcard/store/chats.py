"""What the hosted agent remembers of a list and of its user."""

from sqlalchemy import Connection, delete, select, update

from taskcard.store.statements import upsert
from taskcard.store.tables.chat import ALLOWANCES, CHATS, HISTORIES
from taskcard.tasks.identity import Scope

_DAY_SECONDS = 24 * 3600


def next_delegation(connection: Connection, list_id: str) -> int:
    first = upsert(connection, CHATS).values(list_id=list_id, delegations=1)
    counted = first.on_conflict_do_update(index_elements=["list_id"], set_={"delegations": CHATS.c.delegations + 1})
    return int(connection.execute(counted.returning(CHATS.c.delegations)).scalar_one())


def thread_reading(connection: Connection, list_id: str) -> tuple[str | None, bool]:
    """Up to which message the thread was read, and whether people were told that it cannot be."""
    row = connection.execute(
        select(CHATS.c.read_until, CHATS.c.no_access_told).where(CHATS.c.list_id == list_id)
    ).first()
    return (row.read_until, row.no_access_told) if row else (None, False)


def set_thread_reading(connection: Connection, list_id: str, **values: str | bool) -> None:
    first = upsert(connection, CHATS).values(list_id=list_id, delegations=0, **values)
    connection.execute(first.on_conflict_do_update(index_elements=["list_id"], set_=values))


def unsaid(connection: Connection, list_id: str) -> str:
    return connection.scalar(select(HISTORIES.c.unsaid).where(HISTORIES.c.list_id == list_id)) or ""


def set_unsaid(connection: Connection, list_id: str, markdown: str) -> None:
    connection.execute(update(HISTORIES).where(HISTORIES.c.list_id == list_id).values(unsaid=markdown))


def history(connection: Connection, list_id: str) -> str:
    return connection.scalar(select(HISTORIES.c.history).where(HISTORIES.c.list_id == list_id)) or ""


def suspended(connection: Connection, list_id: str) -> str:
    return connection.scalar(select(HISTORIES.c.suspended).where(HISTORIES.c.list_id == list_id)) or ""


def save_history(connection: Connection, list_id: str, text: str, suspended: str | None = None) -> None:
    statement = upsert(connection, HISTORIES).values(list_id=list_id, history=text, suspended=suspended)
    again = {"history": statement.excluded.history, "suspended": statement.excluded.suspended}
    connection.execute(statement.on_conflict_do_update(index_elements=["list_id"], set_=again))


def drop_history(connection: Connection, list_id: str) -> None:
    connection.execute(delete(HISTORIES).where(HISTORIES.c.list_id == list_id))


def turns_today(connection: Connection, scope: Scope, now: float) -> int:
    return connection.scalar(select(ALLOWANCES.c.turns).filter_by(**_today(scope, now))) or 0


def spend_turn(connection: Connection, scope: Scope, cap: int, now: float) -> bool:
    """Count one turn, unless the user has had `cap` of them today."""
    key = _today(scope, now)
    connection.execute(delete(ALLOWANCES).where(ALLOWANCES.c.day < key["day"]))
    statement = upsert(connection, ALLOWANCES).values(turns=1, **key)
    counted = statement.on_conflict_do_update(
        index_elements=list(key), set_={"turns": ALLOWANCES.c.turns + 1}, where=ALLOWANCES.c.turns < cap
    )
    return cap > 0 and connection.scalar(counted.returning(ALLOWANCES.c.turns)) is not None


def forget_user(connection: Connection, platform: str, user: str) -> None:
    connection.execute(delete(ALLOWANCES).filter_by(platform=platform, user_id=user))


def _today(scope: Scope, now: float) -> dict[str, str | int]:
    return {"platform": scope.platform, "user_id": scope.user, "day": int(now // _DAY_SECONDS)}
