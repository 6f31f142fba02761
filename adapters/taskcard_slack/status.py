"""These names are in `taskcard_slack.transport` now. This file goes with its last importer."""

from taskcard_slack.transport import _THREAD_STATUS as METHOD
from taskcard_slack.transport import STATUS_SECONDS as LIFE_SECONDS

__all__ = ["LIFE_SECONDS", "METHOD"]
