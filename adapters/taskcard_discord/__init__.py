"""taskcard on Discord, through discord.py. Only `__all__` is public."""

from taskcard_discord.attach import attach

__all__ = ["attach"]
