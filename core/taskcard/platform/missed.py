"""For a platform that keeps no events while nobody listens, so that its adapter must read the chats afterwards."""

from collections.abc import Callable, Collection
from typing import TypeVar

from sqlalchemy import Connection

from taskcard.access.allow import AllowList
from taskcard.platform.outage import until_store_answers
from taskcard.service.lists import ListService
from taskcard.store import listening, seen_events
from taskcard.store.listening import Conversation
from taskcard.tasks.identity import Scope

T = TypeVar("T")

# Anything older could be taken twice. The hour is for clocks that differ, and for the reading itself.
LONGEST_GAP_SECONDS = seen_events.REMEMBERED_SECONDS - 3600


class MissedMessages:
    """A listener's position is a moment before which it owes no message. Reads wait for a store that is away."""

    def __init__(self, lists: ListService, platform: str, allow: AllowList | None) -> None:
        self._lists, self._platform, self._allow = lists, platform, allow

    async def begin(self, listener: str) -> float | None:
        """The stored position. At a first start and after a restore there is none, and it is set to now.

        Like `save`, it raises StoreUnavailable.
        """

        def work(connection: Connection) -> float | None:
            if (moment := listening.position(connection, listener)) is None:
                listening.set_position(connection, listener, self._lists.now())
            return moment

        return await self._lists.database.write(work)

    async def save(self, listener: str, position: float, handled: Collection[str]) -> None:
        """`handled` events count as seen from now on, even those that were refused without a trace."""

        def work(connection: Connection) -> None:
            listening.set_position(connection, listener, position)
            for event_id in sorted(handled):
                seen_events.first_time(connection, self._platform, event_id, self._lists.now())

        await self._lists.database.write(work)

    def earliest(self, position: float) -> float:
        """From when messages may be read again."""
        return max(position, self._lists.now() - LONGEST_GAP_SECONDS)

    async def conversations(self, since: float) -> list[Conversation]:
        """Where a message written since then would matter, the most urgent first."""
        return await self._read(lambda c: listening.conversations(c, self._platform, since))

    def allowed_ids(self) -> set[str]:
        """What the allow list names on this platform, and the deny list does not."""
        entries = self._allow.entries - self._allow.denied if self._allow else ()
        return {key for platform, key in entries if platform == self._platform}

    def may_admit(self, groups: Collection[str], possible: Collection[str]) -> bool:
        """Whether anyone could be allowed in a place, where all have its `groups` and some may have a `possible` id."""
        allow, anyone = self._allow, Scope(self._platform, "-", "-")
        if allow is None or allow.admission(anyone, groups):
            return True
        is_named = allow.pairing is not None or not self.allowed_ids().isdisjoint(possible)
        return is_named and not allow.denies(anyone, groups)

    async def was_seen(self, event_id: str) -> bool:
        return await self._read(lambda c: seen_events.was_seen(c, self._platform, event_id, self._lists.now()))

    async def _read(self, query: Callable[[Connection], T]) -> T:
        return await until_store_answers(self._lists.database.read, query)
