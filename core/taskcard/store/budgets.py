"""What has been spent of each budget, for all processes to see. The caller holds the platform's lock."""

import json
from dataclasses import dataclass, field

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from taskcard.store.statements import Prepared
from taskcard.store.tables.delivery import BUDGETS

# Servers' clocks may differ by this much. A row from further ahead was written before the clock was set back.
SKEW_SECONDS = 5.0


@dataclass
class Usage:
    platform: str
    key: str
    answered: list[float] = field(default_factory=list)  # when each call stops counting
    unanswered: list[float] = field(default_factory=list)  # the same, at the latest, for calls under way
    paced_until: float = 0.0  # when the calls so far would have ended, had they been evenly spaced
    paused_until: float = 0.0  # by a 429
    wanted_until: float = 0.0  # by a reply, which goes first
    opens_at: float | None = None  # when to serve the items that wait for this budget, if any do
    written_at: float = 0.0  # what the clock said when those times were set

    def shift(self, seconds: float) -> None:
        self.answered = [until + seconds for until in self.answered]
        self.unanswered = [until + seconds for until in self.unanswered]
        self.paced_until += seconds
        self.paused_until += seconds
        self.wanted_until += seconds
        self.opens_at = None if self.opens_at is None else self.opens_at + seconds


_B = BUDGETS.c
_OF_PLATFORM = _B.platform == bindparam("of_platform")
_THAT = (_OF_PLATFORM, _B.key == bindparam("of_key"))
_GET = Prepared(select(*(column for column in _B if column is not _B.expires_at)).where(*_THAT))
_ADD = Prepared(insert(BUDGETS))
_SAVE = Prepared(update(BUDGETS).where(*_THAT).values({c.name: bindparam(c.name) for c in _B if not c.primary_key}))
_OPEN = Prepared(
    select(_B.key).where(_OF_PLATFORM, _B.opens_at <= bindparam("now")).order_by(_B.opens_at).limit(bindparam("most"))
)
_WRITTEN_AFTER = Prepared(select(_B.key).where(_OF_PLATFORM, _B.written_at > bindparam("moment")))
_SWEEP = Prepared(delete(BUDGETS).where(_OF_PLATFORM, _B.opens_at.is_(None), _B.expires_at <= bindparam("now")))


def get(connection: Connection, platform: str, key: str, now: float) -> Usage:
    found = _GET.run(connection, of_platform=platform, of_key=key).fetchall()
    if not found:
        return Usage(platform, key, written_at=now)
    _, _, answered, unanswered, *rest = found[0]
    usage = Usage(platform, key, _still_counting(answered, now), _still_counting(unanswered, now), *rest)
    if usage.written_at > now + SKEW_SECONDS:
        usage.shift(now - usage.written_at)
    usage.written_at = now
    return usage


def save(connection: Connection, usage: Usage) -> None:
    row = vars(usage) | {
        "answered": json.dumps(usage.answered),
        "unanswered": json.dumps(usage.unanswered),
        "expires_at": max(
            usage.paced_until, usage.paused_until, usage.wanted_until, *usage.answered, *usage.unanswered
        ),
    }
    if not _SAVE.run(connection, of_platform=usage.platform, of_key=usage.key, **row).rowcount:
        _ADD.run(connection, **row)


def open_queues(connection: Connection, platform: str, now: float, most: int) -> list[str]:
    return [key for (key,) in _OPEN.run(connection, of_platform=platform, now=now, most=most).fetchall()]


def written_after(connection: Connection, platform: str, moment: float) -> list[str]:
    return [key for (key,) in _WRITTEN_AFTER.run(connection, of_platform=platform, moment=moment).fetchall()]


def sweep(connection: Connection, platform: str, now: float) -> None:
    """Drop the rows that no longer say anything."""
    _SWEEP.run(connection, of_platform=platform, now=now)


def _still_counting(stored: str, now: float) -> list[float]:
    return [until for until in json.loads(stored) if until > now]
