"""Waking whoever shows a list, or runs its turn, when any process changes it."""

import asyncio
import json
import logging
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import ARRAY, Connection, Text, bindparam, func, select

from taskcard.errors import StoreUnavailable
from taskcard.store.database import Database
from taskcard.store.statements import Prepared
from taskcard.tasks.identity import Scope

log = logging.getLogger(__name__)

# Each look wakes two threads, and is the largest cost of an idle server.
SQLITE_POLL_SECONDS = 1 / 3
RECONNECT_SECONDS = 1.0
# What changes meanwhile goes in one notifying transaction.
NOTIFY_PAUSE_SECONDS = 0.05
# A process may die between its commit and its notification, so watchers also look unprompted.
POSTGRES_LOOK_SECONDS = 10.0
_CHANNEL = "taskcard"
_NOTIFY = Prepared(select(func.pg_notify(_CHANNEL, func.unnest(bindparam("payloads", type_=ARRAY(Text))))))

# One scope (with its sub-agents' lists), or every list of a platform.
Topic = Scope | str


class Watch:
    """Says only that something may have changed, so the watcher reads the state and compares."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, timeout: float | None = None) -> None:
        """Return once something changed since the last return, or after the timeout."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._rung.wait()
        self._rung.clear()


class Feed:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._origin = secrets.token_hex(4)
        self._watches: dict[Topic, set[Watch]] = {}
        self._listener: asyncio.Task[None] | None = None
        self._unsent: set[Topic] = set()
        self._notifier: asyncio.Task[None] | None = None

    @contextmanager
    def watch(self, topic: Topic) -> Iterator[Watch]:
        if self._listener is None:
            self._listener = asyncio.create_task(self._listen(), name="taskcard-feed")
        watch = Watch()
        self._watches.setdefault(topic, set()).add(watch)
        try:
            yield watch
        finally:
            self._watches[topic].discard(watch)
            if not self._watches[topic]:
                del self._watches[topic]

    def announce(self, topics: Collection[Topic]) -> None:
        """After the commit: tell every process. On SQLite the others notice the commit itself."""
        for topic in topics:
            self.ring(topic)
        if topics and not self._database.is_sqlite:
            self._unsent.update(topics)
            if self._notifier is None or self._notifier.done():
                self._notifier = asyncio.create_task(self._notify(), name="taskcard-notify")

    def ring(self, topic: Topic) -> None:
        """Tell this process."""
        for key in (topic,) if isinstance(topic, str) else (topic, topic.platform):
            for watch in self._watches.get(key, ()):
                watch.ring()

    async def close(self) -> None:
        if self._listener:
            self._listener.cancel()
            await asyncio.wait([self._listener])
        if self._notifier:
            await self._notifier

    async def _notify(self) -> None:
        """Not in the change's transaction: PostgreSQL commits those that notify one at a time, sync and all."""
        while self._unsent:
            keys = [
                [each] if isinstance(each, str) else [each.platform, each.user, each.conversation]
                for each in self._unsent
            ]
            payloads = [json.dumps([self._origin, *key], ensure_ascii=False) for key in keys]
            self._unsent.clear()
            with suppress(StoreUnavailable):
                await self._database.write(partial(_NOTIFY.run, payloads=payloads))
                await asyncio.sleep(NOTIFY_PAUSE_SECONDS)

    def _ring_all(self) -> None:
        for topic in self._watches:
            self.ring(topic)

    async def _listen(self) -> None:
        while True:
            try:
                await (self._poll_sqlite() if self._database.is_sqlite else self._listen_to_postgres())
            except StoreUnavailable as error:
                log.debug("Changes by other processes are out of sight: %s", error)
                await asyncio.sleep(RECONNECT_SECONDS)

    async def _poll_sqlite(self) -> None:
        seen = None
        while True:
            version = await self._database.outside_transaction(_data_version)
            if version != seen:
                seen = version
                self._ring_all()
            await asyncio.sleep(SQLITE_POLL_SECONDS)

    async def _listen_to_postgres(self) -> None:
        import psycopg

        try:
            async with await psycopg.AsyncConnection.connect(autocommit=True, **self._database.driver_options) as link:
                await link.execute(f"LISTEN {_CHANNEL}")
                while True:
                    self._ring_all()  # at first, for whatever happened while nobody listened
                    async for notification in link.notifies(timeout=POSTGRES_LOOK_SECONDS):
                        origin, *key = json.loads(notification.payload)
                        if origin != self._origin:
                            self.ring(key[0] if len(key) == 1 else Scope(*key))
        except psycopg.Error as error:
            raise StoreUnavailable(type(error).__name__) from None


def _data_version(connection: Connection) -> object:
    """It changes with the commits of other connections only."""
    return connection.connection.cursor().execute("PRAGMA data_version").fetchall()
