"""What the turn runner asks of an agent, and what it hands it."""

from typing import Protocol

from taskcard.access.permissions import Rights
from taskcard.api import Tasks
from taskcard.errors import TaskcardError
from taskcard.tasks.identity import Scope


class TurnFailed(TaskcardError):
    """Its text is for the person, in their language. The runner adds how to go on."""


class Turn(Protocol):
    """One run of the agent. The runner has begun it on the list, and will end it."""

    @property
    def scope(self) -> Scope: ...

    @property
    def text(self) -> str | None:
        """What the person wrote. None for Continue."""

    @property
    def tasks(self) -> Tasks:
        """The list. Here `begin_turn()` only returns the context, and `end_turn()` does nothing."""

    @property
    def rights(self) -> Rights: ...

    @property
    def history(self) -> str:
        """What was last saved in this conversation, in the agent's own format. "" at first."""

    @property
    def wants_drafts(self) -> bool: ...

    async def draft(self, markdown: str) -> None:
        """Show the answer so far."""

    async def new_text(self) -> str | None:
        """What the person wrote since. Whatever an agent does not fetch starts the next turn."""

    async def save(self, history: str) -> None:
        """Store the history. It must hold all the text handed so far, and the model's answer to it.

        Until then that text stays stored apart, and an interrupted turn is run again with it.
        """

    def save_at_end(self, history: str) -> None:
        """The last history, which holds all the text handed so far. It is stored together with the turn's answer."""

    async def subagent(self, kind: str) -> Tasks:
        """A list for one delegation, under a new name such as `explore-1`."""


class Agent(Protocol):
    async def run(self, turn: Turn) -> str:
        """Return the answer as Markdown, or raise TurnFailed. Stop cancels the call."""
