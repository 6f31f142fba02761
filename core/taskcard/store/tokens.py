"""Tokens, by their digest."""

import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, insert, or_, select

from taskcard.store.rows import names_in
from taskcard.store.statements import Prepared
from taskcard.store.tables.access import TOKENS
from taskcard.store.tables.lists import LISTS
from taskcard.tasks.identity import Address, Scope

ID_CHARACTERS = 12

_PARENTS = TOKENS.alias("parents")
_LIVE = (
    select(TOKENS, LISTS.c.platform, LISTS.c.user_id, LISTS.c.conversation, LISTS.c.user_groups, LISTS.c.subagent)
    .join_from(TOKENS, LISTS)
    .where(TOKENS.c.expires_at > bindparam("now"))
    .where(or_(TOKENS.c.parent.is_(None), exists().where(_PARENTS.c.digest == TOKENS.c.parent)))
)
_BY_DIGEST = Prepared(_LIVE.where(TOKENS.c.digest == bindparam("wanted")))


class Token(NamedTuple):
    digest: str
    list_id: str
    created_at: float
    expires_at: float
    scope: Scope
    groups: tuple[str, ...]
    parent: str | None = None
    run_key: str = ""

    @property
    def address(self) -> Address:
        return Address(self.scope, root_id=self.list_id, run=self.run_key)

    @property
    def id(self) -> str:
        """Names the token without opening anything."""
        return self.digest[:ID_CHARACTERS]


def _token(row: Any) -> Token:
    digest, list_id, created_at, expires_at, parent, platform, user, conversation, groups, key = row
    scope = Scope(platform, user, conversation)
    return Token(digest, list_id, created_at, expires_at, scope, tuple(json.loads(groups)), parent, names_in(key)[0])


def add(
    connection: Connection, digest: str, list_id: str, now: float, expires_at: float, parent: str | None = None
) -> None:
    connection.execute(delete(TOKENS).where(TOKENS.c.list_id == list_id, TOKENS.c.expires_at <= now))
    connection.execute(
        insert(TOKENS).values(digest=digest, list_id=list_id, created_at=now, expires_at=expires_at, parent=parent)
    )


def find(connection: Connection, digest: str, now: float) -> Token | None:
    found = _BY_DIGEST.run(connection, wanted=digest, now=now).fetchall()
    return _token(found[0]) if found else None


def live(connection: Connection, now: float, list_id: str | None = None) -> list[Token]:
    """The tokens that have not expired, of one list or of all, the oldest first."""
    query = _LIVE if list_id is None else _LIVE.where(TOKENS.c.list_id == list_id)
    return [_token(row) for row in connection.execute(query.order_by(TOKENS.c.created_at), {"now": now})]


def live_on(connection: Connection, now: float, platform: str) -> list[Token]:
    """Without the runs' own tokens, which go with those that started them."""
    # Left to itself, SQLite goes through every list. The subquery has it begin at the tokens, and the
    # concatenation keeps it off the platform's index.
    with_tokens = LISTS.c.id.in_(select(TOKENS.alias("any_token").c.list_id))
    query = _LIVE.where(TOKENS.c.parent.is_(None), with_tokens, LISTS.c.platform.concat("") == platform)
    return [_token(row) for row in connection.execute(query.order_by(LISTS.c.conversation), {"now": now})]


def remove(connection: Connection, digests: list[str]) -> None:
    connection.execute(delete(TOKENS).where(TOKENS.c.digest.in_(digests)))


def remove_all(connection: Connection, list_id: str) -> None:
    connection.execute(delete(TOKENS).where(TOKENS.c.list_id == list_id))
