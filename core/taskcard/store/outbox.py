"""The queue of what a platform is owed. It is empty while every card is true, however many lists there are."""

import math
import secrets
import zlib
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, bindparam, case, delete, func, or_, select, update

from taskcard.store.statements import Prepared, upsert
from taskcard.store.tables.delivery import BUDGETS, CARDS, OUTBOX

_LOCK_SPACE = 0x63617264


class Kind(StrEnum):
    CARD = "card"
    CARD_MESSAGE = "card_message"  # a card's message, to pin or to take down; the key is the message's id
    ALERT = "alert"  # the key is the user whom it mentions, unless that is the list's
    PIN_REFUSAL = "pin_refusal"
    REPLY = "reply"  # the key is its id in `taskcard.store.replies`
    REQUEST = "request"  # the key is its id


_URGENT_KINDS = {Kind.REPLY, Kind.REQUEST}
_KINDS_WITH_NONCE = {Kind.ALERT, Kind.PIN_REFUSAL, Kind.REPLY}


class State(StrEnum):
    READY = "ready"  # to be looked at once it is due
    QUEUED = "queued"  # for room in a budget
    BEHIND = "behind"  # an earlier reply in its conversation
    RESTING = "resting"  # until it is asked for again, or the conversation is heard from
    PARKED = "parked"  # until the conversation is heard from


class Step(StrEnum):
    """What an item is to do next. An alert's step is the alert."""

    SHOW = "show"
    HIDE = "hide"
    PIN = "pin"
    UNPIN = "unpin"  # and then delete
    UNPIN_ONLY = "unpin_only"
    DELETE = "delete"
    RETIRE = "retire"
    SAY = "say"
    ATTACH = "attach"


class ItemId(NamedTuple):
    """There is at most one item with each, so asking twice is asking once."""

    list_id: str
    kind: Kind
    key: str = ""


class Place(NamedTuple):
    """In a budget's queue. The lesser goes first."""

    is_background: bool
    waiting_since: float


@dataclass
class OutboxItem:
    list_id: str
    kind: Kind
    key: str
    platform: str
    conversation: str
    step: str
    nonce: str | None  # of the new message that it sends next
    urgent: bool  # someone is waiting for it, so it goes before the cards
    state: State
    budget: str  # the key of the one that it is queued for, or ""
    asked_at: float | None  # of the oldest request that no call under way will meet
    due_at: float  # when to look at it; in a budget's queue, its place
    not_before: float  # the end of a lease, a back-off or a card's rest, which no new request cuts short
    written_at: float  # what the clock said when those times were set
    holder: str | None  # names the one call that is under way
    failures: int  # calls in a row that got no answer, counting one that is under way
    heard: bool  # the conversation was heard from during that call

    @property
    def id(self) -> ItemId:
        return ItemId(self.list_id, self.kind, self.key)

    @property
    def is_asleep(self) -> bool:
        return self.state in (State.RESTING, State.PARKED)

    def put(self, state: State, budget: str = "") -> None:
        self.state, self.budget = state, budget


def new_nonce() -> str:
    return secrets.token_hex(12)


_O = OUTBOX.c
_THAT = (_O.list_id == bindparam("of_list"), _O.kind == bindparam("of_kind"), _O.key == bindparam("of_key"))
_OF_PLATFORM = _O.platform == bindparam("of_platform")
_IN_QUEUE = (_OF_PLATFORM, _O.state == bindparam("state"), _O.budget == bindparam("budget"))
_IN_CONVERSATION = (_OF_PLATFORM, _O.conversation == bindparam("of_conversation"))
_IS_ASLEEP = or_(_O.state == State.RESTING, _O.state == State.PARKED)
_NOW = bindparam("now", type_=_O.due_at.type)

