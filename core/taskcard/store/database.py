"""Runs each transaction in one hop to a worker thread, so that the event loop never waits on the database."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from taskcard.errors import StoreUnavailable
from taskcard.store.engine import make_engine, parse_url, place_of

T = TypeVar("T")

POSTGRES_CONNECTIONS = 6


class Database:
    def __init__(self, url: str, executor: Executor | None = None) -> None:
        self.url = parse_url(url)
        self.place = place_of(self.url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self._engine = make_engine(self.url)
        self._driver = self._engine.dialect.loaded_dbapi
        # SQLite has one writer at a time, so more threads would only wait for each other's locks.
        workers = 1 if self.is_sqlite else POSTGRES_CONNECTIONS
        self._executor = executor or ThreadPoolExecutor(workers, thread_name_prefix="taskcard-store")
        self._connections: dict[int, Connection] = {}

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

    async def close(self) -> None:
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
                    result = self._run(work, sqlite_begin)
                except BaseException as error:
                    # A future cannot hold this one, and its caller would wait for ever.
                    loop.call_soon_threadsafe(fail, RuntimeError(error) if isinstance(error, StopIteration) else error)
                else:
                    loop.call_soon_threadsafe(succeed, result)

        self._executor.submit(job)
        return future

    def _run(self, work: Callable[[Connection], T], sqlite_begin: str | None, *, may_retry: bool = True) -> T:
        thread, committing = threading.get_ident(), False
        try:
            if thread not in self._connections:
                may_retry = False
                self._connections[thread] = self._engine.connect()
            connection = self._connections[thread]
            with connection.begin():
                if self.is_sqlite and sqlite_begin:
                    connection.connection.cursor().execute(sqlite_begin)
                result = work(connection)
                committing = True
            return result
        except (DBAPIError, self._driver.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if not self._is_outage(cause):
                raise
            if not self.is_sqlite and thread in self._connections:
                self._connections.pop(thread).invalidate()
                # The server may have restarted since this connection was last used, or broken a deadlock.
                if may_retry and not committing and getattr(cause, "sqlstate", None) != "55P03":  # lock timeout
                    return self._run(work, sqlite_begin, may_retry=False)
            reason = str(cause).strip().partition("\n")[0]
            raise StoreUnavailable(f"The database {self.place} is not available: {reason}") from None

    def _is_outage(self, cause: object) -> bool:
        """As opposed to a fault in our own statement."""
        outages = (self._driver.OperationalError, self._driver.InterfaceError, self._driver.InternalError)
        return isinstance(cause, outages) or type(cause) is self._driver.DatabaseError
