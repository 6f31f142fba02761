"""The web chat's accounts. There are no passwords: a link opens a session, and both are kept only as hashes."""

import re
import secrets
import unicodedata
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy import Connection

from taskcard.errors import ListGone, SetupError
from taskcard.service import tokens
from taskcard.service.lists import Change, ListService
from taskcard.service.tokens import digest_of
from taskcard.service.transcripts import user_topic
from taskcard.store import accounts as stored
from taskcard.store.accounts import LINK, SESSION, Account
from taskcard.store.feed import Topic
from taskcard.text import NAME_CHARACTERS

__all__ = ["Account"]

PLATFORM = "web"
LOCAL_NAME = "Local"
LINK_SECONDS = 24 * 3600
SESSION_SECONDS = 30 * 24 * 3600


def user_of(name: str) -> str:
    """The id behind a name, whatever its letter case or spacing."""
    return _tidied(name).lower()


async def add(lists: ListService, name: str) -> bool:
    """Returns whether the account is new."""
    account = Account(user_of(name), _checked(name), lists.now())
    return await lists.database.write(lambda connection: stored.add(connection, account))


async def resolve(lists: ListService, name: str) -> str:
    """The id of the account with this name. A name that no account has stays as it is: a script may have used it."""
    account = await lists.database.read(lambda connection: stored.find(connection, user_of(name)))
    return account.user if account else name


async def every(lists: ListService) -> list[Account]:
    return await lists.database.read(stored.every)


async def link(lists: ListService, name: str, base_url: str, *, revoke: bool = False) -> str:
    """A new sign-in link. With `revoke`, the account's earlier links, sessions and agent tokens end."""
    user, token = user_of(_checked(name)), secrets.token_hex(24)

    def work(connection: Connection, changed: Callable[[Topic], None]) -> None:
        if stored.find(connection, user, lock=True) is None:
            raise SetupError(f"There is no account named {user}. See `taskcard accounts list`.")
        if revoke:
            stored.remove_secrets_of(connection, user)
            changed(user_topic(PLATFORM, user))
        stored.add_secret(connection, digest_of(token), user, LINK, lists.now(), LINK_SECONDS)

    await lists.write(work)
    if revoke:  # only now, since a session that still lived could make another token
        for list_id in {
            t.list_id for t in await tokens.live(lists) if (t.scope.platform, t.scope.user) == (PLATFORM, user)
        }:
            with suppress(ListGone):
                await tokens.revoke(lists, list_id)
    return f"{base_url.rstrip('/')}/?token={token}"


async def by_link(lists: ListService, token: str) -> Account | None:
    return await lists.database.read(lambda c: stored.opened_by(c, digest_of(token), LINK, lists.now()))


async def by_session(lists: ListService, session: str) -> Account | None:
    return await lists.database.read(lambda c: stored.opened_by(c, digest_of(session), SESSION, lists.now()))


async def sign_in(lists: ListService, account: Account) -> str:
    """Returns the secret of a new session. It opens nothing if the link that gave `account` was revoked meanwhile."""
    session = secrets.token_hex(24)

    def work(connection: Connection) -> None:
        stored.find(connection, account.user, lock=True)
        if stored.opened_by(connection, account.opened_by or "", LINK, lists.now()):
            stored.add_secret(connection, digest_of(session), account.user, SESSION, lists.now(), SESSION_SECONDS)

    await lists.database.write(work)
    return session


async def sign_out(lists: ListService, account: Account, session: str) -> None:
    def work(connection: Connection, changed: Callable[[Topic], None]) -> None:
        stored.remove_secret(connection, digest_of(session))
        changed(user_topic(PLATFORM, account.user))

    await lists.write(work)


async def remove(lists: ListService, platform: str, user: str) -> int | None:
    """Remove all that is kept of a user. Returns how many conversations they had, or None if they were unknown."""

    def lock_out(connection: Connection, changed: Callable[[Topic], None]) -> int | None:
        had_account = platform == PLATFORM and stored.remove(connection, user)
        changed(user_topic(platform, user))
        return stored.count_lists(connection, platform, user) or (0 if had_account else None)

    # The account goes first, so that an open page cannot start a conversation behind the removal.
    count = await lists.write(lock_out)
    await lists.remove_user(platform, user)
    if not count:  # or else removing the lists has done it
        await lists.database.erase_removed(any_size=True)
    return count


def _tidied(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _checked(name: str) -> str:
    name = _tidied(name)
    unmarked = "".join(c for c in name if not unicodedata.category(c).startswith("M"))
    if len(name) > NAME_CHARACTERS or not re.fullmatch(r"\w[\w .@+'-]*", unmarked):
        raise SetupError(
            f"An account's name is 1 to {NAME_CHARACTERS} letters, digits, spaces or . _ - + ' @, "
            "and starts with a letter or digit."
        )
    return name


def is_locked_out(change: Change) -> bool:
    """Whether this is a web account whose sessions were ended while one of its requests was under way."""
    scope = change.task_list.scope
    return scope.platform == PLATFORM and not stored.is_signed_in(change.connection, scope.user, change.now)
