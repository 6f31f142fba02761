"""The web chat's accounts, and the hashes of the secrets that open them."""

from dataclasses import dataclass, field

from sqlalchemy import Connection, delete, func, insert, select

from taskcard.store.statements import upsert
from taskcard.store.tables.lists import LISTS
from taskcard.store.tables.web import ACCOUNTS, SECRETS

LINK, SESSION = "link", "session"


@dataclass(frozen=True, slots=True)
class Account:
    user: str
    name: str
    created_at: float
    opened_by: str | None = field(default=None, compare=False, repr=False)  # the digest of a link or session


def add(connection: Connection, account: Account) -> bool:
    """Returns whether it is new."""
    row = upsert(connection, ACCOUNTS).values(user_id=account.user, name=account.name, created_at=account.created_at)
    return connection.scalar(row.on_conflict_do_nothing().returning(ACCOUNTS.c.user_id)) is not None


def find(connection: Connection, user: str, *, lock: bool = False) -> Account | None:
    """Whoever ends an account's secrets, or grants something because of one, takes the lock."""
    query = select(ACCOUNTS).where(ACCOUNTS.c.user_id == user)
    row = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    return Account(*row) if row else None


def count_lists(connection: Connection, platform: str, user: str) -> int:
    own = (LISTS.c.platform == platform, LISTS.c.user_id == user, LISTS.c.subagent == "")
    return connection.scalar(select(func.count()).select_from(LISTS).where(*own)) or 0


def every(connection: Connection) -> list[Account]:
    return [Account(*row) for row in connection.execute(select(ACCOUNTS).order_by(ACCOUNTS.c.user_id))]


def remove(connection: Connection, user: str) -> bool:
    return connection.scalar(delete(ACCOUNTS).where(ACCOUNTS.c.user_id == user).returning(ACCOUNTS.c.name)) is not None


def add_secret(connection: Connection, digest: str, user: str, kind: str, now: float, seconds: float) -> None:
    connection.execute(delete(SECRETS).where(SECRETS.c.expires_at <= now))
    connection.execute(insert(SECRETS).values(digest=digest, user_id=user, kind=kind, expires_at=now + seconds))


def opened_by(connection: Connection, digest: str, kind: str, now: float) -> Account | None:
    live = (SECRETS.c.digest == digest, SECRETS.c.kind == kind, SECRETS.c.expires_at > now)
    row = connection.execute(select(ACCOUNTS).join(SECRETS).where(*live)).first()
    return Account(row.user_id, row.name, row.created_at, digest) if row else None


def is_signed_in(connection: Connection, user: str, now: float) -> bool:
    """Whether the account has a session. If so, it keeps it until this transaction ends."""
    find(connection, user, lock=True)
    live = (SECRETS.c.user_id == user, SECRETS.c.kind == SESSION, SECRETS.c.expires_at > now)
    return connection.execute(select(SECRETS.c.digest).where(*live).limit(1)).first() is not None


def remove_secret(connection: Connection, digest: str) -> None:
    connection.execute(delete(SECRETS).where(SECRETS.c.digest == digest))


def remove_secrets_of(connection: Connection, user: str) -> None:
    connection.execute(delete(SECRETS).where(SECRETS.c.user_id == user))
