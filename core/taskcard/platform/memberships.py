"""Revoking the tokens of someone who has left a conversation, or whose roles no longer admit them.

A token's requests are checked against the groups that are stored on its list. Only a person's own events bring new
ones, and whoever has left sends none, so the platform is asked in the background.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from cachetools import LRUCache

from taskcard.access.allow import Admission, AllowList
from taskcard.delivery.delivery import Delivery
from taskcard.delivery.errors import PlatformError
from taskcard.delivery.transport import Call, Transport
from taskcard.errors import ListGone, StoreUnavailable
from taskcard.service import tokens
from taskcard.service.leases import Lease
from taskcard.service.lists import Change, ListService
from taskcard.service.tokens import Token
from taskcard.tasks.identity import Scope

log = logging.getLogger(__name__)

T = TypeVar("T")

# Together they stay under the five minutes that the docs promise.
PAUSE_SECONDS = 240.0
POLL_SECONDS = 30.0
_ANSWERS_KEPT = 1_000


class Membership(NamedTuple):
    is_member: bool
    groups: tuple[str, ...] | None = None  # all of `Sender.groups`, on a platform where a member's can change


class Lookups:
    """An adapter's requests about members, within the budgets of `Call.MEMBERS`."""

    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self._answers: LRUCache[Hashable, Any] = LRUCache(_ANSWERS_KEPT)

    async def get(self, request: Callable[..., Awaitable[T]], *arguments: Hashable, **named: Hashable) -> T:
        """`request` makes one call. Its answer serves whoever asks the same next, such as a channel's other users."""
        key = (request, arguments, *named.items())
        if key not in self._answers:
            self._answers[key] = await self._delivery.spend(Call.MEMBERS, "", partial(request, *arguments, **named))
        answer: T = self._answers[key]
        return answer


@runtime_checkable
class KnowsMembers(Protocol):
    """A transport that can say who is in a conversation."""

    async def membership(self, user: str, conversation: str, lookups: Lookups) -> Membership:
        """Raises a PlatformError unless the platform's answer is definite."""


class MembershipChecks:
    """One platform's. Of the processes that name the same `lease`, one at a time does a round."""

    def __init__(
        self, lists: ListService, allow: AllowList, delivery: Delivery, transport: Transport, lease: str
    ) -> None:
        self._lists, self._allow, self._delivery, self._lease = lists, allow, delivery, lease
        self._platform = transport.platform
        self._members = transport if isinstance(transport, KnowsMembers) else None
        self._log = logging.LoggerAdapter(log, {"platform": self._platform})
        self._last_failure = ""

    async def run(self) -> None:
        """Until cancelled."""
        while True:
            await asyncio.sleep(POLL_SECONDS)
            with suppress(StoreUnavailable):
                await self.check_if_due()

    async def check_if_due(self) -> None:
        # Never released, and with a new holder each time: it runs out when the next round is due.
        lease = Lease(self._lists, self._lease, PAUSE_SECONDS)
        if self._members is None or not await lease.take():
            return
        lookups, failure, renewed_at = Lookups(self._delivery), "", self._lists.now()
        for token in await tokens.one_for_each_list(self._lists, self._platform):
            if not self._allow.could_lose_admission(token.scope, token.groups):
                continue
            # Not for each token, since a renewal is a synced write and many tokens need no request.
            if not renewed_at <= (now := self._lists.now()) < renewed_at + POLL_SECONDS:
                if not await lease.take():
                    return
                renewed_at = now
            try:
                await self._check(self._members, token, lookups)
            except PlatformError as error:
                failure = f"{type(error).__name__}: {error}"
            except ListGone:
                pass
            except StoreUnavailable:
                raise
            except Exception:  # one list's fault must not shield those after it
                self._log.exception("The user of the token %s could not be checked", token.id)
        if failure and failure != self._last_failure:
            self._log.warning("Some tokens are kept unchecked: the platform did not say who is a member (%s).", failure)
        self._last_failure = failure

    async def _check(self, members: KnowsMembers, token: Token, lookups: Lookups) -> None:
        scope, ask = token.scope, partial(members.membership, token.scope.user, token.scope.conversation)
        found = await ask(lookups)
        if not self._admits(scope, found):
            found = await ask(Lookups(self._delivery))  # a shared answer may be too old to revoke by
        if not self._admits(scope, found):
            await self._lists.change(token.list_id, partial(_revoke, found=found))
            self._log.info("%s is no longer admitted in %s, and lost their tokens.", scope.user, scope.conversation)

    def _admits(self, scope: Scope, found: Membership) -> bool:
        if not found.is_member:  # a wildcard is for whoever can reach the bot there
            return self._allow.admission(scope, found.groups or ()) is Admission.NAMED
        return found.groups is None or self._allow.admission(scope, found.groups) is not None


def _revoke(change: Change, found: Membership) -> None:
    # The old groups would still let them in through a private panel.
    change.task_list.groups = (found.groups or ()) if found.is_member else ()
    tokens.revoke_in(change)
