"""The queue of what a platform is owed. It is empty while every card is true, however many lists there are."""

import secrets
import zlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, and_, bindparam, case, delete, func, or_, select, update

from taskcard.store.statements import Prepared, upsert
from taskcard.store.tables.delivery import BUDGETS, CARDS, OUTBOX

# An errand's name. A list has at most one errand of each, so asking twice is asking once.
CARD, ALERT, PIN_REFUSAL = "card", "alert", "pin_refusal"
MESSAGE = "message:"  # followed by the message's id

# The queues besides those of the budgets, whose keys never begin with a space.
READY = ""
RESTING = " resting"  # until it is asked for again, or the conversation is heard from
PARKED = " parked"  # until the conversation is heard from

_LOCK_SPACE = 0x63617264


class Step(StrEnum):
    """What an errand is to do next. An alert's step is the alert."""

    SHOW = "show"
    HIDE = "hide"
    PIN = "pin"
    UNPIN = "unpin"
    DELETE = "delete"
    RETIRE = "retire"
    SAY = "say"


@dataclass
class OutboxItem:
    list_id: str
    name: str
    platform: str
    conversation: str
    step: str
    nonce: str | None  # of a line in the chat
    queue: str
    asked_at: float | None  # of the oldest request that no call under way will meet
    due_at: float  # when to look at it; in a budget's queue, its place
    not_before: float  # the end of a lease, a back-off or a card's rest, which no new request cuts short
    holder: str | None  # names the one call that is under way
    failures: int  # calls in a row that got no answer, counting one that is under way
    heard: bool  # the conversation was heard from during that call

    @property
    def message_id(self) -> str:
        return self.name.removeprefix(MESSAGE)


def new_nonce() -> str:
    return secrets.token_hex(12)


_E = OUTBOX.c
_THAT = (_E.list_id == bindparam("list_id"), _E.name == bindparam("name"))
_OF_PLATFORM = _E.platform == bindparam("platform")
_IN_QUEUE = (_OF_PLATFORM, _E.queue == bindparam("queue"))
_IN_CONVERSATION = (_E.platform == bindparam("of_platform"), _E.conversation == bindparam("of_conversation"))
_IS_ASLEEP = or_(_E.queue == RESTING, _E.queue == PARKED)

