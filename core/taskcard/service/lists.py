"""Every change to a list goes through here, as one transaction."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from taskcard.i18n import Words, words_for
from taskcard.store import conversations, replies, schema
from taskcard.store.database import Database
from taskcard.store.feed import Feed, Topic, Watch
from taskcard.store.lists import ListStore, Ref
from taskcard.store.waiting import for_a_person
from taskcard.tasks.identity import Address, Scope
from taskcard.tasks.model import TaskList
from taskcard.tasks.settings import DEFAULT_REMINDER_INTERVAL, DEFAULT_RETENTION_HOURS, check_settings

__all__ = ["Change", "ListService", "Ref", "Topic", "Watch", "for_a_person", "open_lists"]

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Change:
    """What an edit works on. `task_list.id` is "" when the list does not exist, and then nothing is saved."""

    task_list: TaskList
    now: float
    connection: Connection
    wake: Callable[[Topic], None]  # once the transaction has committed, in every process
    store: ListStore
    language: str

    @property
    def words(self) -> Words:
        return words_for(self.language)

    @contextmanager
    def other(self, ref: Ref) -> Iterator["Change"]:
        """A list of its sub-agents or runs, in the same transaction. An address that has none gets one."""
        opened = self.store.open_or_create(self.connection, ref)
        yield replace(self, task_list=opened.task_list)
        if self.store.save(self.connection, opened, self.now):
            self.wake(opened.task_list.scope)


class OpenTurn(Protocol):
    async def look(self) -> object: ...

    async def shut_down(self) -> None: ...


def user_topic(platform: str, user: str) -> Scope:
    """Watch this to hear that a user's conversations, or their order, may have changed."""
    return Scope(platform, user, "*")


def queue_topic(platform: str) -> str:
    """Watch this to hear that a turn may be ready to start on that platform."""
    return f"{platform} queue"


