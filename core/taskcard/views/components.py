"""The pieces that adapters draw. Every string is plain text, to be shown literally and to ping nobody."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

Style = Literal["plain", "primary", "danger"]


@dataclass(frozen=True, slots=True)
class Button:
    label: str  # at most 40 characters
    data: str  # at most 64 ASCII characters, and unique within its card or screen
    style: Style = "plain"


@dataclass(frozen=True, slots=True)
class Line:
    """Text, followed by a moment that the platform shows as a relative time ("3 minutes ago") and keeps current."""

    text: str
    moment: datetime | None = None

    @classmethod
    def since(cls, text: str, seconds: float) -> "Line":
        return cls(text, datetime.fromtimestamp(int(seconds), UTC))


@dataclass(frozen=True, slots=True)
class Item:
    """One entry of a screen: a line, its longer text beneath, text to be copied, and at most two buttons."""

    text: str
    detail: str = ""
    code: str = ""
    buttons: tuple[Button, ...] = ()
    place: "Location | None" = None  # drawn beneath the line, as a link where it has an address


@dataclass(frozen=True, slots=True)
class Location:
    """Where a conversation is. The address is the adapter's own making, and never anyone's text."""

    name: str  # `Delivery.locate` makes it one short line
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Screen:
    """Private: only the person who asked may see it. There are at most four rows of at most four buttons."""

    title: str  # at most 24 characters
    lines: tuple[str, ...] = ()
    items: tuple[Item, ...] = ()
    buttons: tuple[tuple[Button, ...], ...] = ()


@dataclass(frozen=True, slots=True)
class Form:
    """Private: asks for one text. The answer goes to `Dispatcher.submit` with `data`."""

    title: str  # at most 24 characters
    label: str  # at most 45 characters
    data: str
    hint: str = ""  # at most 100 characters
    value: str = ""  # at most 1,000 characters
    multiline: bool = False
    optional: bool = False  # an empty text is an answer too


@dataclass(frozen=True, slots=True)
class Toast:
    """A short answer, for the person alone where the platform allows. It never holds private fields.

    In answer to a click it has at most 200 UTF-16 units.
    """

    text: str
    refused: bool = False
    task: int = 0  # the one that it is about, for a surface that can point at it
    buttons: tuple[Button, ...] = ()  # at most four, such as Undo; drawn wherever the answer can carry buttons
    field: str = ""  # of a task, and the line of a paste, that a refusal is about
    line: int = 0


@dataclass(frozen=True, slots=True)
class PrivateLink:
    """Answers a command that was typed where nothing private can be shown. The button opens the real answer."""

    text: str
    button: Button


# None asks for a bare acknowledgement: the card will show the result.
UiResponse = Screen | Form | Toast | PrivateLink | None


@dataclass(frozen=True, slots=True)
class PanelLimits:
    """How much a platform's screen holds. `text_units` bounds all its lines and items together, before escaping."""

    items: int
    text_units: int  # UTF-16


@dataclass(frozen=True, slots=True)
class Mention:
    user: str
    name: str


@dataclass(frozen=True, slots=True)
class TextMessage:
    """A message of our own in a chat: the mentions, the text, a literal block and one row of buttons, in that order.

    It pings those whom it mentions, and is otherwise silent.
    """

    text: str
    mentions: tuple[Mention, ...] = ()
    code: str = ""
    buttons: tuple[Button, ...] = ()  # at most eight
    reply_to: str | None = None
    only_for: str | None = (
        None  # a user; where the platform can show a message to one person unasked, nobody else sees it
    )
