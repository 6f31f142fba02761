"""Loading a list under its lock, and writing back only what changed."""

import secrets
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from taskcard.errors import ListGone
from taskcard.store import cards, log, requests, rows, undo
from taskcard.store.cache import Cached, TaskCache, size_of
from taskcard.store.conversations import current_scope, known_name
from taskcard.store.statements import Prepared, in_one_trip, upsert
from taskcard.store.tables.lists import LISTS, TASKS
from taskcard.tasks.identity import Address
from taskcard.tasks.model import TaskList
from taskcard.tasks.records import Kind, Record
from taskcard.tasks.requests import OpenRequest
from taskcard.tasks.undo import way_back

# A list by its address, or by its id.
Ref = Address | str


def _matching(*columns: str) -> dict[bool, Prepared]:
    """The query for one list's row, by whether it locks."""
    query = select(LISTS).where(*(LISTS.c[name] == bindparam(name) for name in columns))
    return {False: Prepared(query), True: Prepared(query.with_for_update(key_share=True))}


def _parameters(*columns: str) -> dict[str, ColumnElement[Any]]:
    return {name: bindparam(name) for name in columns}


_BY_ID = _matching("id")
_BY_ADDRESS = _matching("platform", "conversation", "user_id", "subagent")
_LOAD_TASKS = Prepared(select(TASKS).where(TASKS.c.list_id == bindparam("list_id")).order_by(TASKS.c.id))
_THAT_TASK = (TASKS.c.list_id == bindparam("of_list"), TASKS.c.id == bindparam("task_id"))
_TASK_FIELDS = _parameters(*(column.name for column in TASKS.c if not column.primary_key))
_INSERT_TASK = Prepared(insert(TASKS).values(list_id=bindparam("of_list"), id=bindparam("task_id"), **_TASK_FIELDS))
_DELETE_TASK = Prepared(delete(TASKS).where(*_THAT_TASK))


@lru_cache(256)
def _saving(*columns: str) -> Prepared:
    return Prepared(update(LISTS).where(LISTS.c.id == bindparam("list_id")).values(_parameters(*columns)))


@lru_cache(256)
def _saving_task(*columns: str) -> Prepared:
    return Prepared(update(TASKS).where(*_THAT_TASK).values(_parameters(*columns)))


class Opened(NamedTuple):
    """A working copy, and what it was when it was loaded."""

    task_list: TaskList
    stored: Cached
    state: tuple[object, ...]
    looks: tuple[object, ...]
    lease_until: float
    title: str | None
    requests: tuple[OpenRequest, ...]


def _looks(task_list: TaskList) -> tuple[object, ...]:
    """What a card shows besides its tasks and whether a turn runs."""
    turn = task_list.turn
    is_queued = turn.queued_at is not None and turn.lease_until is None
    agent = (turn.driver, turn.stopping, is_queued, turn.waiting, turn.unread, turn.heard_at, task_list.connected_until)
    own = (task_list.display_name, task_list.title, task_list.shared, task_list.team, task_list.closed)
    return (
        own,
        task_list.run and task_list.run.state,
        bool(task_list.notices),
        agent,
        turn.hears_stop,
        task_list.requests,
    )


def _decided(opened: Opened, now: float) -> Iterator[Record]:
    """Without the words of an answer, which may be private."""
    for request in opened.requests:
        if decision := opened.task_list.decisions.get(request.id):
            facts = {"tool": request.tool, "task": request.task_id, "result": decision.result}
            yield Record(Kind.DECIDED, now, decision.user, decision.name, facts=facts)


