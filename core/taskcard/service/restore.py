"""Putting a backup back, so that cards are true, nothing runs again and nothing revoked returns."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection

from taskcard.errors import SetupError, StoreUnavailable
from taskcard.service.lists import ListService, open_lists
from taskcard.store import backup, engine, leases, requests, schema, tokens
from taskcard.store import restore as stored
from taskcard.store.database import Database
from taskcard.store.restore import Lineage, Outcome
from taskcard.tasks import turn_state
from taskcard.tasks.model import Driver

__all__ = ["Outcome", "restore"]

POLL_SECONDS = 0.25


async def restore(
    url: str, source: str, *, lost: bool = False, on_wait: Callable[[float], None] = lambda seconds: None
) -> Outcome:
    """`source` is a file or a database's URL. If it is `url` itself, that was put back by other means."""
    target, origin = engine.parse_url(url), _url_of(source)
    revision = await _revision_of(origin)
    if revision is None:
        raise SetupError(f"{engine.place_of(origin)} is not a backup of taskcard. Nothing was restored.")
    is_new = await _revision_of(target) is None
    served_until = None if is_new else await _wait_for_servers(target, on_wait)
    with TemporaryDirectory(prefix="taskcard-") as folder:
        copy = await _upgraded_copy(origin, Path(folder, "backup.db"))
        async with open_lists(url) as lists:
            lost = lost or is_new or origin == target
            return await lists.database.write(lambda c: _put_back(lists, c, copy, served_until, lost))


def _url_of(source: str) -> URL:
    url = (
        engine.parse_url(source)
        if "://" in source
        else URL.create("sqlite", database=str(Path(source).expanduser().absolute()))
    )
    if _is_missing(url):
        raise SetupError(f"There is no backup at {url.database}. Nothing was restored.")
    return url


def _is_missing(url: URL) -> bool:
    return url.drivername == "sqlite" and not Path(str(url.database)).is_file()


async def _revision_of(url: URL) -> str | None:
    if _is_missing(url):
        return None
    database = Database(url)
    try:
        return await database.read(lambda connection: schema.known_revision(connection, database.place))
    except StoreUnavailable as error:
        advice = " If the database is damaged, move its files away first." if database.is_sqlite else ""
        raise StoreUnavailable(f"{error}. Nothing was restored.{advice}") from None
    finally:
        await database.close()


async def _wait_for_servers(url: URL, on_wait: Callable[[float], None]) -> float | None:
    """A server's lease outlives it, so only one that is renewed shows that it runs. Returns the lease's end."""
    database = Database(url)
    try:
        served_until = await database.read(_server_lease_end)
        seconds = min((served_until or 0) - time.time(), leases.SERVER_SECONDS)
        if seconds > 0:
            on_wait(seconds)
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)
            if await database.read(_server_lease_end) != served_until:
                raise _in_use(database.place)
        return served_until
    finally:
        await database.close()


async def _upgraded_copy(origin: URL, file: Path) -> URL:
    """A backup's own file is never changed."""
    if is_file := origin.drivername == "sqlite":
        await asyncio.to_thread(backup.snapshot, Path(str(origin.database)), file)
    async with open_lists(f"sqlite:///{file}") as copy:
        if not is_file:
            async with open_lists(origin.render_as_string(hide_password=False)):
                await asyncio.to_thread(backup.copy_rows, origin, copy.database.url)
        return copy.database.url


def _put_back(lists: ListService, connection: Connection, copy: URL, served_until: float | None, lost: bool) -> Outcome:
    stored.lock_all(connection)
    if _server_lease_end(connection) != served_until:
        raise _in_use(lists.place)
    with engine.make_engine(copy).connect() as reader:
        lineage = Lineage.NOT_LATER if lost else stored.lineage(connection, reader)
        if lineage is Lineage.UNRELATED:
            raise SetupError(
                f"The database {lists.place} has no list or account in common with this backup, so nothing was "
                "restored. If it only took the place of a lost one, add --lost: all that it holds is then replaced."
            )
        requests.take_down(connection, requests.open_looking(connection), lists.now())
        outcome = stored.put_back(connection, reader, lost=lineage is Lineage.NOT_LATER)
    now = lists.now()
    for list_id in stored.unsettled_lists(connection):
        _settle(lists, connection, list_id, now)
    stored.redraw_cards(connection, now)
    return outcome


def _settle(lists: ListService, connection: Connection, list_id: str, now: float) -> None:
    """End the turn that the backup caught, forget its messages and approvals, and count the tokens that are left."""
    opened = lists.store.open_or_create(connection, list_id)
    task_list = opened.task_list
    if task_list.turn.lease_until is not None or task_list.turn.waiting:
        turn_state.end(task_list, now, interrupted=True)
    task_list.requests = ()
    for task in [task for task in task_list.tasks.values() if task.granted]:
        task_list.put(task._replace(granted=()))
    turn_state.unqueue(task_list)
    turn_state.set_unread(task_list, False)
    task_list.notices = tuple(notice for notice in task_list.notices if not notice.is_message)
    task_list.connected_until = max((token.expires_at for token in tokens.live(connection, now, list_id)), default=None)
    if task_list.connected_until is None and task_list.driver.uses_token:
        turn_state.hand_to(task_list, Driver.NOBODY, now)
    lists.store.save(connection, opened, now)


def _server_lease_end(connection: Connection) -> float | None:
    return leases.expiry(connection, leases.SERVER)


def _in_use(place: str) -> SetupError:
    return SetupError(f"A server is using the database {place}, so nothing was restored. Stop every server first.")