class ListService:
    def __init__(
        self, database: Database, retention_hours: float, reminder_interval: int, now: Callable[[], float]
    ) -> None:
        self.database = database
        self.feed = Feed(database)
        self.retention_seconds = retention_hours * 3600
        self.reminder_interval = reminder_interval
        self.now = now
        self.language = "en"  # of what the service itself has to tell people
        self.store = ListStore()
        # Each is awaited before a removal, with a test for the scopes that are about to go.
        self.before_removal: list[Callable[[Callable[[Scope], bool]], Awaitable[None]]] = []
        self.stoppable_turns: dict[OpenTurn, Scope] = {}  # those of this process
        # Each is told a tool call's name, whether it was refused, and its seconds.
        self.after_tool_call: list[Callable[[str, bool, float], None]] = []

    @property
    def place(self) -> str:
        """Where the database is, with no secret in it."""
        return self.database.place

    def watch(self, topic: Topic) -> AbstractContextManager[Watch]:
        """Rings when any process changes that scope's lists, or any list of that platform."""
        return self.feed.watch(topic)

    async def read(self, ref: Ref) -> TaskList | None:
        """None if the address has no list. An id, or an address tied to one, raises ListGone instead."""
        return await self.database.read(lambda connection: self.load(connection, ref))

    def load(self, connection: Connection, ref: Ref) -> TaskList | None:
        """`read`, for a caller that is already in a transaction."""
        opened = self.store.open(connection, ref, lock=False)
        return opened.task_list if opened else None

    async def change(self, ref: Ref, edit: Callable[[Change], T], *, create: bool = False) -> T:
        """Run `edit` on the locked list, on the store's thread. If it raises, nothing has changed."""

        def work(connection: Connection, changed: Callable[[Topic], None]) -> T:
            task_lists = self.store
            opened = (
                task_lists.open_or_create(connection, ref) if create else task_lists.open(connection, ref, lock=True)
            )
            now = self.now()
            if opened is None:
                assert isinstance(ref, Address)
                return edit(
                    Change(TaskList("", ref.scope, ref.subagent), now, connection, changed, task_lists, self.language)
                )
            result = edit(Change(opened.task_list, now, connection, changed, task_lists, self.language))
            if task_lists.save(connection, opened, now):
                changed(scope := opened.task_list.scope)
                if scope.is_local and not opened.task_list.subagent:
                    changed(user_topic(scope.platform, scope.user))
                if opened.task_list.turn.queued_at is not None and not opened.task_list.turn.runs_here(now):
                    changed(queue_topic(scope.platform))
            return result

        return await self.write(work)

    async def write(self, work: Callable[[Connection, Callable[[Topic], None]], T]) -> T:
        """A transaction whose second argument names a topic to wake, in every process, once it has committed."""
        topics: set[Topic] = set()
        # The commit goes through even if our caller is cancelled, and watchers must hear of it all the same.
        return await self.database.write(lambda c: work(c, topics.add), then=lambda: self.feed.announce(topics))

    async def end_work(self, platform: str | None = None) -> None:
        """End this process's stoppable turns, on one platform or on all."""
        turns = [turn for turn, scope in self.stoppable_turns.items() if platform in (None, scope.platform)]
        await asyncio.gather(*(turn.shut_down() for turn in turns))

    async def look_for_stop(self, scope: Scope) -> None:
        """Carry out a Stop that is stored already, before the work can take another step."""
        await asyncio.gather(*[turn.look() for turn, its in self.stoppable_turns.items() if its == scope])

    async def remove_user(self, platform: str, user: str) -> None:
        await self._remove(platform, "user_id", user, lambda scope: scope.user == user)

    async def remove_conversation(self, platform: str, conversation: str) -> None:
        await self._remove(platform, "conversation", conversation, lambda scope: scope.conversation == conversation)

    async def remove_scope(self, scope: Scope) -> None:
        """One user's side of a conversation, for a chat whose users choose their own keys."""
        await self._remove(scope.platform, "conversation", scope.conversation, scope.__eq__, scope.user)

    async def move_conversation(self, platform: str, old: str, new: str) -> None:
        def work(connection: Connection, changed: Callable[[Topic], None]) -> None:
            conversations.move(connection, platform, old, new, self.now())
            changed(platform)

        await self.write(work)

    async def mark_shared(self, platform: str, chat: str) -> None:
        await self.database.write(lambda connection: conversations.mark_shared(connection, platform, chat))

    async def former_keys(self, platform: str, conversation: str) -> tuple[str, ...]:
        """The keys that a conversation had before it moved."""
        return await self.database.read(lambda c: conversations.former_keys(c, platform, conversation))

    async def _remove(
        self, platform: str, column: str, key: str, matches: Callable[[Scope], bool], user: str | None = None
    ) -> None:
        def work(connection: Connection, changed: Callable[[Topic], None]) -> bool:
            whose = {"user": key} if column == "user_id" else {"user": user, "conversation": key}
            replies.remove(connection, platform, **whose)
            changed(platform)
            removed = conversations.remove(connection, platform, column, key, self.now(), user)
            for scope in removed:
                changed(scope)
            return bool(removed)

        await asyncio.gather(*(hook(lambda s: s.platform == platform and matches(s)) for hook in self.before_removal))
        if await self.write(work):
            await self.database.erase_removed(any_size=column == "user_id")


@asynccontextmanager
async def open_lists(
    url: str,
    *,
    retention_hours: float = DEFAULT_RETENTION_HOURS,
    reminder_interval: int = DEFAULT_REMINDER_INTERVAL,
    now: Callable[[], float] = time.time,
    upgrade_in_use: bool = True,
    language: str = "en",
) -> AsyncIterator[ListService]:
    """Without `upgrade_in_use`, an older database that a server is using is refused rather than migrated."""
    check_settings(retention_hours, reminder_interval)
    lists = ListService(Database(url), retention_hours, reminder_interval, now)
    lists.language = language
    try:
        await schema.prepare(lists.database, now(), upgrade_in_use=upgrade_in_use)
        yield lists
    finally:
        await lists.end_work()
        await lists.feed.close()
        await lists.database.close()
