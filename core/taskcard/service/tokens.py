"""Bearer tokens. Each opens one list, and a list is connected for as long as one of its tokens lives."""

import hashlib
import secrets

from taskcard.briefing import moments
from taskcard.errors import TaskcardError
from taskcard.service.lists import Change, ListService
from taskcard.store import tokens as stored
from taskcard.store.lists import Ref
from taskcard.store.tokens import Token
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import Driver

PREFIX = "tc_"
NEVER = 253_370_764_800.0  # the year 9999
TOKENS_A_LIST = 20
_OUTSIDE = (Driver.HOOKED, Driver.UNHOOKED)


class TooManyTokens(TaskcardError):
    pass


def digest_of(secret: str) -> str:
    # The secret is 192 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.strip().encode("utf-8", "replace")).hexdigest()


async def issue(
    lists: ListService,
    scope: Scope,
    *,
    seconds: float | None = None,
    name: str | None = None,
    groups: tuple[str, ...] | None = None,
) -> tuple[str, Token]:
    """Returns the secret, which cannot be had again. `groups` is None when no platform vouches for the user."""
    secret = PREFIX + secrets.token_hex(24)

    def edit(change: Change) -> Token:
        task_list, now, connection = change.task_list, change.now, change.connection
        if len(stored.live(connection, now, task_list.id)) >= TOKENS_A_LIST:
            raise TooManyTokens(f"A list has at most {TOKENS_A_LIST} tokens. Revoke one first.")
        task_list.display_name = name or task_list.display_name
        task_list.groups = (task_list.groups or _groups_in_key(task_list.scope)) if groups is None else groups
        if not task_list.in_turn(now) and not (task_list.is_connected(now) and task_list.driver in _OUTSIDE):
            _hand_to(change, Driver.UNHOOKED)
        expires_at = NEVER if seconds is None else min(now + seconds, NEVER)
        stored.add(connection, digest_of(secret), task_list.id, now, expires_at)
        _recount(change)
        return Token(digest_of(secret), task_list.id, now, expires_at, task_list.scope, task_list.groups)

    return secret, await lists.change(Address(scope), edit, create=True)


async def find(lists: ListService, secret: str) -> Token | None:
    """None for a token that is unknown, revoked or expired. The allow list is the caller's to check."""
    return await lists.database.read(lambda connection: stored.find(connection, digest_of(secret), lists.now()))


async def live(lists: ListService) -> list[Token]:
    return await lists.database.read(lambda connection: stored.live(connection, lists.now()))


async def revoke(lists: ListService, ref: Ref, token_id: str | None = None) -> int:
    """Revoke one of a list's tokens, or all of them. Returns how many."""

    def edit(change: Change) -> int:
        task_list = change.task_list
        gone = [t.digest for t in stored.live(change.connection, change.now, task_list.id) if token_id in (None, t.id)]
        stored.remove(change.connection, gone)
        _recount(change)
        if task_list.connected_until is None and task_list.driver in _OUTSIDE:
            _hand_to(change, Driver.NOBODY)
        return len(gone)

    return await lists.change(ref, edit)


def _recount(change: Change) -> None:
    tokens = stored.live(change.connection, change.now, change.task_list.id)
    change.task_list.connected_until = max((token.expires_at for token in tokens), default=None)


def _hand_to(change: Change, driver: Driver) -> None:
    if change.task_list.lease_until is not None:
        moments.closing(change.task_list, change.now, interrupted=True)
    change.task_list.driver, change.task_list.heard_at = driver, None


def _groups_in_key(scope: Scope) -> tuple[str, ...]:
    """The channel or group chat that a conversation's key names. A key says nothing of servers or roles."""
    parts = scope.conversation.split("/")
    # A Slack key begins with the bot's own workspace, which need not be the user's.
    return tuple(parts[1:2] if scope.platform == "slack" else parts[:1])
