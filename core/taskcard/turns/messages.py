"""How messages reach the turn runner, and how its answers leave."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Protocol

from taskcard.access.allow import Admission
from taskcard.errors import TaskcardError
from taskcard.tasks.identity import Scope


@dataclass(frozen=True, slots=True)
class MessageToAgent:
    """A person's message to the hosted agent."""

    scope: Scope
    name: str
    text: str | None  # None for Continue
    admission: Admission = Admission.NAMED
    groups: tuple[str, ...] = ()
    message_id: str | None = None  # on the platform, for the answer to refer to


class TurnRefused(TaskcardError):
    """Its text is for the person, in their language."""


class Turns(Protocol):
    async def submit(self, prompt: MessageToAgent) -> None:
        """Store the prompt and return at once. It starts a turn, or reaches the one that is running.

        Continue does nothing while a turn runs or waits. Raises TurnRefused past a cap.
        """

    async def forget(self, scope: Scope) -> None:
        """Drop the conversation's history, and keep its list. Raises TurnRefused while a turn runs."""


class Output(Protocol):
    """Where one platform's answers go. No method raises for a platform's fault.

    One that shows drafts also has an attribute `wants_drafts = True`. Only then is the model asked to stream.
    """

    def working(self, scope: Scope) -> AbstractAsyncContextManager[None]:
        """Entered for the length of a turn, to show that the agent is typing."""

    async def draft(self, scope: Scope, markdown: str) -> None:
        """The answer so far, each time it grows. It starts over with each message of the model."""

    async def answer(self, scope: Scope, markdown: str, reply_to: str | None) -> None:
        """The agent's answer, or the one plain message that says why there is none."""
