"""Who is at the desk, and what the desk has to work with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from taskcard.access.allow import Admission, AllowList
from taskcard.chat.protocol import Turns
from taskcard.desk.steering import Steering
from taskcard.errors import TaskcardError
from taskcard.service import Lists
from taskcard.store import prompts
from taskcard.store.plans import Ref
from taskcard.tasks.identity import Person, Scope
from taskcard.views.parts import PanelRoom, Screen
from taskcard.views.words import Words


@dataclass(frozen=True, slots=True)
class Visitor:
    """Someone who clicked or wrote, as the platform vouches for them."""

    user: str
    name: str
    # None where the platform does not say, as in a Slack modal, or where it is not the list's, as in a Telegram panel.
    conversation: str | None
    groups: tuple[str, ...] = ()  # see AllowList.admission

    @property
    def person(self) -> Person:
        return Person(self.name, self.user)


class Cards(Protocol):
    """What the desk asks of delivery."""

    def heard_from(self, conversation: str) -> None: ...

    def saw_card(self, list_id: str, conversation: str, message_id: str, buttons: Sequence[str]) -> None: ...

    async def repost(self, list_id: str) -> None: ...


class Connector(Protocol):
    """Lets an outside agent in to one list."""

    async def connect(self, scope: Scope, name: str, groups: tuple[str, ...]) -> Screen: ...

    async def disconnect(self, scope: Scope) -> int:
        """Returns how many tokens were revoked."""


@dataclass(frozen=True, slots=True)
class Office:
    """One platform's side of the product. With no allow list, everyone is allowed."""

    lists: Lists
    platform: str
    words: Words
    room: PanelRoom
    command: str = "/tasks"
    allow: AllowList | None = None
    cards: Cards | None = None
    turns: Turns | None = None
    connector: Connector | None = None
    withheld: tuple[str, ...] = ()  # verbs of typed commands that this surface leaves to others


class Declined(TaskcardError):
    """Its text is for the visitor, in their language."""


class NotAdmitted(Declined):
    pass


@dataclass(frozen=True, slots=True)
class Visit:
    office: Office
    visitor: Visitor

    def scope(self) -> Scope:
        """The visitor's own list in the conversation that they are in."""
        if self.visitor.conversation is None:
            raise self.outdated()
        return Scope(self.office.platform, self.visitor.user, self.visitor.conversation)

    def admit(self, known_groups: tuple[str, ...] = ()) -> Admission:
        """`known_groups` stand in when the visitor acts from outside the conversation that admitted them."""
        office, visitor = self.office, self.visitor
        if office.allow is None:
            return Admission.NAMED
        groups = visitor.groups if visitor.conversation else (*visitor.groups, *known_groups)
        if admission := office.allow.admission(Scope(office.platform, visitor.user, "-"), groups):
            return admission
        entry = f"{office.platform}:{visitor.user}"
        raise NotAdmitted(
            office.words.say(
                "You are not allowed to use this bot. Whoever runs it can add {entry} to TASKCARD_ALLOW.", entry=entry
            )
        )

    def steering(self, ref: Ref) -> Steering:
        visitor = self.visitor
        return Steering(self.office.lists, ref, visitor.person, visitor.groups if visitor.conversation else None)

    async def remember(self, scope: Scope, **payload: Any) -> str:
        lists = self.office.lists
        return await lists.database.write(lambda connection: prompts.put(connection, scope, payload, lists.now()))

    async def recall(self, key: str, field: str) -> prompts.Prompt | None:
        """The prompt under this key, if it has not expired and is of the kind that has this field."""
        lists = self.office.lists
        prompt = await lists.database.read(lambda connection: prompts.get(connection, key, lists.now()))
        if prompt and (prompt.scope.platform, prompt.scope.user) != (self.office.platform, self.visitor.user):
            raise Declined(self.office.words.say("This button is for someone else."))
        return prompt if prompt and field in prompt.payload else None

    def outdated(self) -> Declined:
        return Declined(self.office.words.say("This card is outdated, so nothing changed."))

    def expired(self) -> Declined:
        return Declined(self.office.words.say("That has expired, so nothing changed. Please start again."))
