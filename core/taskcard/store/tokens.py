"""Tokens, by their digest."""

import json
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from taskcard.store.statements import Prepared
from taskcard.store.tables.access import TOKENS
from taskcard.store.tables.lists import LISTS
from taskcard.tasks.identity import Scope

ID_CHARACTERS = 12

_LIVE = (
    select(TOKENS, LISTS.c.platform, LISTS.c.user_id, LISTS.c.conversation, LISTS.c.user_groups)
    .join_from(TOKENS, LISTS)
    .where(TOKENS.c.expires_at > bindparam("now"))
)
_BY_DIGEST = Prepared(_LIVE.where(TOKENS.c.digest == bindparam("wanted")))


class Token(NamedTuple):
    digest: str
    list_id: str
    created_at: float
    expires_at: float
    scope: Scope
    groups: tuple[str, ...]

    @property
    def id(self) -> str:
        """Names the token without opening anything."""
        return self.digest[:ID_CHARACTERS]


def _token(row: Any) -> Token:
    digest, list_id, created_at, expires_at, platform, user, conversation, groups = row
    scope = Scope(platform, user, conversation)
    return Token(digest, list_id, created_at, expires_at, scope, tuple(json.loads(groups)))


def add(connection: Connection, digest: str, list_id: str, now: float, expires_at: float) -> None:
    connection.execute(delete(TOKENS).where(TOKENS.c.list_id == list_id, TOKENS.c.expires_at <= now))
    connection.execute(insert(TOKENS).values(digest=digest, list_id=list_id, created_at=now, expires_at=expires_at))


def find(connection: Connection, digest: str, now: float) -> Token | None:
    found = _BY_DIGEST.run(connection, wanted=digest, now=now).fetchall()
    return _token(found[0]) if found else None


def live(connection: Connection, now: float, list_id: str | None = None) -> list[Token]:
    """The tokens that have not expired, of one list or of all, the oldest first."""
    query = _LIVE if list_id is None else _LIVE.where(TOKENS.c.list_id == list_id)
    return [_token(row) for row in connection.execute(query.order_by(TOKENS.c.created_at), {"now": now})]


def remove(connection: Connection, digests: list[str]) -> None:
    connection.execute(delete(TOKENS).where(TOKENS.c.digest.in_(digests)))
