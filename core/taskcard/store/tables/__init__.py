"""Every table. Times are seconds since the epoch."""

from taskcard.store.tables import access, chat, delivery, hooks, labels, lists, requests, shared, web
from taskcard.store.tables.base import METADATA

__all__ = ["METADATA", "access", "chat", "delivery", "hooks", "labels", "lists", "requests", "shared", "web"]
