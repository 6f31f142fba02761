"""An AI agent's plan as one live card in the chat, which people can steer. Only `__all__` is public."""

from importlib import import_module
from typing import TYPE_CHECKING

from taskcard.errors import SetupError, Stopped, StoreUnavailable, TaskcardError

if TYPE_CHECKING:
    from taskcard.api import Service, Tasks, connect
    from taskcard.briefing.instructions import INSTRUCTIONS
    from taskcard.sync import SyncService, SyncTasks, connect_sync
    from taskcard.tasks.identity import Person, Scope
    from taskcard.tools.calls import ToolResult
    from taskcard.tools.schemas import tool_schemas
    from taskcard.views.card import Card, CardRow

__all__ = [
    "INSTRUCTIONS",
    "Card",
    "CardRow",
    "Person",
    "Scope",
    "Service",
    "SetupError",
    "Stopped",
    "StoreUnavailable",
    "SyncService",
    "SyncTasks",
    "TaskcardError",
    "Tasks",
    "ToolResult",
    "connect",
    "connect_sync",
    "tool_schemas",
]

# Loaded on first use: the store is slow to import, and commands such as `taskcard hook` never need it.
_HOMES = {
    "api": ("Service", "Tasks", "connect"),
    "briefing.instructions": ("INSTRUCTIONS",),
    "sync": ("SyncService", "SyncTasks", "connect_sync"),
    "tasks.identity": ("Person", "Scope"),
    "tools.calls": ("ToolResult",),
    "tools.schemas": ("tool_schemas",),
    "views.card": ("Card", "CardRow"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"taskcard.{module}"), name)
        raise AttributeError(f"module 'taskcard' has no attribute {name!r}")