_LOCK = Prepared(select(func.pg_advisory_xact_lock(_LOCK_SPACE, bindparam("platform_number"))))
_GET = Prepared(select(OUTBOX).where(*_THAT).with_for_update())
_FIRST = Prepared(
    select(OUTBOX)
    .where(*_IN_QUEUE, _O.urgent == bindparam("urgent"), _O.due_at <= bindparam("until"))
    .order_by(_O.due_at)
    .limit(1)
    .with_for_update(skip_locked=True)
)
_OLDEST = [select(func.min(_O.due_at)).where(*_IN_QUEUE, _O.urgent == each).scalar_subquery() for each in (True, False)]
_WAITING_SINCE = Prepared(select(*_OLDEST))
_NEXT_OPENING = select(func.min(BUDGETS.c.opens_at)).where(BUDGETS.c.platform == bindparam("of_platform"))
_NEXT_DUE = Prepared(select(*_OLDEST, _NEXT_OPENING.scalar_subquery()))
_SAVE = Prepared(update(OUTBOX).where(*_THAT).values({c.name: bindparam(c.name) for c in _O if not c.primary_key}))
_DELETE = Prepared(delete(OUTBOX).where(*_THAT))
_ANY_PARKED = Prepared(select(_O.kind).where(*_IN_CONVERSATION, _O.state == State.PARKED).limit(1))
_WAKE = Prepared(
    update(OUTBOX)
    .where(*_IN_CONVERSATION, or_(_O.holder.is_not(None), _IS_ASLEEP))
    .values(state=State.READY, heard=_O.holder.is_not(None))
)
_RELEASE = Prepared(update(OUTBOX).where(*_IN_CONVERSATION, _O.state == State.BEHIND).values(state=State.READY))
_RENEW = Prepared(
    update(OUTBOX)
    .where(*_THAT, _O.holder == bindparam("of_holder"))
    .values(due_at=bindparam("until"), not_before=bindparam("until"), written_at=_NOW)
)
_ANY_OWED = Prepared(
    select(_O.kind)
    .where(_OF_PLATFORM, or_(_O.state == State.READY, _O.state == State.QUEUED))
    .where(or_(_O.asked_at.is_not(None), _O.holder.is_not(None), _O.due_at <= _NOW))
    .limit(1)
)
_WRITTEN_AFTER = (_OF_PLATFORM, _O.written_at > bindparam("moment"))
_ANY_WRITTEN_AFTER = Prepared(select(_O.kind).where(*_WRITTEN_AFTER).limit(1))
_SET_BACK = Prepared(
    update(OUTBOX)
    .where(*_WRITTEN_AFTER)
    .values({name: _O[name] - _O.written_at + _NOW for name in ("asked_at", "due_at", "not_before", "written_at")})
)
_ASK: dict[str, Prepared] = {}  # by dialect


def _asking(connection: Connection) -> Prepared:
    of_card = CARDS.c.list_id == bindparam("of_list", type_=_O.list_id.type)
    where = {
        name: func.coalesce(
            bindparam(f"in_{name}", type_=_O[name].type), select(CARDS.c[name]).where(of_card).scalar_subquery()
        )
        for name in ("platform", "conversation")
    }
    statement = upsert(connection, OUTBOX).values(
        list_id=of_card.right,
        kind=bindparam("of_kind"),
        key=bindparam("of_key"),
        step=bindparam("step"),
        nonce=bindparam("nonce"),
        urgent=bindparam("urgent"),
        state=State.READY,
        budget="",
        asked_at=_NOW,
        due_at=_NOW,
        not_before=0.0,
        written_at=_NOW,
        failures=0,
        heard=False,
        **where,
    )
    new = statement.excluded
    # Another step may need another budget, so it does not wait in the queue of the old one.
    is_ready = or_(_O.state == State.RESTING, and_(_O.step != new.step, _O.state != State.PARKED))
    soonest = case((_O.not_before > _NOW, _O.not_before), else_=_NOW)
    again = {
        "step": new.step,
        "nonce": new.nonce,
        "state": case((is_ready, new.state), else_=_O.state),
        "budget": case((is_ready, new.budget), else_=_O.budget),
        "asked_at": func.coalesce(_O.asked_at, _NOW),
        "due_at": case((_O.due_at < soonest, _O.due_at), else_=soonest),
    }
    key = list(OUTBOX.primary_key)
    # Most changes are to a card that is already behind, and then no page need be written.
    is_news = or_(*(_O[name].is_distinct_from(value) for name, value in again.items()))
    return Prepared(statement.on_conflict_do_update(index_elements=key, set_=again, where=is_news).inline())


def ask(
    connection: Connection,
    item_id: ItemId,
    step: str,
    now: float,
    *,
    platform: str | None = None,
    conversation: str | None = None,
) -> None:
    """Unless told where, the item is in the conversation of the list's card."""
    dialect = connection.dialect.name
    if dialect not in _ASK:
        _ASK[dialect] = _asking(connection)
    _ASK[dialect].run(
        connection,
        **_that(item_id),
        step=str(step),
        nonce=new_nonce() if item_id.kind in _KINDS_WITH_NONCE else None,
        urgent=item_id.kind in _URGENT_KINDS,
        now=now,
        in_platform=platform,
        in_conversation=conversation,
    )


def lock_platform(connection: Connection, platform: str) -> None:
    """A platform's cards, queues and budgets are changed by one transaction at a time. Changes to lists go on."""
    if connection.dialect.name != "sqlite":
        _LOCK.run(connection, platform_number=zlib.crc32(platform.encode()) >> 1)


def get(connection: Connection, item_id: ItemId) -> OutboxItem | None:
    return _one(_GET.run(connection, **_that(item_id)))


def first_due(connection: Connection, platform: str, now: float, *, urgent: bool) -> OutboxItem | None:
    """The item that has waited longest, passing over any that a change to its list has locked."""
    return _one(_FIRST.run(connection, of_platform=platform, state=State.READY, budget="", urgent=urgent, until=now))


