"""From a database URL to an engine that is set up the way the store relies on."""

from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, NullPool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from taskcard.errors import SetupError

LOCK_WAIT_SECONDS = 5
_FORMS = "Use sqlite:///path/to/tasks.db or postgresql://user:password@host/database."


def parse_url(text: str) -> URL:
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        # The text may hold a password, so it is not repeated.
        raise SetupError(f"The database URL is not a URL. {_FORMS}") from None
    backend = url.get_backend_name().lower()
    if backend == "sqlite":
        in_memory = url.database in (None, "", ":memory:")
        path = ":memory:" if in_memory else str(Path(url.database or "").expanduser().absolute())
        return url.set(drivername="sqlite", database=path)
    if backend in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    raise SetupError(f"The database URL names {backend}, which is not supported. {_FORMS}")


def place_of(url: URL) -> str:
    """Where the database is, with no secret in it."""
    if url.drivername == "sqlite":
        return str(url.database)
    return url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)


def postgres_lock_timeout(seconds: float) -> int:
    """In milliseconds. It counts for each lock, and a row takes two: a place in its queue, and then the row."""
    return max(round(seconds * 1000 / 2), 25)


def make_engine(url: URL) -> Engine:
    # Each worker thread keeps one connection, so there is nothing to pool. Parameters hold private text.
    options: dict[str, Any] = {"poolclass": NullPool, "hide_parameters": True}
    return _sqlite_engine(url, options) if url.drivername == "sqlite" else _postgres_engine(url, options)


def _sqlite_engine(url: URL, options: dict[str, Any]) -> Engine:
    if url.database != ":memory:" and not (path := Path(str(url.database))).exists():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)  # descriptions and history are private
        except OSError as error:
            raise SetupError(f"The database {path} cannot be created: {error.strerror}.") from None
    # With no isolation level the driver begins no transaction itself, so that we can begin an immediate one.
    driver = {"isolation_level": None, "timeout": LOCK_WAIT_SECONDS, "check_same_thread": False}
    engine = create_engine(url, connect_args=driver, **options)

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _record: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")  # a commit is on the disk before it is acknowledged
        connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain sync stops at the drive's cache
        connection.execute("PRAGMA secure_delete = ON")

    return engine


def _postgres_engine(url: URL, options: dict[str, Any]) -> Engine:
    # A silent network and a frozen holder of a lock must both end in an error rather than a hang.
    defaults = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}
    try:
        engine = create_engine(url.set(query={**defaults, **url.query}), **options)
    except ImportError:
        raise SetupError("PostgreSQL needs the extra `postgres`: run `uv sync --extra postgres`.") from None

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _record: object) -> None:
        connection.execute(f"SET lock_timeout = {postgres_lock_timeout(LOCK_WAIT_SECONDS)}")
        connection.execute("SET idle_in_transaction_session_timeout = '30s'")
        connection.commit()

    return engine
