"""These names are in `taskcard_discord.client` now. This file goes with its last importer."""

from taskcard_discord.client import log_in

__all__ = ["log_in"]
