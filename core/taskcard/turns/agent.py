"""What the turn runner asks of an agent, and what it hands it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from taskcard.access.permissions import Rights
from taskcard.api import Tasks
from taskcard.errors import TaskcardError
from taskcard.tasks.identity import Scope
from taskcard.tasks.requests import Decision, Request
from taskcard.turns.files import StoredFile


class TurnFailed(TaskcardError):
    """Its text is for the person, in their language. The runner adds how to go on."""


@dataclass(frozen=True, slots=True)
class Suspension:
    """What an agent returns to leave its process until people have answered. It gets `state` back as `Turn.suspended`.

    The history that it saved last stands if the turn is stopped meanwhile.
    """

    requests: Sequence[Request]
    state: str


class Turn(Protocol):
    """One run of the agent. The runner has begun it on the list, and will end it."""

    @property
    def scope(self) -> Scope: ...

    @property
    def text(self) -> str | None:
        """What the person wrote, after what came with it. It is "" for files alone.

        None for Continue, and for a turn that goes on: `new_text` has it then.
        """

    @property
    def tasks(self) -> Tasks:
        """The list. Here `begin_turn()` only returns the context, and `end_turn()` does nothing."""

    @property
    def rights(self) -> Rights:
        """As they were last read."""

    async def current_rights(self) -> Rights:
        """Ask before each tool call: they narrow as soon as a teammate has said something."""

    def count_tokens(self, input_tokens: int, output_tokens: int) -> None:
        """Add to what the turn has used."""

    @property
    def history(self) -> str:
        """What was last saved in this conversation, in the agent's own format. "" at first."""

    @property
    def suspended(self) -> str | None:
        """The state of the Suspension that this turn goes on from."""

    @property
    def wants_drafts(self) -> bool: ...

    async def draft(self, markdown: str) -> None:
        """Show the answer so far."""

    async def new_text(self) -> str | None:
        """What the person wrote since. Whatever an agent does not fetch starts the next turn."""

    async def new_files(self) -> list[StoredFile]:
        """Those that came with the text handed over since the last call."""

    async def read_file(self, file_id: str) -> bytes | None:
        """Also one of an earlier turn. None once it is gone."""

    async def drop_file(self, file_id: str) -> None:
        """For one that the model cannot take."""

    async def tell(self, text: str) -> None:
        """Post one plain line of our own now, such as what could not be read."""

    async def save(self, history: str, *, said: str = "") -> None:
        """Store the history. It must hold all the text handed so far, and the model's answer to it.

        Until then that text stays stored apart, and an interrupted turn is run again with it.
        `said` is Markdown for people that the model wrote beside its tool calls. It reaches them before the answer.
        """

    def save_at_end(self, history: str) -> None:
        """The last history, which holds all the text handed so far. It is stored together with the turn's answer."""

    async def decision(self, request_id: str) -> Decision | None:
        """What came of one of the Suspension's requests. None if it was never put."""

    def running(self, tool: str) -> AbstractContextManager[None]:
        """Entered for the length of an acting call, so that people can be told what a Stop cut off."""

    async def subagent(self, kind: str) -> Tasks:
        """A list for one delegation, under a new name such as `explore-1`."""


class Agent(Protocol):
    async def run(self, turn: Turn) -> str | Suspension:
        """Return the answer as Markdown, or raise TurnFailed. Stop cancels the call."""


@runtime_checkable
class Equipped(Protocol):
    """An agent that can have more than the task tools."""

    def tool_names(self) -> Sequence[str]:
        """All that permissions decide on."""
