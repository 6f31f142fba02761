"""State that is too big for a button: confirmations, filters, and commands that wait for a private place."""

from typing import Any

from taskcard.service.lists import ListService
from taskcard.store import ui_state
from taskcard.store.ui_state import UiState
from taskcard.tasks.identity import Scope

__all__ = ["UiState", "get", "put"]


async def put(lists: ListService, scope: Scope, payload: dict[str, Any]) -> str:
    """Returns its key."""
    return await lists.database.write(lambda connection: ui_state.put(connection, scope, payload, lists.now()))


async def get(lists: ListService, key: str) -> UiState | None:
    return await lists.database.read(lambda connection: ui_state.get(connection, key, lists.now()))
