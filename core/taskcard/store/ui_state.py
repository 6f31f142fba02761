"""State that is too big for a button: confirmations, filters and open forms."""

import json
import secrets
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from taskcard.store.tables.shared import UI_STATES
from taskcard.tasks.identity import Scope

LIFETIME_SECONDS = 3600


class UiState(NamedTuple):
    scope: Scope
    payload: dict[str, Any]


def put(connection: Connection, scope: Scope, payload: dict[str, Any], now: float) -> str:
    connection.execute(delete(UI_STATES).where(UI_STATES.c.expires_at <= now))
    key = secrets.token_hex(8)
    row = {"platform": scope.platform, "user_id": scope.user, "conversation": scope.conversation}
    connection.execute(
        insert(UI_STATES).values(key=key, payload=json.dumps(payload), expires_at=now + LIFETIME_SECONDS, **row)
    )
    return key


def get(connection: Connection, key: str, now: float) -> UiState | None:
    row = connection.execute(select(UI_STATES).where(UI_STATES.c.key == key, UI_STATES.c.expires_at > now)).first()
    return UiState(Scope(row.platform, row.user_id, row.conversation), json.loads(row.payload)) if row else None