_LOCK = Prepared(select(func.pg_advisory_xact_lock(_LOCK_SPACE, bindparam("platform_number"))))
_GET = Prepared(select(OUTBOX).where(*_THAT).with_for_update())
_FIRST = Prepared(
    select(OUTBOX)
    .where(*_IN_QUEUE, _E.due_at <= bindparam("until"))
    .order_by(_E.due_at)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_OLDEST = select(func.min(_E.due_at)).where(*_IN_QUEUE)
_WAITING_SINCE = Prepared(_OLDEST)
_NEXT_DUE = Prepared(
    select(
        _OLDEST.scalar_subquery(),
        select(func.min(BUDGETS.c.opens_at)).where(BUDGETS.c.platform == bindparam("platform")).scalar_subquery(),
    )
)
_SAVE = Prepared(
    update(OUTBOX)
    .where(_E.list_id == bindparam("of_list"), _E.name == bindparam("of_name"))
    .values({column.name: bindparam(column.name) for column in _E if not column.primary_key})
)
_DELETE = Prepared(delete(OUTBOX).where(*_THAT))
_ANY_PARKED = Prepared(select(_E.name).where(*_IN_CONVERSATION, _E.queue == PARKED).limit(1))
_WAKE = Prepared(
    update(OUTBOX)
    .where(*_IN_CONVERSATION, or_(_E.holder.is_not(None), _IS_ASLEEP))
    .values(queue=READY, heard=_E.holder.is_not(None))
)
_RENEW = Prepared(
    update(OUTBOX)
    .where(_E.list_id == bindparam("of_list"), _E.holder == bindparam("of_holder"))
    .values(due_at=bindparam("until"), not_before=bindparam("until"))
)
_ANY_OWED = Prepared(
    select(_E.name)
    .where(_OF_PLATFORM, ~_IS_ASLEEP)
    .where(or_(_E.asked_at.is_not(None), _E.holder.is_not(None), _E.due_at <= bindparam("now")))
    .limit(1)
)
_ASK: dict[str, Prepared] = {}  # by dialect


def _asking(connection: Connection) -> Prepared:
    of_card = CARDS.c.list_id == bindparam("of_list", type_=_E.list_id.type)
    where = {
        name: func.coalesce(
            bindparam(f"in_{name}", type_=_E[name].type), select(CARDS.c[name]).where(of_card).scalar_subquery()
        )
        for name in ("platform", "conversation")
    }
    now = bindparam("now", type_=_E.due_at.type)
    statement = upsert(connection, OUTBOX).values(
        list_id=of_card.right,
        name=bindparam("name"),
        step=bindparam("step"),
        nonce=bindparam("nonce"),
        queue=READY,
        asked_at=now,
        due_at=now,
        not_before=0.0,
        failures=0,
        heard=False,
        **where,
    )
    new = statement.excluded
    # Another step may need another budget, so it does not wait in the queue of the old one.
    is_another_step = and_(_E.step != new.step, _E.queue != PARKED)
    soonest = case((_E.not_before > now, _E.not_before), else_=now)
    again = {
        "step": new.step,
        "nonce": new.nonce,
        "queue": case((or_(_E.queue == RESTING, is_another_step), READY), else_=_E.queue),
        "asked_at": func.coalesce(_E.asked_at, now),
        "due_at": case((_E.due_at < soonest, _E.due_at), else_=soonest),
    }
    return Prepared(statement.on_conflict_do_update(index_elements=["list_id", "name"], set_=again).inline())


def ask(
    connection: Connection,
    list_id: str,
    name: str,
    step: str,
    now: float,
    *,
    platform: str | None = None,
    conversation: str | None = None,
) -> None:
    """Unless told where, the errand is in the conversation of the list's card."""
    dialect = connection.dialect.name
    if dialect not in _ASK:
        _ASK[dialect] = _asking(connection)
    nonce = new_nonce() if name in (ALERT, PIN_REFUSAL) else None
    where = {"in_platform": platform, "in_conversation": conversation}
    _ASK[dialect].run(connection, of_list=list_id, name=name, step=str(step), nonce=nonce, now=now, **where)


def lock_platform(connection: Connection, platform: str) -> None:
    """A platform's cards, queues and budgets are changed by one transaction at a time. Changes to lists go on."""
    if connection.dialect.name != "sqlite":
        _LOCK.run(connection, platform_number=zlib.crc32(platform.encode()) >> 1)


def get(connection: Connection, list_id: str, name: str) -> OutboxItem | None:
    return _one(_GET.run(connection, list_id=list_id, name=name))


def first(connection: Connection, platform: str, queue: str, until: float) -> OutboxItem | None:
    """The errand that has waited longest, passing over any that a change to its list has locked."""
    return _one(_FIRST.run(connection, platform=platform, queue=queue, until=until))


def waiting_since(connection: Connection, platform: str, queue: str) -> float | None:
    since: float | None = _WAITING_SINCE.run(connection, platform=platform, queue=queue).fetchall()[0][0]
    return since


def next_due(connection: Connection, platform: str) -> float | None:
    """When an errand is next due, or a budget's queue next moves."""
    [moments] = _NEXT_DUE.run(connection, platform=platform, queue=READY).fetchall()
    return min((moment for moment in moments if moment is not None), default=None)


def any_owed(connection: Connection, platform: str, now: float) -> bool:
    return bool(_ANY_OWED.run(connection, platform=platform, now=now).fetchall())


def any_parked(connection: Connection, platform: str, conversation: str) -> bool:
    return bool(_ANY_PARKED.run(connection, of_platform=platform, of_conversation=conversation).fetchall())


def save(connection: Connection, item: OutboxItem) -> None:
    _SAVE.run(connection, of_list=item.list_id, of_name=item.name, **vars(item))


def finish(connection: Connection, list_id: str, name: str) -> None:
    _DELETE.run(connection, list_id=list_id, name=name)


def wake(connection: Connection, platform: str, conversation: str) -> None:
    _WAKE.run(connection, of_platform=platform, of_conversation=conversation)


def asleep_beneath(connection: Connection, platform: str, chat: str) -> list[str]:
    """The topics or threads of this chat in which something waits to be woken."""
    beneath = (_E.platform == platform, _IS_ASLEEP, _E.conversation.startswith(chat + "/", autoescape=True))
    return list(connection.scalars(select(_E.conversation).where(*beneath).distinct()))


def renew(connection: Connection, list_id: str, holder: str, until: float) -> None:
    _RENEW.run(connection, of_list=list_id, of_holder=holder, until=until)


def release_all(connection: Connection, platform: str, holder_prefix: str, at: float) -> None:
    held = (_E.platform == platform, _E.queue == READY, _E.holder.startswith(holder_prefix))
    connection.execute(update(OUTBOX).where(*held).values(due_at=at, not_before=at))


def move(connection: Connection, platform: str, old: str, new: str, now: float) -> None:
    in_old = (_E.platform == platform, _E.conversation == old)
    connection.execute(delete(OUTBOX).where(*in_old, _E.name.startswith(MESSAGE)))
    afresh = {"queue": READY, "asked_at": now, "due_at": now, "not_before": 0.0, "holder": None}
    connection.execute(update(OUTBOX).where(*in_old).values(conversation=new, **afresh))


def _one(cursor: Any) -> OutboxItem | None:
    found = cursor.fetchall()
    return OutboxItem(*found[0]) if found else None
