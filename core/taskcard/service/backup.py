"""Copying a database into a file, or into another database."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from taskcard.errors import SetupError
from taskcard.service import leases
from taskcard.service.lists import open_lists
from taskcard.store import backup as stored
from taskcard.store.engine import parse_url


class Copied(NamedTuple):
    rows: int
    source: str
    target: str
    source_in_use: bool


def to_file(url: str, target: Path) -> Path:
    """Returns the file that was copied."""
    source = _existing_file(url)
    if target.exists():
        raise SetupError(f"{target} exists, and a backup never replaces anything. Name a new file.")
    if source is None:
        raise SetupError("To back PostgreSQL up into a file, name that as sqlite:///FILE.")
    stored.snapshot(source, target)
    return source


async def to_database(url: str, target_url: str) -> Copied:
    _existing_file(url)
    async with open_lists(url, upgrade_in_use=False) as source, open_lists(target_url, upgrade_in_use=False) as target:
        rows = await asyncio.to_thread(stored.copy_rows, source.database.url, target.database.url)
        return Copied(rows, source.place, target.place, (await leases.server_lease_end(source) or 0) > source.now())


def _existing_file(url: str) -> Path | None:
    """None for PostgreSQL."""
    parsed = parse_url(url)
    file = Path(str(parsed.database)) if parsed.drivername == "sqlite" else None
    if file and not file.is_file():
        raise SetupError(f"There is no database at {file}. Check TASKCARD_DATABASE_URL.")
    return file
