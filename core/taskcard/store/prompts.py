"""State that is too big for a button: confirmations, filters and open forms."""

import json
import secrets
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from taskcard.store.tables.shared import PROMPTS
from taskcard.tasks.identity import Scope

LIFETIME_SECONDS = 3600


class Prompt(NamedTuple):
    scope: Scope
    payload: dict[str, Any]


def put(connection: Connection, scope: Scope, payload: dict[str, Any], now: float) -> str:
    connection.execute(delete(PROMPTS).where(PROMPTS.c.expires_at <= now))
    key = secrets.token_hex(8)
    row = {"platform": scope.platform, "user_id": scope.user, "conversation": scope.conversation}
    connection.execute(
        insert(PROMPTS).values(key=key, payload=json.dumps(payload), expires_at=now + LIFETIME_SECONDS, **row)
    )
    return key


def get(connection: Connection, key: str, now: float) -> Prompt | None:
    row = connection.execute(select(PROMPTS).where(PROMPTS.c.key == key, PROMPTS.c.expires_at > now)).first()
    return Prompt(Scope(row.platform, row.user_id, row.conversation), json.loads(row.payload)) if row else None
