"""Removing private data whose time is up, also where nobody comes back to the list."""

import asyncio
from contextlib import suppress

from sqlalchemy import Connection

from taskcard.errors import StoreUnavailable
from taskcard.service.lists import ListService
from taskcard.store import files, labels, undo

EVERY_SECONDS = 600.0


async def drop_expired(lists: ListService) -> None:
    def work(connection: Connection) -> None:
        undo.drop_expired(connection, lists.now())
        files.drop_expired(connection, lists.now())
        labels.drop_expired(connection, lists.now())

    await lists.database.write(work)


async def run(lists: ListService) -> None:
    """Until cancelled."""
    while True:
        with suppress(StoreUnavailable):
            await drop_expired(lists)
        await asyncio.sleep(EVERY_SECONDS)
