"""What every adapter asks about a button's answer, and about a platform's."""

from typing import TypeGuard

from taskcard.views.actions import Expect, expects
from taskcard.views.components import PrivateLink, TextMessage, Toast, UiResponse


def opens_something(data: str) -> bool:
    """Whether the button only shows a new screen or a form, and changes no list."""
    return expects(data) in (Expect.NEW_SCREEN, Expect.FORM)


def is_refusal(answer: UiResponse) -> TypeGuard[Toast]:
    return isinstance(answer, Toast) and answer.refused


def as_message(answer: Toast | PrivateLink) -> TextMessage:
    return TextMessage(answer.text, buttons=(answer.button,) if isinstance(answer, PrivateLink) else answer.buttons)


def stated_wait(stated: object, default: float) -> float:
    """The seconds in a Retry-After header or field, which may be missing or hold a date."""
    return float(str(stated)) if str(stated).replace(".", "", 1).isdecimal() else default