def first_queued(connection: Connection, platform: str, budget: str) -> OutboxItem | None:
    """The same for a budget's queue, where urgent items stand in front."""
    queue = {"of_platform": platform, "state": State.QUEUED, "budget": budget, "until": math.inf}
    return _one(_FIRST.run(connection, **queue, urgent=True)) or _one(_FIRST.run(connection, **queue, urgent=False))


def first_place(connection: Connection, platform: str, budget: str) -> Place | None:
    [oldest] = _WAITING_SINCE.run(connection, of_platform=platform, state=State.QUEUED, budget=budget).fetchall()
    return min((Place(bool(rank), since) for rank, since in enumerate(oldest) if since is not None), default=None)


def next_due(connection: Connection, platform: str) -> float | None:
    """When an item is next due, or a budget's queue next moves."""
    [moments] = _NEXT_DUE.run(connection, of_platform=platform, state=State.READY, budget="").fetchall()
    return min((moment for moment in moments if moment is not None), default=None)


def any_owed(connection: Connection, platform: str, now: float) -> bool:
    return bool(_ANY_OWED.run(connection, of_platform=platform, now=now).fetchall())


def any_parked(connection: Connection, platform: str, conversation: str) -> bool:
    return bool(_ANY_PARKED.run(connection, of_platform=platform, of_conversation=conversation).fetchall())


def save(connection: Connection, item: OutboxItem, now: float) -> None:
    item.written_at = now
    _SAVE.run(connection, **_that(item.id), **vars(item))


def finish(connection: Connection, item_id: ItemId) -> None:
    _DELETE.run(connection, **_that(item_id))


def wake(connection: Connection, platform: str, conversation: str) -> None:
    _WAKE.run(connection, of_platform=platform, of_conversation=conversation)


def release_behind(connection: Connection, platform: str, conversation: str) -> None:
    _RELEASE.run(connection, of_platform=platform, of_conversation=conversation)


def asleep_beneath(connection: Connection, platform: str, chat: str) -> list[str]:
    """The topics or threads of this chat in which something waits to be woken."""
    beneath = (_O.platform == platform, _IS_ASLEEP, _O.conversation.startswith(chat + "/", autoescape=True))
    return list(connection.scalars(select(_O.conversation).where(*beneath).distinct()))


def asleep_since(connection: Connection, platform: str, kind: Kind, moment: float, most: int) -> list[OutboxItem]:
    """Those that were asked for before this moment."""
    query = select(OUTBOX).where(_O.platform == platform, _IS_ASLEEP, _O.kind == kind, _O.asked_at < moment)
    return [_item(row) for row in connection.execute(query.limit(most))]


def renew(connection: Connection, item_id: ItemId, holder: str, now: float, until: float) -> None:
    _RENEW.run(connection, **_that(item_id), of_holder=holder, now=now, until=until)


def release_all(connection: Connection, platform: str, holder_prefix: str, now: float, until: float) -> None:
    held = (_O.platform == platform, _O.state == State.READY, _O.holder.startswith(holder_prefix))
    connection.execute(update(OUTBOX).where(*held).values(due_at=until, not_before=until, written_at=now))


def any_written_after(connection: Connection, platform: str, moment: float) -> bool:
    return bool(_ANY_WRITTEN_AFTER.run(connection, of_platform=platform, moment=moment).fetchall())


def set_back(connection: Connection, platform: str, moment: float, now: float) -> None:
    """Make the items that were written after this moment wait as if they had been written now."""
    _SET_BACK.run(connection, of_platform=platform, moment=moment, now=now)


def move(connection: Connection, platform: str, old: str, new: str, now: float) -> None:
    in_old = (_O.platform == platform, _O.conversation == old)
    connection.execute(delete(OUTBOX).where(*in_old, _O.kind == Kind.CARD_MESSAGE))
    # A part of a reply that is under way keeps its lease: if it was in time, it is not sent again.
    under_way = (_O.kind == Kind.REPLY, _O.holder.is_not(None))
    connection.execute(update(OUTBOX).where(*in_old, *under_way).values(conversation=new))
    afresh = {"asked_at": now, "due_at": now, "not_before": 0.0, "written_at": now, "holder": None}
    connection.execute(update(OUTBOX).where(*in_old).values(conversation=new, state=State.READY, budget="", **afresh))


def _that(item_id: ItemId) -> dict[str, str]:
    return {"of_list": item_id.list_id, "of_kind": item_id.kind, "of_key": item_id.key}


def _one(cursor: Any) -> OutboxItem | None:
    found = cursor.fetchall()
    return _item(found[0]) if found else None


def _item(row: Any) -> OutboxItem:
    item = OutboxItem(*row)
    item.kind, item.state = Kind(item.kind), State(item.state)
    return item
