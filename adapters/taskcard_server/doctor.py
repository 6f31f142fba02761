"""What `taskcard doctor` finds. No check changes anything, or takes a platform's events from a running server."""

import asyncio
import os
import time
from collections.abc import Awaitable
from functools import partial
from pathlib import Path

from taskcard.errors import TaskcardError
from taskcard.i18n import words_for
from taskcard.platform import Finding
from taskcard.store import leases, schema
from taskcard.store.database import Database
from taskcard.store.engine import parse_url
from taskcard_server.advice import doubts
from taskcard_server.connections import CHAT_PLATFORMS, connection_for
from taskcard_server.logs import Redactor, secrets_of
from taskcard_server.settings import DOTENV, TOML, Settings

CHECK_SECONDS = 60


async def examine(settings: Settings) -> dict[str, list[Finding]]:
    """By title. A check that fails or hangs holds up no other."""
    checks = {
        "Settings": _settings(settings),
        "Database": _database(settings),
        **{platform.title(): _platform(settings, platform) for platform in CHAT_PLATFORMS},
        "Model": _model(settings),
    }
    hide = Redactor(secrets_of(settings))
    results = await asyncio.gather(*map(_findings_of, checks.values()))
    return {
        title: [Finding(finding.ok, hide(finding.text)) for finding in findings]
        for title, findings in zip(checks, results, strict=True)
    }


async def _findings_of(check: Awaitable[list[Finding]]) -> list[Finding]:
    try:
        return await asyncio.wait_for(check, CHECK_SECONDS)
    except TaskcardError as error:
        return [Finding(False, str(error))]
    except TimeoutError:
        return [Finding(False, f"No answer came within {CHECK_SECONDS} s. Check the address and the network.")]
    except Exception as error:
        return [Finding(False, f"The check itself failed: {error!r}")]


async def _settings(settings: Settings) -> list[Finding]:
    sources = ["the environment", *(str(path.absolute()) for path in (DOTENV, TOML) if path.is_file())]
    return [Finding(True, f"Read from {', '.join(sources)}."), *(Finding(False, line) for line in doubts(settings))]


async def _database(settings: Settings) -> list[Finding]:
    text = settings.database_url.get_secret_value()
    if (url := parse_url(text)).drivername == "sqlite" and (finding := _before_opening(Path(str(url.database)))):
        return [finding]
    database = Database(text)
    try:
        revision = await database.read(lambda connection: schema.known_revision(connection, database.place))
        await database.write(lambda connection: None)  # finds a lock that never ends
        used_until = await database.read(partial(leases.expiry, name=leases.SERVER)) if revision else None
    finally:
        await database.close()
    if revision != schema.REVISIONS[-1]:
        return [Finding(True, f"{database.place} will be {'upgraded' if revision else 'set up'} at the next start.")]
    users = "A server" if used_until and used_until > time.time() else "No server"
    return [Finding(True, f"{database.place} is up to date. {users} is using it.")]


def _before_opening(file: Path) -> Finding | None:
    """None for a file that is there to be opened."""
    nearest = next(path for path in (file, *file.parents) if os.path.exists(path))
    if not os.access(nearest, os.W_OK) or nearest.is_dir() == (nearest == file):
        return Finding(False, f"{file} cannot be written. Mend {nearest}, or change TASKCARD_DATABASE_URL.")
    return None if nearest == file else Finding(True, f"{file} will be created at the first start.")


async def _platform(settings: Settings, platform: str) -> list[Finding]:
    connection = connection_for(settings, platform)
    if connection is None:
        return [Finding(True, f"Off. Set {platform.upper()}_BOT_TOKEN to turn it on.")]
    try:
        return await connection.examine()
    finally:
        await connection.close()


async def _model(settings: Settings) -> list[Finding]:
    if not settings.model:
        return [Finding(True, "None. Set TASKCARD_MODEL for the built-in agent. Lists work without it.")]
    from taskcard_agent.hosted import HostedAgent

    return await HostedAgent(settings.model, settings.agent, words_for()).examine()
