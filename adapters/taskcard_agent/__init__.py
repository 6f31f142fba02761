"""The task list for a pydantic-ai agent, and the built-in agent that uses it. Only `__all__` is public."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from taskcard_agent.capability import TaskCard

__all__ = ["TaskCard"]

if not TYPE_CHECKING:
    # Loaded on first use: every command reads this package's settings, and pydantic-ai is slow to import.
    def __getattr__(name: str) -> object:
        if name == "TaskCard":
            from taskcard_agent.capability import TaskCard

            return TaskCard
        raise AttributeError(f"module 'taskcard_agent' has no attribute {name!r}")
