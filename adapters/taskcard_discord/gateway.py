"""These names are in `taskcard_discord.client` now. This file goes with its last importer."""

from taskcard_discord.client import INTENTS, LOGINS_KEPT_IN_RESERVE, GatewayClient, Terms

__all__ = ["INTENTS", "LOGINS_KEPT_IN_RESERVE", "GatewayClient", "Terms"]
