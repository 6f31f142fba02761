"""Finding, moving and removing lists by their user or conversation."""

from dataclasses import replace

from sqlalchemy import Connection, and_, delete, exists, func, or_, select, update

from taskcard.store import cards, chats, labels, requests, rows
from taskcard.store.statements import upsert
from taskcard.store.tables.lists import ALIASES, LISTS, NOT_IN_TURN, TASKS
from taskcard.store.tables.shared import UI_STATES
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Status, TaskList

_HAS_TASKS = exists().where(TASKS.c.list_id == LISTS.c.id)


def current_key(connection: Connection, platform: str, conversation: str) -> str:
    alias = select(ALIASES.c.new_key).where(ALIASES.c.platform == platform, ALIASES.c.old_key == conversation)
    return str(connection.scalar(alias) or conversation)


def former_keys(connection: Connection, platform: str, conversation: str) -> tuple[str, ...]:
    aliases = select(ALIASES.c.old_key).where(ALIASES.c.platform == platform, ALIASES.c.new_key == conversation)
    return tuple(connection.scalars(aliases))


def current_scope(connection: Connection, scope: Scope) -> Scope:
    return replace(scope, conversation=current_key(connection, scope.platform, scope.conversation))


def lists_beneath(connection: Connection, scope: Scope, limit: int) -> list[str]:
    key = LISTS.c.conversation
    query = select(LISTS.c.id).where(
        LISTS.c.platform == scope.platform,
        LISTS.c.user_id == scope.user,
        or_(LISTS.c.subagent == "", and_(LISTS.c.run.is_not(None), ~LISTS.c.closed)),
        or_(key == scope.conversation, key.startswith(scope.conversation + "/", autoescape=True)),
        or_(
            _HAS_TASKS,
            LISTS.c.run.is_not(None),
            LISTS.c.lease_until.is_not(None),
            LISTS.c.queued_at.is_not(None),
            LISTS.c.waiting,
        ),
    )
    return list(connection.scalars(query.order_by(LISTS.c.active_at.desc()).limit(limit)))


def mark_shared(connection: Connection, platform: str, chat: str) -> None:
    key = LISTS.c.conversation
    there = or_(key == chat, key.startswith(chat + "/", autoescape=True))
    connection.execute(
        update(LISTS).where(LISTS.c.platform == platform, there, LISTS.c.is_direct).values(is_direct=False)
    )


def subagents_with_tasks(connection: Connection, root_id: str) -> list[str]:
    query = select(LISTS.c.id).where(LISTS.c.root_id == root_id, _HAS_TASKS)
    return list(connection.scalars(query.order_by(LISTS.c.active_at.desc(), LISTS.c.subagent)))


def subagents_at_work(connection: Connection, root_id: str) -> list[str]:
    runs = exists().where(TASKS.c.list_id == LISTS.c.id, TASKS.c.status == Status.IN_PROGRESS.value)
    at_work = or_(LISTS.c.lease_until.is_not(None), runs)
    return list(connection.scalars(select(LISTS.c.id).where(LISTS.c.root_id == root_id, at_work)))


def known_name(connection: Connection, platform: str, user: str) -> str | None:
    of_user = (LISTS.c.platform == platform, LISTS.c.user_id == user, LISTS.c.display_name.is_not(None))
    latest = select(LISTS.c.display_name).where(*of_user).order_by(LISTS.c.active_at.desc()).limit(1)
    name: str | None = connection.scalar(latest)
    return name


def count_subagents(connection: Connection, root_id: str) -> int:
    return connection.scalar(select(func.count()).select_from(LISTS).where(LISTS.c.root_id == root_id)) or 0


def remove_quiet_subagents(connection: Connection, parent: TaskList, quiet_since: float, now: float) -> None:
    beneath = rows.subagent_key(parent.run_key, [*parent.subagent, ""])
    candidates = select(LISTS.c.id, LISTS.c.subagent).where(
        LISTS.c.root_id == (parent.root_id or parent.id),
        LISTS.c.active_at <= quiet_since,
        NOT_IN_TURN,
    )
    for list_id, names in connection.execute(candidates, {"now": now}).all():
        if names.startswith(beneath):
            connection.execute(delete(LISTS).where(LISTS.c.id == list_id))


def remove(
    connection: Connection, platform: str, column: str, key: str, now: float, user: str | None = None
) -> list[Scope]:
    """Remove the lists whose `user_id` or `conversation` is `key`, and all they hold. `user` narrows that."""
    keys = [key]
    if column == "conversation" and user is None:
        keys = [current := current_key(connection, platform, key)]
        aliases = delete(ALIASES).where(ALIASES.c.platform == platform, ALIASES.c.new_key == current)
        keys += connection.scalars(aliases.returning(ALIASES.c.old_key))
    prompts = delete(UI_STATES).where(UI_STATES.c.platform == platform, UI_STATES.c[column].in_(keys))
    roots = [LISTS.c.platform == platform, LISTS.c[column].in_(keys), LISTS.c.root_id.is_(None)]
    if user is not None:
        prompts, roots = prompts.where(UI_STATES.c.user_id == user), [*roots, LISTS.c.user_id == user]
    connection.execute(prompts)
    asked = requests.open_looking(connection, *roots)
    removal = delete(LISTS).where(*roots).returning(LISTS.c.id, LISTS.c.user_id, LISTS.c.conversation)
    removed = connection.execute(removal).all()
    requests.take_down(connection, asked, now)  # only now, as a change locks its list before the outbox
    cards.take_down(connection, [row.id for row in removed], now)
    labels.remove_of_lists(connection, [row.id for row in removed])
    if column == "user_id":
        chats.forget_user(connection, platform, key)
    return [Scope(platform, row.user_id, row.conversation) for row in removed]


def move(connection: Connection, platform: str, old: str, new: str, now: float) -> None:
    """Give a conversation's lists its new key, and keep the old one as an alias."""
    alias = upsert(connection, ALIASES).values(platform=platform, old_key=old, new_key=new)
    if old == new or not connection.scalar(alias.on_conflict_do_nothing().returning(ALIASES.c.old_key)):
        return
    in_old, in_new = ((LISTS.c.platform == platform, LISTS.c.conversation == key) for key in (old, new))
    for user in connection.scalars(select(LISTS.c.user_id).where(*in_old).distinct()).all():
        # The user may have written under the new key before we heard of the move. An empty list there gives way;
        # one with tasks stays, and so does the old one, whose card and buttons go on working.
        newer = (*in_new, LISTS.c.user_id == user, LISTS.c.subagent == "")
        emptied = connection.scalars(delete(LISTS).where(*newer, ~_HAS_TASKS).returning(LISTS.c.id)).all()
        cards.take_down(connection, emptied, now)
        if not connection.scalar(select(LISTS.c.id).where(*newer)):
            connection.execute(update(LISTS).where(*in_old, LISTS.c.user_id == user).values(conversation=new))
    cards.move(connection, platform, old, new, now)
