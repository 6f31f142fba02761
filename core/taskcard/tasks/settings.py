"""The two settings that shape the rules."""

DEFAULT_RETENTION_HOURS = 4
LEAST_RETENTION_HOURS = 1
MOST_RETENTION_HOURS = 168
DEFAULT_REMINDER_INTERVAL = 10


def check_settings(retention_hours: float, reminder_interval: int) -> None:
    if not (
        isinstance(retention_hours, int | float) and LEAST_RETENTION_HOURS <= retention_hours <= MOST_RETENTION_HOURS
    ):
        raise ValueError(
            f"retention_hours must be from {LEAST_RETENTION_HOURS} to {MOST_RETENTION_HOURS}, not {retention_hours!r}"
        )
    if not isinstance(reminder_interval, int) or reminder_interval < 0:
        raise ValueError(f"reminder_interval must be a whole number, with 0 for none, not {reminder_interval!r}")
