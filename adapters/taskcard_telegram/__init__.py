"""taskcard on Telegram, through python-telegram-bot. Only `__all__` is public."""

from typing import TYPE_CHECKING

__all__ = ["attach"]

if TYPE_CHECKING:
    from taskcard_telegram.attach import attach
else:

    def __getattr__(name: str) -> object:
        """Loaded on first use, so that reading the platform's spec imports no SDK."""
        global attach
        if name != "attach":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from taskcard_telegram.attach import attach

        return attach
