"""The store's threads. On SQLite, calls that wait share one transaction, and so one sync."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from taskcard.errors import StoreUnavailable
from taskcard.store import engine
from taskcard.store.waiting import Call, WaitingCalls

T = TypeVar("T")

POSTGRES_CONNECTIONS = 6
RETRY_SECONDS = 0.1
# A transaction takes in no more calls after this long, since its first still waits for its answer.
GROUP_SECONDS = 0.02
WRITE, READ = "BEGIN IMMEDIATE", "BEGIN"
_LOCK_TIMEOUT = "55P03"


class Transactions:
    def __init__(self, url: URL, executor: Executor | None) -> None:
        self.engine = engine.make_engine(url)
        self._place, self._is_sqlite = engine.place_of(url), url.drivername == "sqlite"
        self._driver = self.engine.dialect.loaded_dbapi
        # SQLite has one writer at a time, so more threads would only wait for each other's locks.
        workers = 1 if self._is_sqlite else POSTGRES_CONNECTIONS
        self._executor = executor or ThreadPoolExecutor(workers, thread_name_prefix="taskcard-store")
        self._waiting = WaitingCalls()
        self._connections: dict[int, Connection] = {}
        self._refused_at, self._refusal = 0.0, ""

    def submit(
        self, work: Callable[[Connection], T], sqlite_begin: str | None, then: Callable[[], None] | None = None
    ) -> "asyncio.Future[T]":
        call = Call(work, sqlite_begin, then, asyncio.get_running_loop().create_future())
        self._waiting.add(call)
        self._executor.submit(self._serve)
        return call.future

    def close(self) -> None:
        self._executor.shutdown()
        for connection in self._connections.values():
            with suppress(DBAPIError):
                connection.close()

    def _serve(self) -> None:
        """Runs once for each call, and finds nothing if that has joined an earlier one."""
        first = self._waiting.take()
        if first is None or not first.is_wanted:
            return
        joined: list[Call] = []
        try:
            first.result = self._run(partial(self._with_others, first, joined), first.sqlite_begin, first.called_at)
        except BaseException as error:
            first.error = error
        if first.error and joined:
            # Nothing was committed. One change may be too big for the disk, so each gets a try of its own.
            self._waiting.put_back([replace(call, alone=True, result=None, error=None) for call in (first, *joined)])
            self._serve()
            return
        with suppress(RuntimeError):  # the loop is closed, so nobody waits
            first.future.get_loop().call_soon_threadsafe(_answer, first, *joined)

    def _with_others(self, first: Call, joined: list[Call], connection: Connection) -> Any:
        """Those that join a write see what it wrote, so even a read or a refusal is answered only after the commit."""
        until, result = time.monotonic() + GROUP_SECONDS, first.work(connection)
        if not self._is_sqlite or first.sqlite_begin != WRITE or first.alone:
            return result
        last = first
        while time.monotonic() < until and (call := self._waiting.take(partial(_may_follow, last))):
            if call.is_wanted:
                joined.append(last := call)
                self._in_savepoint(call, connection)
        return result

    def _in_savepoint(self, call: Call, connection: Connection) -> None:
        execute = connection.connection.cursor().execute
        execute("SAVEPOINT call")
        try:
            call.result = call.work(connection)
        except Exception as error:
            if self._is_outage(error.orig if isinstance(error, DBAPIError) else error):
                raise
            call.error = error
            execute("ROLLBACK TO call")
        execute("RELEASE call")

    def _run(self, work: Callable[[Connection], Any], sqlite_begin: str | None, called_at: float) -> Any:
        thread, started_at = threading.get_ident(), time.monotonic()
        # Time in the queue counts only for a call that stood behind a refusal: a busy database is not a locked one.
        seconds_left = called_at + engine.LOCK_WAIT_SECONDS - started_at if called_at < self._refused_at else None
        deadline = started_at + (engine.LOCK_WAIT_SECONDS if seconds_left is None else seconds_left)
        may_reconnect = thread in self._connections
        if not may_reconnect and deadline <= started_at:
            raise StoreUnavailable(self._refusal)
        while True:
            committing = False
            try:
                if thread not in self._connections:
                    self._connections[thread] = self.engine.connect()
                connection = self._connections[thread]
                driver = connection.connection  # SQLAlchemy's own transactions cost a tenth of a change
                try:
                    self._begin(connection, sqlite_begin, seconds_left)
                    result = work(connection)
                    committing = True
                    driver.commit()
                except BaseException:
                    if driver.is_valid:
                        driver.rollback()
                    raise
                return result
            except (DBAPIError, self._driver.Error) as error:
                cause = error.orig if isinstance(error, DBAPIError) else error
                if not self._is_outage(cause):
                    raise
                seconds_left = deadline - time.monotonic()
                if getattr(cause, "sqlstate", None) == _LOCK_TIMEOUT:
                    if seconds_left > RETRY_SECONDS:
                        continue
                elif not self._is_sqlite and thread in self._connections:
                    self._connections.pop(thread).invalidate()
                    # The server may have restarted since this connection was last used, or broken a deadlock.
                    if may_reconnect and not committing:
                        may_reconnect = False
                        continue
                reason = str(cause).strip().partition("\n")[0]
                self._refusal = refusal = f"The database {self._place} is not available: {reason}"
                self._refused_at = time.monotonic()
                raise StoreUnavailable(refusal) from None

    def _begin(self, connection: Connection, sqlite_begin: str | None, seconds_left: float | None) -> None:
        """Without `seconds_left`, the connection's own wait for a lock holds."""
        if not self._is_sqlite:
            if seconds_left is not None:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {engine.postgres_lock_timeout(seconds_left)}")
        elif sqlite_begin and seconds_left is None:
            connection.connection.cursor().execute(sqlite_begin)
        elif sqlite_begin and seconds_left is not None:
            with sqlite_waiting(connection, seconds_left):
                connection.connection.cursor().execute(sqlite_begin)

    def _is_outage(self, cause: object) -> bool:
        """As opposed to a fault in our own statement."""
        outages = (self._driver.OperationalError, self._driver.InterfaceError, self._driver.InternalError)
        return isinstance(cause, outages) or type(cause) is self._driver.DatabaseError


@contextmanager
def sqlite_waiting(connection: Connection, seconds: float) -> Iterator[None]:
    cursor = connection.connection.cursor()
    cursor.execute(f"PRAGMA busy_timeout = {max(round(seconds * 1000), 0)}").fetchall()
    try:
        yield
    finally:
        cursor.execute(f"PRAGMA busy_timeout = {round(engine.LOCK_WAIT_SECONDS * 1000)}").fetchall()


def _may_follow(last: Call, call: Call) -> bool:
    if last.is_for_person and not call.is_for_person:  # it would keep that person waiting for the commit
        return False
    return call.sqlite_begin is not None and not call.alone and call.future.get_loop() is last.future.get_loop()


def _answer(*calls: Call) -> None:
    for call in calls:
        call.answer()
    for call in calls:
        if call.then and call.error is None:
            call.then()
