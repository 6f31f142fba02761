"""The task card in Telegram, on python-telegram-bot."""

from taskcard_telegram.attach import attach

__all__ = ["attach"]
