"""A clock that moves only when told to."""

from datetime import UTC, datetime, timedelta


class Clock:
    def __init__(self):
        self.moment = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)

    def __call__(self):
        return self.moment

    def seconds(self):
        return self.moment.timestamp()

    def advance(self, **span):
        self.moment += timedelta(**span)
