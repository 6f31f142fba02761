"""Runs each transaction in one hop to a worker thread, so that the event loop never waits on the database."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential, wait_fixed

from taskcard.errors import StoreUnavailable
from taskcard.store import engine

log = logging.getLogger(__name__)

T = TypeVar("T")

POSTGRES_CONNECTIONS = 6
RETRY_SECONDS = 0.1
# Writing a file of this size anew holds other changes up for about a tenth of a second.
QUICK_REWRITE_BYTES = 16 * 2**20
_LOCK_TIMEOUT = "55P03"
_UNAVAILABLE = retry_if_exception_type(StoreUnavailable)


class Database:
    def __init__(self, url: str | URL, executor: Executor | None = None) -> None:
        self.url = engine.parse_url(url) if isinstance(url, str) else url
        self.place = engine.place_of(self.url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self._engine = engine.make_engine(self.url)
        self._driver = self._engine.dialect.loaded_dbapi
        # SQLite has one writer at a time, so more threads would only wait for each other's locks.
        workers = 1 if self.is_sqlite else POSTGRES_CONNECTIONS
        self._executor = executor or ThreadPoolExecutor(workers, thread_name_prefix="taskcard-store")
        self._connections: dict[int, Connection] = {}
        self._refused_at, self._refusal = 0.0, ""
        self._must_rewrite = False
        self._erasing: asyncio.Task[None] | None = None

    @property
    def driver_options(self) -> dict[str, Any]:
        """What the driver needs for a connection of one's own."""
        options = dict(self._engine.dialect.create_connect_args(self._engine.url)[1])
        options.pop("context", None)  # SQLAlchemy's type adapters
        return options

    async def write(self, work: Callable[[Connection], T], then: Callable[[], None] | None = None) -> T:
        """Run `work` in one transaction. It may be run twice, so it must change nothing but the database.

        `then` is called on the event loop afterwards, even if the caller was cancelled meanwhile.
        """
        return await self._submit(work, "BEGIN IMMEDIATE", then)

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._submit(work, "BEGIN")

    async def outside_transaction(self, work: Callable[[Connection], T]) -> T:
        """For SQLite's pragmas and VACUUM."""
        return await self._submit(work, None)

    async def when_free(self, work: Callable[[Connection], object]) -> None:
        """For a pragma that needs the file to itself. Between its attempts, other calls have the thread."""

        def at_once(connection: Connection) -> None:
            with _sqlite_waiting(connection, 0):
                work(connection)

        await AsyncRetrying(
            retry=_UNAVAILABLE,
            wait=wait_fixed(RETRY_SECONDS),
            stop=stop_after_attempt(round(engine.LOCK_WAIT_SECONDS / RETRY_SECONDS)),
            reraise=True,
        )(self.outside_transaction, at_once)

    async def erase_removed(self, *, any_size: bool = False) -> None:
        """Leave no deleted text in SQLite's files.

        Deleting zeroes a row, but the log has the older versions of its page. And where SQLite once moved a row between
        pages, a piece of it may lie in the old one, which only writing the file anew clears. Other changes wait for
        that, so a large file is spared it unless `any_size` is given.
        """
        if not self.is_sqlite:
            return
        try:
            if any_size or await self.read(_sqlite_bytes) <= QUICK_REWRITE_BYTES:
                self._must_rewrite = True
            await self._erase()
        except StoreUnavailable as error:
            log.warning(
                "What was removed is not yet erased from the files. %s. This process keeps trying while it runs, "
                "and removing again erases it too.",
                error,
            )
            if self._erasing is None or self._erasing.done():
                keep_trying = AsyncRetrying(retry=_UNAVAILABLE, wait=wait_exponential(max=600))
                self._erasing = asyncio.create_task(keep_trying(self._erase), name="taskcard-erase")

    async def _erase(self) -> None:
        await self.outside_transaction(self._rewrite)
        await self.when_free(self._empty_log)

    def _rewrite(self, connection: Connection) -> None:
        """Removals that came together share one. None of ours can commit meanwhile, as SQLite has one thread."""
        if self._must_rewrite:
            connection.exec_driver_sql("VACUUM")
            self._must_rewrite = False

    def _empty_log(self, connection: Connection) -> None:
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise StoreUnavailable(f"Another program is reading or writing {self.place}")

    async def close(self) -> None:
        if self._erasing:
            self._erasing.cancel()
            await asyncio.wait([self._erasing])
        await asyncio.to_thread(self._close)

    def _close(self) -> None:
        self._executor.shutdown()
        for connection in self._connections.values():
            with suppress(DBAPIError):
                connection.close()

    def _submit(
        self, work: Callable[[Connection], T], sqlite_begin: str | None, then: Callable[[], None] | None = None
    ) -> "asyncio.Future[T]":
        """A shielded `run_in_executor` would do, but its chain of futures costs a tenth of a whole change."""
        loop = asyncio.get_running_loop()
        future: asyncio.Future[T] = loop.create_future()
        called_at = time.monotonic()

        def succeed(result: T) -> None:
            if not future.cancelled():
                future.set_result(result)
            if then:
                then()

        def fail(error: BaseException) -> None:
            if not future.cancelled():
                future.set_exception(error)

        def job() -> None:
            if then or not future.cancelled():
                try:
                    result = self._run(work, sqlite_begin, called_at)
                except BaseException as error:
                    # A future cannot hold this one, and its caller would wait for ever.
                    loop.call_soon_threadsafe(fail, RuntimeError(error) if isinstance(error, StopIteration) else error)
                else:
                    loop.call_soon_threadsafe(succeed, result)

        self._executor.submit(job)
        return future

    def _run(self, work: Callable[[Connection], T], sqlite_begin: str | None, called_at: float) -> T:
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
                    self._connections[thread] = self._engine.connect()
                connection = self._connections[thread]
                with connection.begin():
                    self._begin(connection, sqlite_begin, seconds_left)
                    result = work(connection)
                    committing = True
                return result
            except (DBAPIError, self._driver.Error) as error:
                cause = error.orig if isinstance(error, DBAPIError) else error
                if not self._is_outage(cause):
                    raise
                seconds_left = deadline - time.monotonic()
                if getattr(cause, "sqlstate", None) == _LOCK_TIMEOUT:
                    if seconds_left > RETRY_SECONDS:
                        continue
                elif not self.is_sqlite and thread in self._connections:
                    self._connections.pop(thread).invalidate()
                    # The server may have restarted since this connection was last used, or broken a deadlock.
                    if may_reconnect and not committing:
                        may_reconnect = False
                        continue
                reason = str(cause).strip().partition("\n")[0]
                self._refusal = refusal = f"The database {self.place} is not available: {reason}"
                self._refused_at = time.monotonic()
                raise StoreUnavailable(refusal) from None

    def _begin(self, connection: Connection, sqlite_begin: str | None, seconds_left: float | None) -> None:
        """Without `seconds_left`, the connection's own wait for a lock holds."""
        if not self.is_sqlite:
            if seconds_left is not None:
                connection.exec_driver_sql(f"SET LOCAL lock_timeout = {engine.postgres_lock_timeout(seconds_left)}")
        elif sqlite_begin and seconds_left is None:
            connection.connection.cursor().execute(sqlite_begin)
        elif sqlite_begin and seconds_left is not None:
            with _sqlite_waiting(connection, seconds_left):
                connection.connection.cursor().execute(sqlite_begin)

    def _is_outage(self, cause: object) -> bool:
        """As opposed to a fault in our own statement."""
        outages = (self._driver.OperationalError, self._driver.InterfaceError, self._driver.InternalError)
        return isinstance(cause, outages) or type(cause) is self._driver.DatabaseError


@contextmanager
def _sqlite_waiting(connection: Connection, seconds: float) -> Iterator[None]:
    cursor = connection.connection.cursor()
    cursor.execute(f"PRAGMA busy_timeout = {max(round(seconds * 1000), 0)}").fetchall()
    try:
        yield
    finally:
        cursor.execute(f"PRAGMA busy_timeout = {round(engine.LOCK_WAIT_SECONDS * 1000)}").fetchall()


def _sqlite_bytes(connection: Connection) -> int:
    return int(
        connection.exec_driver_sql(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).scalar_one()
    )
