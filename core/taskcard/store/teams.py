"""Finding other people's lists in a conversation, and a person's work across conversations."""

from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, case, exists, func, literal, or_, select, union_all

from taskcard.store import rows, standing
from taskcard.store.standing import AT_WORK, HAS_OPEN_WORK, IS_OPEN, Standing
from taskcard.store.statements import Prepared
from taskcard.store.tables.lists import LISTS, TASKS, UNDO
from taskcard.tasks import people
from taskcard.tasks.identity import Scope
from taskcard.tasks.model import Member

_L, _T = LISTS.c, TASKS.c
_TEAM_LISTS = select(_L.id, _L.user_id, _L.display_name, _L.people).where(
    _L.team == literal(True), _L.platform == bindparam("platform")
)
_TEAM_LIST = Prepared(_TEAM_LISTS.where(_L.conversation == bindparam("conversation")))


class Team(NamedTuple):
    list_id: str
    user: str
    name: str
    people: tuple[Member, ...]


class Neighbour(NamedTuple):
    """Another person's list in the same conversation."""

    list_id: str
    user: str
    name: str
    at_work: bool
    has_open_work: bool
    closed: bool
    team: bool


def team_in(connection: Connection, scope: Scope) -> Team | None:
    found = _TEAM_LIST.run(connection, platform=scope.platform, conversation=scope.conversation).fetchall()
    return _team(*found[0]) if found else None


def joined_beneath(connection: Connection, scope: Scope) -> list[str]:
    """The team lists that this user has taken part in, in this conversation and its threads."""
    here = or_(
        _L.conversation == scope.conversation, _L.conversation.startswith(scope.conversation + "/", autoescape=True)
    )
    teams = (_team(*row) for row in connection.execute(_TEAM_LISTS.where(here), {"platform": scope.platform}))
    return [
        t.list_id for t in teams if t.user != scope.user and (member := people.find(t, scope.user)) and not member.apart
    ]


def last_changed(connection: Connection, scope: Scope, now: float) -> str | None:
    """The list in this conversation, whoever's it is, that has this user's latest change to undo."""
    query = (
        select(_L.id)
        .join(UNDO, and_(UNDO.c.list_id == _L.id, UNDO.c.user_id == scope.user, UNDO.c.expires_at > now))
        .where(_L.platform == scope.platform, _L.conversation == scope.conversation)
    )
    list_id: str | None = connection.scalar(query.order_by(UNDO.c.expires_at.desc()).limit(1))
    return list_id


def neighbours(connection: Connection, scope: Scope, now: float, limit: int) -> list[Neighbour]:
    """Those with an agent at work, open tasks or a token, the most recently active first."""
    name = func.coalesce(_L.display_name, _L.user_id)
    query = select(_L.id, _L.user_id, name, AT_WORK, HAS_OPEN_WORK, _L.closed, _L.team).where(
        _L.conversation == scope.conversation,
        _L.platform == scope.platform,
        _L.user_id != scope.user,
        _L.subagent == "",
        or_(AT_WORK, HAS_OPEN_WORK, _L.connected_until > bindparam("now")),
    )
    found = connection.execute(query.order_by(_L.active_at.desc()).limit(limit), {"now": now})
    return [Neighbour._make((*row[:3], *map(bool, row[3:]))) for row in found]


def work_of(connection: Connection, platform: str, user: str, now: float) -> list[str]:
    """The lists that are this user's or hold their open tasks: what waits for them, then what runs, then the rest."""
    assigned = select(_T.list_id).where(_T.assignee == user, IS_OPEN)
    ended_badly = and_(_L.run.is_not(None), _L.run_until.is_(None), ~_L.closed)
    idle = case((HAS_OPEN_WORK, Standing.IDLE.value), else_=Standing.IDLE.value + 1)
    rank = standing.rank(ended_badly, _L.id.in_(assigned), idle=idle)
    has_anything = or_(AT_WORK, _L.run.is_not(None), _L.requests != "[]", exists().where(_T.list_id == _L.id))
    is_shown = or_(_L.subagent == "", and_(_L.run.is_not(None), ~_L.closed))
    roots = select(_L.id, rank.label("rank"), _L.active_at).where(_L.platform == platform, is_shown)
    found = union_all(
        roots.where(_L.user_id == user, has_anything), roots.where(and_(_L.id.in_(assigned), _L.user_id != user))
    ).subquery()
    query = select(found.c.id).order_by(found.c.rank, found.c.active_at.desc(), found.c.id)
    return list(connection.scalars(query, {"now": now}))


def _team(list_id: str, user: str, name: str | None, members: str) -> Team:
    return Team(list_id, user, name or user, rows.people_from(members))
