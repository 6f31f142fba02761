"""The pieces that adapters draw. Every string is plain text, to be shown literally and to ping nobody."""

from dataclasses import dataclass
from datetime import datetime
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


@dataclass(frozen=True, slots=True)
class Item:
    """One entry of a screen: a line, its longer text beneath, text to be copied, and at most two buttons."""

    text: str
    detail: str = ""
    code: str = ""
    buttons: tuple[Button, ...] = ()


@dataclass(frozen=True, slots=True)
class Screen:
    """Private: only the person who asked may see it. There are at most four rows of at most four buttons."""

    title: str  # at most 24 characters
    lines: tuple[str, ...] = ()
    items: tuple[Item, ...] = ()
    buttons: tuple[tuple[Button, ...], ...] = ()


@dataclass(frozen=True, slots=True)
class Form:
    """Private: asks for one text. The answer goes to `Desk.submit` with `data`."""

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


@dataclass(frozen=True, slots=True)
class Door:
    """Answers a command that was typed where nothing private can be shown. The button opens the real answer."""

    text: str
    button: Button


# None asks for a bare acknowledgement: the card will show the result.
Answer = Screen | Form | Toast | Door | None


@dataclass(frozen=True, slots=True)
class PanelRoom:
    """How much a platform's screen holds. `text_units` bounds all its lines and items together, before escaping."""

    items: int
    text_units: int  # UTF-16
