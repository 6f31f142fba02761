"""All that delivery asks of a chat platform."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, runtime_checkable

from taskcard.views.card import CardLimits, CardView
from taskcard.views.components import Location, Screen, TextMessage


class Call(StrEnum):
    POST = "post"  # any new message
    EDIT = "edit"
    PIN = "pin"
    UNPIN = "unpin"
    DELETE = "delete"
    TYPING = "typing"
    REACT = "react"  # adding or removing a reaction
    READ = "read"  # only as an adapter's own call
    MEMBERS = "members"  # only of a transport that `KnowsMembers`, and for no one conversation


@dataclass(frozen=True, slots=True)
class Budget:
    """At most `calls` in any `seconds`. All calls that name the same key share it, in every process.

    With `burst` it is a token bucket instead, which holds that many calls and refills at that rate. A call that names
    a smaller burst than others do leaves them the difference.
    """

    key: str
    calls: int
    seconds: float
    burst: int = 0


class Transport(Protocol):
    """Each method makes one counted request, and raises only the errors in `taskcard.delivery.errors`.

    What is already so counts as done: an edit that changes nothing, a pin that exists, an unpin of what is not pinned.
    Cards and pins are silent where the platform allows, and nothing pings anybody but a new TextMessage.
    """

    @property
    def platform(self) -> str: ...

    @property
    def room(self) -> CardLimits: ...

    def budgets(self, call: Call, conversation: str) -> tuple[Budget, ...]:
        """What this call is counted against, the narrowest first."""

    async def post(self, conversation: str, card: CardView, nonce: str) -> str:
        """Returns the message's id. A repeat of one send has the same nonce, of at most 25 characters."""

    async def edit(self, conversation: str, message_id: str, card: CardView) -> None: ...

    async def pin(self, conversation: str, message_id: str) -> None: ...

    async def unpin(self, conversation: str, message_id: str) -> None: ...

    async def delete(self, conversation: str, message_id: str) -> None: ...

    def format_answer(self, markdown: str) -> list[str]:
        """Pure. Each string is one message in the platform's own form, to be stored and given to `send_answer`."""

    async def send_answer(self, conversation: str, part: str, reply_to: str | None, nonce: str) -> None: ...

    async def send_file(self, conversation: str, name: str, text: str, reply_to: str | None, nonce: str) -> None:
        """A text file, which may take several requests. Raises NotAllowed or Rejected where the bot may send none."""

    async def send_message(self, conversation: str, message: TextMessage, nonce: str) -> str | None:
        """Returns the message's id, or None for one that cannot be edited."""

    async def edit_message(self, conversation: str, message_id: str, message: TextMessage) -> None:
        """Buttons that `message` lacks go."""

    async def typing(self, conversation: str) -> None: ...


@runtime_checkable
class Locating(Protocol):
    """A transport that can say where a conversation is."""

    async def locate(self, conversation: str, message_id: str | None) -> Location:
        """With a link to that message, or else to the conversation. It is quick, and raises for no platform's fault."""


@runtime_checkable
class Buttonless(Protocol):
    """A transport whose messages have no buttons, and which cannot answer one person alone in a shared place.

    It draws a button as its label. Delivery keeps what each label means and adds it as a reaction, and the adapter
    hands its events to a `ButtonlessIntake`.
    """

    async def react(self, conversation: str, message_id: str, reaction: str) -> str:
        """Returns the reaction's id, or "" if it was there already."""

    async def unreact(self, conversation: str, reaction_id: str) -> None:
        """Ours or a person's."""

    async def direct_chat(self, user: str) -> str | None:
        """The key of a conversation that only they and the bot can read, if there is one."""

    async def open_direct_chat(self, user: str) -> str: ...

    async def send_screen(self, conversation: str, screen: Screen) -> str:
        """Returns the message's id."""
