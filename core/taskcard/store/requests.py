"""Stored requests, and where their messages are. Whoever changes a request holds its list's lock."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, select, update

from taskcard.store import outbox
from taskcard.store.outbox import ItemId, Kind, Step
from taskcard.store.tables.delivery import OUTBOX
from taskcard.store.tables.lists import LISTS
from taskcard.store.tables.requests import REQUESTS
from taskcard.tasks.requests import Decision, Request, RequestKind, Result

KEPT = 50  # of each list, so that an old button still gets the right answer
_R = REQUESTS.c
_FIELDS = [_R[field.name] for field in fields(Request)]


class Posted(NamedTuple):
    conversation: str | None = None
    message_id: str | None = None
    shown: str | None = None  # the digest of what the message shows


class Message(NamedTuple):
    list_id: str
    request_id: str
    platform: str
    conversation: str
    message_id: str


def add(connection: Connection, request: Request, *, in_chat: bool) -> None:
    of_list = _R.list_id == request.list_id
    newest = select(_R.id).where(of_list).order_by(_R.created_at.desc()).limit(KEPT)
    connection.execute(delete(REQUESTS).where(of_list, _R.decision.is_not(None), _R.id.not_in(newest)))
    row = asdict(request) | {"options": json.dumps(request.options), "approvers": json.dumps(request.approvers)}
    connection.execute(insert(REQUESTS).values(**row, wakes_at=request.expires_at))
    if in_chat:
        _show(connection, request.list_id, request.id, request.created_at)


def get(connection: Connection, request_id: str) -> Request | None:
    row = connection.execute(select(*_FIELDS).where(_R.id == request_id)).mappings().first()
    return _request(row) if row else None


def latest(connection: Connection, list_id: str, limit: int, known: Iterable[Request] = ()) -> list[Request]:
    """The oldest first. Arguments can be long, so a `known` one that is decided is not read again."""
    newest = select(_R.id).where(_R.list_id == list_id).order_by(_R.created_at.desc()).limit(limit)
    ids, found = list(connection.scalars(newest)), {request.id: request for request in known if request.decision}
    if unknown := [request_id for request_id in ids if request_id not in found]:
        rows = connection.execute(select(*_FIELDS).where(_R.id.in_(unknown))).mappings()
        found |= {row["id"]: _request(row) for row in rows}
    return [found[request_id] for request_id in reversed(ids) if request_id in found]


def unused_approvals(connection: Connection, list_id: str) -> list[str]:
    found = connection.execute(select(_R.id, _R.decision).where(_R.list_id == list_id, ~_R.used, _R.tool.is_not(None)))
    return [request_id for request_id, decision in found if decision and Result(json.loads(decision)[0]).approves]


def decide(
    connection: Connection, list_id: str, request_id: str, decision: Decision, now: float, *, in_chat: bool
) -> None:
    if in_chat:  # first, as delivery locks the two rows in this order
        _show(connection, list_id, request_id, now)
    _set(connection, request_id, decision=json.dumps(decision), wakes_at=None)


def use(connection: Connection, request_id: str) -> None:
    _set(connection, request_id, used=True)


def renew(connection: Connection, request_id: str, expires_at: float) -> None:
    _set(connection, request_id, expires_at=expires_at, wakes_at=expires_at)


def posted(connection: Connection, request_id: str) -> Posted:
    return Posted(*connection.execute(select(*(_R[name] for name in Posted._fields)).where(_R.id == request_id)).one())


def set_posted(connection: Connection, request_id: str, where: Posted) -> None:
    _set(connection, request_id, **where._asdict())


def open_looking(connection: Connection, *lists: ColumnElement[bool]) -> list[Message]:
    """The messages of these lists' requests that do not show an outcome yet."""
    is_owed = exists().where(OUTBOX.c.list_id == _R.list_id, OUTBOX.c.kind == Kind.REQUEST, OUTBOX.c.key == _R.id)
    of_lists = _R.list_id.in_(select(LISTS.c.id).where(*lists).correlate(None))
    messages = select(_R.list_id, _R.id, LISTS.c.platform, _R.conversation, _R.message_id).join_from(REQUESTS, LISTS)
    return [Message(*row) for row in connection.execute(messages.where(of_lists, _R.message_id.is_not(None), is_owed))]


def take_down(connection: Connection, messages: Iterable[Message], now: float) -> None:
    """Their requests are gone. Each is deleted as a card's message is, by an item that outlives the list."""
    for list_id, request_id, platform, conversation, message_id in messages:
        outbox.finish(connection, ItemId(list_id, Kind.REQUEST, request_id))
        item_id = ItemId(list_id, Kind.CARD_MESSAGE, message_id)
        outbox.ask(connection, item_id, Step.DELETE, now, platform=platform, conversation=conversation)


def _show(connection: Connection, list_id: str, request_id: str, now: float) -> None:
    outbox.ask(connection, ItemId(list_id, Kind.REQUEST, request_id), Step.SHOW, now)


def _set(connection: Connection, request_id: str, **values: object) -> None:
    connection.execute(update(REQUESTS).where(_R.id == request_id).values(**values))


def _request(row: Mapping[Any, Any]) -> Request:
    approvers, (result, *rest) = json.loads(row["approvers"]), json.loads(row["decision"] or "[null]")
    typed = {
        "kind": RequestKind(row["kind"]),
        "options": tuple(json.loads(row["options"])),
        "approvers": None if approvers is None else tuple(approvers),
        "decision": Decision(Result(result), *rest) if result else None,
    }
    return Request(**{**row, **typed})
