"""How messages reach the turn runner, and how its answers leave."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from taskcard.access.allow import Admission
from taskcard.access.permissions import Shortfall
from taskcard.errors import TaskcardError
from taskcard.service.lists import Change
from taskcard.service.replies import FormattedAnswer
from taskcard.store.files import StoredFile
from taskcard.tasks.identity import Scope


@dataclass(frozen=True, slots=True)
class MessageToAgent:
    """A person's message to the hosted agent."""

    text: str | None  # their own words; None for Continue
    admission: Admission = Admission.NAMED
    message_id: str | None = None  # on the platform, for the answer to refer to
    context: str = ""  # what came with it, framed for the model
    files: tuple[tuple[StoredFile, bytes], ...] = ()
    more_follows: bool = False
    teammate: str | None = None  # who wrote it, unless the list's user did


class TurnRefused(TaskcardError):
    """Its text is for the person, in their language."""


class Turns(Protocol):
    """A method that gets a `Change` works inside the transaction of the event that asked for it."""

    def submit(self, change: Change, message: MessageToAgent) -> None:
        """Store the message. It starts a turn, or reaches the one that is running.

        Continue does nothing while a turn runs or waits. Raises TurnRefused past a cap.
        """

    def forget(self, change: Change) -> None:
        """Drop the conversation's history, and keep its list. Raises TurnRefused while a turn runs."""

    def shortfall(self, scope: Scope, admission: Admission) -> Shortfall | None:
        """None if the agent has all its tools for this user."""


class Output(Protocol):
    """How one platform shows a turn. No method raises for a platform's fault.

    One that shows drafts also has an attribute `wants_drafts = True`. Only then is the model asked to stream.
    """

    def working(self, scope: Scope) -> AbstractAsyncContextManager[None]:
        """Entered while the agent works, to show that it is typing."""

    async def draft(self, scope: Scope, markdown: str) -> None:
        """The answer so far, each time it grows. It starts over with each message of the model."""

    async def format(self, markdown: str) -> FormattedAnswer:
        """An answer as the platform's messages, ready to be stored."""
