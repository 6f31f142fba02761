"""Runs each transaction in one hop to a worker thread, so that the event loop never waits on the database."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, TypeVar

from sqlalchemy import URL, Connection
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_attempt, wait_exponential, wait_fixed

from taskcard.errors import StoreUnavailable
from taskcard.store import engine
from taskcard.store.transactions import READ, RETRY_SECONDS, WRITE, Transactions, sqlite_waiting

log = logging.getLogger(__name__)

T = TypeVar("T")

# Writing a file of this size anew holds other changes up for about a tenth of a second.
QUICK_REWRITE_BYTES = 16 * 2**20
_UNAVAILABLE = retry_if_exception_type(StoreUnavailable)


class Database:
    def __init__(self, url: str | URL, executor: Executor | None = None) -> None:
        self.url = engine.parse_url(url) if isinstance(url, str) else url
        self.place = engine.place_of(self.url)
        self.is_sqlite = self.url.drivername == "sqlite"
        self._transactions = Transactions(self.url, executor)
        self._must_rewrite = False
        self._erasing: asyncio.Task[None] | None = None

    @property
    def driver_options(self) -> dict[str, Any]:
        """What the driver needs for a connection of one's own."""
        made = self._transactions.engine
        options = dict(made.dialect.create_connect_args(made.url)[1])
        options.pop("context", None)  # SQLAlchemy's type adapters
        return options

    async def write(self, work: Callable[[Connection], T], then: Callable[[], None] | None = None) -> T:
        """Run `work` in one transaction. It may be run twice, so it must change nothing but the database.

        `then` is called on the event loop afterwards, even if the caller was cancelled meanwhile.
        """
        return await self._transactions.submit(work, WRITE, then)

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._transactions.submit(work, READ)

    async def outside_transaction(self, work: Callable[[Connection], T]) -> T:
        """For SQLite's pragmas and VACUUM."""
        return await self._transactions.submit(work, None)

    async def when_free(self, work: Callable[[Connection], object]) -> None:
        """For a pragma that needs the file to itself. Between its attempts, other calls have the thread."""

        def at_once(connection: Connection) -> None:
            with sqlite_waiting(connection, 0):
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
        await asyncio.to_thread(self._transactions.close)


def _sqlite_bytes(connection: Connection) -> int:
    return int(
        connection.exec_driver_sql(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        ).scalar_one()
    )
