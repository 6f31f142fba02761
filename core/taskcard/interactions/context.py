"""Who is at the desk, and what the desk has to work with."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from taskcard.access.allow import Admission, AllowList
from taskcard.errors import TaskcardError
from taskcard.i18n import Words
from taskcard.service.edits import Editor
from taskcard.service.lists import ListService
from taskcard.store import ui_state
from taskcard.store.lists import Ref
from taskcard.tasks.identity import Person, Scope
from taskcard.turns.messages import Turns
from taskcard.views.components import PanelLimits, Screen


@dataclass(frozen=True, slots=True)
class Sender:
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


class Declined(TaskcardError):
    """Its text is for the visitor, in their language."""


class NotAdmitted(Declined):
    pass


@dataclass(frozen=True, slots=True)
class RequestContext:
    platform: PlatformContext
    sender: Sender

    def scope(self) -> Scope:
        """The visitor's own list in the conversation that they are in."""
        if self.sender.conversation is None:
            raise self.outdated()
        return Scope(self.platform.name, self.sender.user, self.sender.conversation)

    def admit(self, known_groups: tuple[str, ...] = ()) -> Admission:
        """`known_groups` stand in when the visitor acts from outside the conversation that admitted them."""
        platform, sender = self.platform, self.sender
        if platform.allow is None:
            return Admission.NAMED
        groups = sender.groups if sender.conversation else (*sender.groups, *known_groups)
        if admission := platform.allow.admission(Scope(platform.name, sender.user, "-"), groups):
            return admission
        entry = f"{platform.name}:{sender.user}"
        raise NotAdmitted(
            platform.words.say(
                "You are not allowed to use this bot. Whoever runs it can add {entry} to TASKCARD_ALLOW.", entry=entry
            )
        )

    def editor(self, ref: Ref) -> Editor:
        sender = self.sender
        return Editor(self.platform.lists, ref, sender.person, sender.groups if sender.conversation else None)

    async def remember(self, scope: Scope, **payload: Any) -> str:
        lists = self.platform.lists
        return await lists.database.write(lambda connection: ui_state.put(connection, scope, payload, lists.now()))

    async def recall(self, key: str, field: str) -> ui_state.UiState | None:
        """The prompt under this key, if it has not expired and is of the kind that has this field."""
        lists = self.platform.lists
        prompt = await lists.database.read(lambda connection: ui_state.get(connection, key, lists.now()))
        if prompt and (prompt.scope.platform, prompt.scope.user) != (self.platform.name, self.sender.user):
            raise Declined(self.platform.words.say("This button is for someone else."))
        return prompt if prompt and field in prompt.payload else None

    def outdated(self) -> Declined:
        return Declined(self.platform.words.say("This card is outdated, so nothing changed."))

    def expired(self) -> Declined:
        return Declined(self.platform.words.say("That has expired, so nothing changed. Please start again."))