class ListStore:
    def __init__(self) -> None:
        self._cache = TaskCache()

    def open(self, connection: Connection, ref: Ref, *, lock: bool) -> Opened | None:
        """None if the address has no list yet. An identity that no longer exists raises ListGone."""
        row = self._find(connection, ref, lock)
        if row is None:
            return None
        task_list = rows.list_from(row, None if isinstance(ref, str) else ref.scope)
        stored = self._cache.get(task_list.id, row["tasks_stamp"])
        if stored is None:
            tasks = {task.id: task for task in map(rows.task_from, _LOAD_TASKS.run(connection, list_id=task_list.id))}
            stored = Cached(row["tasks_stamp"], tasks, size_of(tasks.values()))
            self._cache.put(task_list.id, stored)
        task_list.tasks = stored.tasks.copy()
        state, lease_until = rows.state_of(task_list), task_list.turn.lease_until or 0.0
        return Opened(task_list, stored, state, _looks(task_list), lease_until, task_list.title, task_list.requests)

    def open_or_create(self, connection: Connection, ref: Ref) -> Opened:
        while (opened := self.open(connection, ref, lock=True)) is None:
            assert isinstance(ref, Address)
            self._create(connection, ref)
        return opened

    def save(self, connection: Connection, opened: Opened, now: float) -> bool:
        """Returns whether anything had changed."""
        task_list, stored = opened.task_list, opened.stored
        has_effects = task_list.touched or task_list.alert or task_list.decisions or task_list.records
        if not has_effects and rows.state_of(task_list) == opened.state:
            return False
        if reversible := way_back(task_list, stored.tasks, opened.title):
            undo.save(connection, task_list.id, *reversible, now)
        for request_id, decision in task_list.decisions.items():
            requests.decide(connection, task_list.id, request_id, decision, now, in_chat=not task_list.scope.is_local)
        looks_differ = _looks(task_list) != opened.looks or task_list.in_turn(now) != (opened.lease_until > now)
        is_behind = not task_list.subagent and (task_list.touched or task_list.alert or looks_differ)
        if is_behind:
            cards.ask_for_alerts(connection, task_list, now)
        with in_one_trip(connection):
            log.add(connection, task_list, [*task_list.records, *_decided(opened, now)])
            if task_list.touched:
                stored = self._save_tasks(connection, task_list, stored)
            task_list.revision += 1
            changed = rows.state_row(task_list, since=opened.state)
            _saving("tasks_stamp", *changed).run(connection, list_id=task_list.id, tasks_stamp=stored.stamp, **changed)
            if is_behind:
                cards.mark_behind(connection, task_list, now)
        return True

    def _save_tasks(self, connection: Connection, task_list: TaskList, stored: Cached) -> Cached:
        old, new, size = stored.tasks, task_list.tasks, stored.size
        batches: dict[Prepared, list[dict[str, Any]]] = {}
        for task_id in task_list.touched:
            before, after = old.get(task_id), new.get(task_id)
            row = rows.task_row(after, since=before) if after else {}
            if row or not after:
                statement = _DELETE_TASK if not after else _saving_task(*row) if before else _INSERT_TASK
                batches.setdefault(statement, []).append({"of_list": task_list.id, "task_id": task_id, **row})
            if not (before and after and before.texts == after.texts and before.blocked_by == after.blocked_by):
                size += size_of(filter(None, [after])) - size_of(filter(None, [before]))
        for statement, batch in batches.items():
            statement.run_many(connection, batch)
        # Safe before the commit: if that fails, no row will ever carry this stamp.
        saved = Cached(secrets.randbits(62), new, size)
        self._cache.put(task_list.id, saved)
        return saved

    def _find(self, connection: Connection, ref: Ref, lock: bool) -> dict[str, Any] | None:
        if isinstance(ref, str):
            if found := _BY_ID[lock].run(connection, id=ref).fetchall():
                return dict(zip(rows.LIST_COLUMNS, found[0], strict=True))
            raise ListGone("This list was removed.")
        scope = ref.scope
        key = {"platform": scope.platform, "user_id": scope.user, "subagent": rows.subagent_key(ref.run, ref.subagent)}
        found = _BY_ADDRESS[lock].run(connection, conversation=scope.conversation, **key).fetchall()
        if not found and (moved := current_scope(connection, scope)) != scope:
            found = _BY_ADDRESS[lock].run(connection, conversation=moved.conversation, **key).fetchall()
        row = dict(zip(rows.LIST_COLUMNS, found[0], strict=True)) if found else None
        if ref.root_id is not None:
            if row is None:
                self._find(connection, ref.root_id, lock=False)
            if (row is None and not ref.subagent) or (row and ref.root_id not in (row["id"], row["root_id"])):
                raise ListGone("This list was removed.")
        return row

    def _create(self, connection: Connection, address: Address) -> None:
        scope, root_id = current_scope(connection, address.scope), None
        if address.subagent:
            root = self.open_or_create(connection, address.root_id or Address(address.scope)).task_list
            scope, root_id = root.scope, root.id
        task_list = TaskList(
            secrets.token_hex(7), scope, display_name=known_name(connection, scope.platform, scope.user)
        )
        row = rows.state_row(task_list) | {
            "id": task_list.id,
            "platform": scope.platform,
            "user_id": scope.user,
            "conversation": scope.conversation,
            "subagent": rows.subagent_key(address.run, address.subagent),
            "root_id": root_id,
            "tasks_stamp": 0,
        }
        # Another process may be creating the same list.
        created = connection.scalar(upsert(connection, LISTS).on_conflict_do_nothing().returning(LISTS.c.id), row)
        if created and not address.subagent:
            cards.add(connection, task_list)
