"""What a change to a list does to the row of its card, in the same transaction."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, case, func, insert, update

from taskcard.store.statements import Prepared
from taskcard.store.tables.delivery import CARDS
from taskcard.tasks.model import Plan

_MARK_BEHIND = Prepared(
    update(CARDS)
    .where(CARDS.c.list_id == bindparam("of_list"))
    .values(
        changes=CARDS.c.changes + 1,
        due_at=case((CARDS.c.due_at < bindparam("now"), CARDS.c.due_at), else_=bindparam("now")),
        alert=func.coalesce(bindparam("new_alert", type_=CARDS.c.alert.type), CARDS.c.alert),
    )
)


def add(connection: Connection, plan: Plan) -> None:
    address = {"platform": plan.scope.platform, "conversation": plan.scope.conversation}
    connection.execute(insert(CARDS).values(list_id=plan.id, changes=0, **address))


def mark_behind(connection: Connection, plan: Plan, now: float) -> None:
    _MARK_BEHIND.run(connection, of_list=plan.id, now=now, new_alert=plan.alert and plan.alert.value)


def take_down(connection: Connection, list_ids: Sequence[str], now: float) -> None:
    """These lists were removed."""
    _MARK_BEHIND.run_many(connection, [{"of_list": list_id, "now": now, "new_alert": None} for list_id in list_ids])


def move(connection: Connection, platform: str, old: str, new: str, now: float) -> None:
    """The conversation has a new key, and its messages did not come along."""
    of_old = (CARDS.c.platform == platform, CARDS.c.conversation == old)
    connection.execute(
        update(CARDS).where(*of_old).values(conversation=new, message_id=None, changes=CARDS.c.changes + 1, due_at=now)
    )
