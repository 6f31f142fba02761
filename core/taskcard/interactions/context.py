"""Who sent an event, and what there is to handle it with."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from string import punctuation
from typing import Any, Protocol, TypeVar

from taskcard.access.allow import Admission, AllowList
from taskcard.access.authorization import EVERYTHING, Right
from taskcard.errors import TaskcardError
from taskcard.i18n import Words
from taskcard.service import ui_state
from taskcard.service.edits import Editor
from taskcard.service.events import ChatReply, Event
from taskcard.service.lists import Change, ListService, Ref
from taskcard.tasks.identity import Address, Person, Scope
from taskcard.turns.messages import Turns
from taskcard.views.components import Location, PanelLimits, Screen

__all__ = ["Cards", "ChatReply", "Connector", "Declined", "NotAdmitted", "PlatformContext", "RequestContext", "Sender"]

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Sender:
    """Someone who clicked or wrote, as the platform vouches for them."""

    user: str
    name: str
    # None where the platform does not say, as in a Slack modal, or where it is not the list's, as in a Telegram panel.
    conversation: str | None
    groups: tuple[str, ...] = ()  # see AllowList.admission
    is_direct: bool = False  # nobody else can read the conversation
    handle: str = ""  # their user name, without the @, where people type that to name someone
    mentioned: tuple[Person, ...] = ()  # the people, and no bots, whom their command mentions
    replied_to: str | None = None  # the id of the message that their command answers
    # Whether they may manage messages in that conversation. It is asked only when it matters, and never raises.
    moderates: Callable[[str], Awaitable[bool]] | None = field(default=None, compare=False)

    @property
    def person(self) -> Person:
        return Person(self.name, self.user)


class Cards(Protocol):
    """What the dispatcher asks of delivery."""

    def heard_from(self, conversation: str) -> None: ...

    def saw_card(self, list_id: str, conversation: str, message_id: str, buttons: Sequence[str]) -> None: ...

    async def locate(self, conversation: str, message_id: str | None) -> Location | None: ...


class Connector(Protocol):
    """Lets an outside agent in to one list."""

    def connect(self, change: Change) -> Screen:
        """Issue a token, and say how to use it."""


@dataclass(frozen=True, slots=True)
class PlatformContext:
    """One platform's side of the product. With no allow list, everyone is allowed."""

    lists: ListService
    name: str
    words: Words
    room: PanelLimits
    command: str = "/tasks"
    allow: AllowList | None = None
    cards: Cards | None = None
    turns: Turns | None = None
    connector: Connector | None = None
    withheld: tuple[str, ...] = ()  # verbs of typed commands that this surface leaves to others
    read_threads: bool = True
    # Where a sender repeats an event because its answer was lost, one that had no effect must be answered again.
    answers_repeats: bool = False

    @property
    def command_word(self) -> str:
        return self.command.lstrip(punctuation)


class Declined(TaskcardError):
    """Its text is for the sender, in their language."""


class NotAdmitted(Declined):
    pass


@dataclass(frozen=True, slots=True)
class RequestContext:
    platform: PlatformContext
    sender: Sender
    event: Event
    # These three are settled by `access.enter`, for the list that the event is about.
    rights: Right = EVERYTHING
    moderates: bool = False
    known_groups: tuple[str, ...] = ()  # they stand in when the sender acts from outside the conversation
    run: Address | None = None  # the sender's run that a command or a message is about

    def address(self, scope: Scope) -> Address:
        return self.run or Address(scope)

    def scope(self) -> Scope:
        """The sender's own list in the conversation that they are in."""
        if self.sender.conversation is None:
            raise self.outdated()
        return Scope(self.platform.name, self.sender.user, self.sender.conversation)

    def admission(self) -> Admission | None:
        allow = self.platform.allow
        return Admission.NAMED if allow is None else allow.admission(*self._as_listed())

    def is_denied(self) -> bool:
        return self.platform.allow is not None and self.platform.allow.denies(*self._as_listed())

    def admit(self) -> Admission:
        if admission := self.admission():
            return admission
        say, entry = self.platform.words.say, f"{self.platform.name}:{self.sender.user}"
        if self.is_denied():
            raise NotAdmitted(say("You are not allowed to use this bot."))
        pairing = self.platform.allow and self.platform.allow.pairing
        if pairing and pairing.is_open(self.platform.name, self.platform.lists.now()):
            raise NotAdmitted(
                say("This bot is being set up. If you are doing that, send me the code that taskcard init shows.")
            )
        raise NotAdmitted(
            say("You are not allowed to use this bot. Whoever runs it can add {entry} to TASKCARD_ALLOW.", entry=entry)
        )

    def editor(self, change: Change) -> Editor:
        sender = self.sender
        where = (sender.groups if sender.conversation else None, sender.conversation, sender.is_direct)
        return Editor(
            self.platform.lists, change, sender.person, *where, self.admission(), sender.handle, self.moderates
        )

    async def change(self, ref: Ref, edit: Callable[[Editor], T], *, create: bool = False) -> T:
        """The event's one effect. A Toast that `edit` returns is its receipt, and is stored with it."""
        return await self.event.change(ref, lambda change: edit(self.editor(change)), create=create)

    async def remember(self, scope: Scope, **payload: Any) -> str:
        """For the sender alone, in that list's conversation."""
        return await ui_state.put(self.platform.lists, replace(scope, user=self.sender.user), payload)

    async def recall(self, key: str, having: str) -> ui_state.UiState | None:
        """What is stored under this key, if it has not expired and is of the kind that has this field."""
        state = await ui_state.get(self.platform.lists, key)
        if state and (state.scope.platform, state.scope.user) != (self.platform.name, self.sender.user):
            raise Declined(self.platform.words.say("This button is for someone else."))
        return state if state and having in state.payload else None

    def outdated(self) -> Declined:
        return Declined(self.platform.words.say("This card is outdated, so nothing changed."))

    def expired(self) -> Declined:
        return Declined(self.platform.words.say("That has expired, so nothing changed. Please start again."))

    def _as_listed(self) -> tuple[Scope, tuple[str, ...]]:
        sender = self.sender
        groups = sender.groups if sender.conversation else (*sender.groups, *self.known_groups)
        return Scope(self.platform.name, sender.user, "-"), groups
