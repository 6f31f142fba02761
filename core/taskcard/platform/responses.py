"""What every adapter asks about a button's answer, and about a platform's."""

from dataclasses import replace
from typing import TypeGuard

from taskcard.interactions.context import Sender
from taskcard.views.actions import Expect, Verb, expects, read_action
from taskcard.views.components import PrivateLink, TextMessage, Toast, UiResponse


def opens_something(data: str) -> bool:
    """Whether the button only shows a new screen or a form, and changes no list."""
    return expects(data) in (Expect.NEW_SCREEN, Expect.FORM)


def as_presser(sender: Sender, data: str) -> Sender:
    """Where panels are shown in the direct chat, a press there on one, or on its receipt, may be about any list."""
    action = read_action(data)
    is_in_panel = expects(data) in (Expect.SCREEN, Expect.FORM) or (action is not None and action.verb is Verb.UNDO)
    return replace(sender, conversation=None) if sender.is_direct and is_in_panel else sender


def is_refusal(answer: UiResponse) -> TypeGuard[Toast]:
    return isinstance(answer, Toast) and answer.refused


def as_message(answer: Toast | PrivateLink) -> TextMessage:
    return TextMessage(answer.text, buttons=(answer.button,) if isinstance(answer, PrivateLink) else answer.buttons)


def stated_wait(stated: object, default: float) -> float:
    """The seconds in a Retry-After header or field, which may be missing or hold a date."""
    return float(str(stated)) if str(stated).replace(".", "", 1).isdecimal() else default
