"""Bearer tokens. Each opens one list, and a list is connected for as long as one of its tokens lives."""

import hashlib
import secrets

from taskcard.access.ids import groups_in_key
from taskcard.errors import TaskcardError
from taskcard.service import runs
from taskcard.service.lists import Change, ListService
from taskcard.service.unfinished import drop_undelivered, end_waiting_turn
from taskcard.store import tokens as stored
from taskcard.store.lists import Ref
from taskcard.store.tokens import Token
from taskcard.tasks import turn_state
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Driver

__all__ = [
    "Token",
    "TooManyTokens",
    "digest_of",
    "find",
    "issue",
    "issue_in",
    "live",
    "one_for_each_list",
    "revoke",
    "revoke_in",
    "start_run",
]

PREFIX = "tc_"
NEVER = 253_370_764_800.0  # the year 9999
TOKENS_A_LIST = 20


class TooManyTokens(TaskcardError):
    pass


def digest_of(secret: str) -> str:
    # The secret is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.strip().encode("utf-8", "replace")).hexdigest()


async def issue(lists: ListService, scope: Scope, *, seconds: float | None = None) -> tuple[str, Token]:
    return await lists.change(Address(scope), lambda change: issue_in(change, seconds=seconds), create=True)


def issue_in(change: Change, *, seconds: float | None) -> tuple[str, Token]:
    """Returns the secret, which cannot be had again."""
    task_list, now, connection = change.task_list, change.now, change.connection
    if len(stored.live(connection, now, task_list.id)) >= TOKENS_A_LIST:
        raise TooManyTokens(f"A list has at most {TOKENS_A_LIST} tokens. Revoke one first.")
    if not task_list.is_connected(now):
        drop_undelivered(change)  # left for a token that has expired
    task_list.groups = task_list.groups or groups_in_key(task_list.scope)
    if not task_list.in_turn(now) and not (task_list.is_connected(now) and task_list.driver.uses_token):
        end_waiting_turn(change)
        turn_state.hand_to(task_list, Driver.UNHOOKED, now)
    secret, expires_at = _new_secret(), NEVER if seconds is None else min(now + seconds, NEVER)
    stored.add(connection, digest_of(secret), task_list.id, now, expires_at)
    _recount(change)
    return secret, Token(digest_of(secret), task_list.id, now, expires_at, task_list.scope, task_list.groups)


async def start_run(lists: ListService, token: Token, title: str, *, is_agent: bool) -> str:
    """Returns the secret of a token that opens only the new run."""
    secret = _new_secret()
    await lists.change(token.address, lambda c: runs.start(c, token, digest_of(secret), title, is_agent=is_agent))
    return secret


async def find(lists: ListService, secret: str) -> Token | None:
    """None for a token that is unknown, revoked or expired. The allow list is the caller's to check."""
    return await lists.database.read(lambda connection: stored.find(connection, digest_of(secret), lists.now()))


async def live(lists: ListService) -> list[Token]:
    return await lists.database.read(lambda connection: stored.live(connection, lists.now()))


async def one_for_each_list(lists: ListService, platform: str) -> list[Token]:
    """A live token of each list that has one there, in the order of their conversations."""
    found = await lists.database.read(lambda connection: stored.live_on(connection, lists.now(), platform))
    return list({token.list_id: token for token in found}.values())


async def revoke(lists: ListService, ref: Ref, token_id: str | None = None) -> int:
    return await lists.change(ref, lambda change: revoke_in(change, token_id))


def revoke_in(change: Change, token_id: str | None = None) -> int:
    """Revoke one of a list's tokens, or all of them. Returns how many."""
    task_list = change.task_list
    gone = [t.digest for t in stored.live(change.connection, change.now, task_list.id) if token_id in (None, t.id)]
    runs.disconnect(change, gone)
    if gone:
        drop_undelivered(change)
    stored.remove(change.connection, gone)
    _recount(change)
    if task_list.connected_until is None and task_list.driver.uses_token:
        turn_state.hand_to(task_list, Driver.NOBODY, change.now)
    return len(gone)


def _new_secret() -> str:
    return PREFIX + secrets.token_hex(24)


def _recount(change: Change) -> None:
    tokens = stored.live(change.connection, change.now, change.task_list.id)
    change.task_list.connected_until = max((token.expires_at for token in tokens), default=None)
