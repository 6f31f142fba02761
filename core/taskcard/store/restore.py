"""Putting a backup's rows in place of a database's own, without undoing what has happened outside it since."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from sqlalchemy import Connection, Table, delete, exists, insert, or_, select, update

from taskcard.store import cards, leases, listening, outbox
from taskcard.store.backup import advance_counter, batches_of
from taskcard.store.outbox import ItemId, Kind, Step
from taskcard.store.statements import upsert
from taskcard.store.tables import METADATA, access, chat, delivery, hooks, labels, requests, shared, web
from taskcard.store.tables.delivery import CARDS, OUTBOX
from taskcard.store.tables.lists import ALIASES, LISTS, LOG, TASKS, UNDO
from taskcard.tasks.model import Status

# Without the database, nobody knows how many ids a list handed out after its backup.
IDS_SKIPPED = 10_000

Row = dict[str, Any]


class Rule(Enum):
    BACKUP = auto()  # the backup's rows, of the lists that are restored
    PRESENT = auto()  # the database's own; if it was lost, the backup's fill the gaps
    ACCESS = auto()  # the database's own; if it was lost, none, since any of them may have been revoked
    DROPPED = auto()  # work that was waiting, and may have been done since


# A test fails for a table that is missing here.
RULES = {
    **dict.fromkeys([LISTS, TASKS, LOG, chat.CHATS, chat.HISTORIES, chat.FILES, web.TRANSCRIPTS], Rule.BACKUP),
    **dict.fromkeys([CARDS, OUTBOX, delivery.BUDGETS, ALIASES, chat.ALLOWANCES], Rule.PRESENT),
    **dict.fromkeys([shared.SEEN_EVENTS, shared.LEASES, labels.LABELS, web.ACCOUNTS], Rule.PRESENT),
    **dict.fromkeys([access.TOKENS, web.SECRETS], Rule.ACCESS),
    **dict.fromkeys([chat.INBOX, delivery.REPLIES, shared.UI_STATES, requests.REQUESTS, UNDO], Rule.DROPPED),
    hooks.HOOK_SESSIONS: Rule.DROPPED,
}
# What a list's row says of the world outside it, which a restore does not turn back.
_STILL_TRUE = (
    "conversation",
    "display_name",
    "user_groups",
    "driver",
    "heard_at",
    "closed",
    "people",
    "run",
    "run_until",
)
_COUNTERS = ("next_id", "revision", "turn_number", "interventions", "log_position")
# Others keep such a right only if they had it then and have it now.
_SHARING = ("shared", "team")


class Lineage(Enum):
    """How a database stands to a backup."""

    LATER = auto()  # it went on from there, so it knows what was revoked and removed since
    NOT_LATER = auto()  # it is the same copy, or an older one
    UNRELATED = auto()


class Outcome(NamedTuple):
    restored: int  # conversations' lists, as are the next two
    newer: int  # which the backup lacks
    removed: int  # since the backup, and so left out
    was_lost: bool


class _Summary(NamedTuple):
    revisions: dict[str, int]
    accounts: set[tuple[Any, ...]]
    secrets: set[tuple[Any, ...]]
    served_until: float

    @classmethod
    def of(cls, connection: Connection) -> "_Summary":
        def rows(table: Table) -> set[tuple[Any, ...]]:
            return set(map(tuple, connection.execute(select(table))))

        revisions = {row.id: row.revision for row in connection.execute(select(LISTS.c.id, LISTS.c.revision))}
        secrets = {row for table in _tables(Rule.ACCESS) for row in rows(table)}
        return cls(revisions, rows(web.ACCOUNTS), secrets, leases.expiry(connection, leases.SERVER) or 0)


def lock_all(connection: Connection) -> None:
    """On SQLite, the transaction has done that."""
    if connection.dialect.name != "sqlite":
        connection.exec_driver_sql(f"LOCK TABLE {', '.join(METADATA.tables)} IN EXCLUSIVE MODE")


def lineage(connection: Connection, backup: Connection) -> Lineage:
    ours, theirs = _Summary.of(connection), _Summary.of(backup)
    gains = [ours.revisions[key] - theirs.revisions[key] for key in ours.revisions.keys() & theirs.revisions.keys()]
    if (theirs.revisions or theirs.accounts) and not (gains or ours.accounts & theirs.accounts):
        return Lineage.UNRELATED
    if any(gains):
        return Lineage.NOT_LATER if min(gains) < 0 else Lineage.LATER
    return Lineage.NOT_LATER if ours == theirs or ours.served_until < theirs.served_until else Lineage.LATER


def put_back(connection: Connection, backup: Connection, *, lost: bool) -> Outcome:
    """Both are in this release's format. With `lost`, the database is no witness of what happened after the backup."""
    columns = (LISTS.c[name] for name in ("id", "root_id", *_SHARING, *_STILL_TRUE, *_COUNTERS))
    present = {row["id"]: dict(row) for row in connection.execute(select(*columns)).mappings()}
    roots_of = {row.id: row.root_id or row.id for row in backup.execute(select(LISTS.c.id, LISTS.c.root_id))}
    kept = {list_id for list_id, root_id in roots_of.items() if lost or root_id in present}
    # Deleting the lists takes these along.
    staying = {
        table: [row for rows in _of_lists(connection, table, kept) for row in rows]
        for table in _tables(Rule.PRESENT) + ([] if lost else _tables(Rule.ACCESS))
        if _list_columns(table)
    }
    if lost:
        _forget_outdated_cards(connection, backup)
    for table in reversed(_tables(Rule.BACKUP, Rule.DROPPED, *([Rule.ACCESS] if lost else []))):
        connection.execute(delete(table))

    for table in METADATA.sorted_tables:
        if staying.get(table):
            connection.execute(insert(table), staying[table])
        if RULES[table] is Rule.BACKUP or (lost and RULES[table] is Rule.PRESENT):
            for rows in _of_lists(backup, table, kept):
                merged = [_list_row(row, present, lost) for row in rows] if table is LISTS else rows
                statement = upsert(connection, table)
                connection.execute(
                    statement.on_conflict_do_nothing() if RULES[table] is Rule.PRESENT else statement, merged
                )
            advance_counter(connection, table)
    if lost:
        connection.execute(update(CARDS).values(shown=None))
    listening.forget_positions(connection)  # what was written since may have been handled, with no record left of it

    backed_up = set(roots_of.values())
    newer = sum(row["root_id"] is None and list_id not in kept for list_id, row in present.items())
    return Outcome(len(backed_up & kept), newer, len(backed_up - kept), lost)


