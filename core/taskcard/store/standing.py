"""How pressing a list is, from its rows alone. A statement that uses these is given `now`."""

from enum import IntEnum

from sqlalchemy import ColumnElement, bindparam, case, exists, or_

from taskcard.store.tables.lists import LISTS, TASKS
from taskcard.tasks.model import Status

_L, _T = LISTS.c, TASKS.c
IS_OPEN = _T.status != Status.COMPLETED.value
HAS_OPEN_WORK = exists().where(_T.list_id == _L.id, IS_OPEN)
AT_WORK = or_(_L.lease_until > bindparam("now"), _L.waiting, _L.queued_at.is_not(None))


class Standing(IntEnum):
    """The most pressing is the lowest."""

    WAITS = 0  # for its user
    RUNS = 1
    IDLE = 2


def rank(*also_waits: ColumnElement[bool], idle: ColumnElement[int] | int = Standing.IDLE.value) -> ColumnElement[int]:
    """The list's Standing. `idle` may rank the idle ones further."""
    waits = or_(_L.requests != "[]", _L.announced != "[]", HAS_OPEN_WORK.where(_T.failure.is_not(None)), *also_waits)
    return case((waits, Standing.WAITS.value), (AT_WORK, Standing.RUNS.value), else_=idle)
