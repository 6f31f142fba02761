"""Whether a database can be used, found out without creating or upgrading it."""

import os
import time
from functools import partial
from pathlib import Path

from taskcard.errors import SetupError
from taskcard.store import leases, schema
from taskcard.store.database import Database
from taskcard.store.engine import parse_url


async def describe_database(url: str) -> str:
    """One line on its state. Raises SetupError or StoreUnavailable if a server could not use it."""
    parsed = parse_url(url)
    if parsed.drivername == "sqlite" and not _is_there(file := Path(str(parsed.database))):
        return f"{file} will be created at the first start."
    database = Database(url)
    try:
        revision = await database.read(lambda connection: schema.known_revision(connection, database.place))
        await database.write(lambda connection: None)  # finds a lock that never ends
        used_until = await database.read(partial(leases.expiry, name=leases.SERVER)) if revision else None
    finally:
        await database.close()
    if revision != schema.REVISIONS[-1]:
        return f"{database.place} will be {'upgraded' if revision else 'set up'} at the next start."
    users = "A server" if used_until and used_until > time.time() else "No server"
    return f"{database.place} is up to date. {users} is using it."


def _is_there(file: Path) -> bool:
    """Raises SetupError for a file that can be neither written nor made."""
    nearest = next(path for path in (file, *file.parents) if os.path.exists(path))
    if not os.access(nearest, os.W_OK) or nearest.is_dir() == (nearest == file):
        raise SetupError(f"{file} cannot be written. Mend {nearest}, or change TASKCARD_DATABASE_URL.")
    return nearest == file