def unsettled_lists(connection: Connection) -> list[str]:
    """Those in which a turn, a message, a request or a token may have left a trace."""
    traces = (
        LISTS.c.lease_until.is_not(None),
        LISTS.c.queued_at.is_not(None),
        LISTS.c.unread,
        LISTS.c.waiting,
        LISTS.c.requests != "[]",
        exists().where(TASKS.c.list_id == LISTS.c.id, TASKS.c.granted != "[]"),
        LISTS.c.notices != "[]",
        LISTS.c.connected_until.is_not(None),
        exists().where(access.TOKENS.c.list_id == LISTS.c.id),
    )
    return list(connection.scalars(select(LISTS.c.id).where(or_(*traces))))


def redraw_cards(connection: Connection, now: float) -> None:
    """Drop the calls that were owed, but for pins and take-downs, and ask for each card to be made true."""
    connection.execute(delete(OUTBOX).where(OUTBOX.c.kind != Kind.CARD_MESSAGE))
    has_list = exists().where(LISTS.c.id == CARDS.c.list_id)
    cards.take_down(connection, connection.scalars(select(CARDS.c.list_id).where(~has_list)).all(), now)
    has_work = exists().where(TASKS.c.list_id == CARDS.c.list_id, TASKS.c.status != Status.COMPLETED.value)
    is_posted = or_(CARDS.c.message_id.is_not(None), CARDS.c.nonce.is_not(None))
    for list_id, shows in connection.execute(
        select(CARDS.c.list_id, has_work).where(has_list, or_(has_work, is_posted))
    ).all():
        outbox.ask(connection, ItemId(list_id, Kind.CARD), Step.SHOW if shows else Step.HIDE, now)


def _list_row(row: Row, present: dict[str, Row], lost: bool) -> Row:
    own = present.get(row["id"], row)
    merged = row | {name: max(row[name], own[name]) for name in _COUNTERS}
    merged["revision"] += 1
    if lost:
        merged["closed"] = row["closed"] or own["closed"]
        return merged | {"next_id": merged["next_id"] + IDS_SKIPPED, **dict.fromkeys(_SHARING, False)}
    still_true = {name: own[name] for name in _STILL_TRUE} | {name: row[name] and own[name] for name in _SHARING}
    return merged | still_true | {"conversation": present[row["root_id"] or row["id"]]["conversation"]}


def _forget_outdated_cards(connection: Connection, backup: Connection) -> None:
    """Where both know a card, the one that saw it last knows which message it is."""
    sent_at = {row.list_id: row.sent_at for row in connection.execute(select(CARDS.c.list_id, CARDS.c.sent_at))}
    for row in backup.execute(select(CARDS.c.list_id, CARDS.c.sent_at)).all():
        if row.sent_at > sent_at.get(row.list_id, row.sent_at):
            cards.remove(connection, row.list_id)


def _tables(*rules: Rule) -> list[Table]:
    """Parents first."""
    return [table for table in METADATA.sorted_tables if RULES[table] in rules]


def _list_columns(table: Table) -> list[str]:
    return ["id"] if table is LISTS else [key.parent.name for key in table.foreign_keys if key.column.table is LISTS]


def _of_lists(connection: Connection, table: Table, list_ids: set[str]) -> Iterator[list[Row]]:
    """The table's rows in batches, without those that hang on another list."""
    columns = _list_columns(table)
    for rows in batches_of(connection, table):
        if wanted := [row for row in rows if all(row[name] is None or row[name] in list_ids for name in columns)]:
            yield wanted
