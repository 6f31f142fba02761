"""The names that `taskcard.platform` offers to adapters, beside those of `spec`."""

from taskcard.access.allow import OUTSIDER
from taskcard.api import Service
from taskcard.delivery.errors import (
    ChatGone,
    ChatMoved,
    MessageGone,
    NotAllowed,
    PlatformError,
    Rejected,
    RetryAfter,
    Unavailable,
    Uneditable,
)
from taskcard.delivery.transport import Budget, Call, Transport
from taskcard.errors import SetupError, StoreUnavailable, TaskcardError
from taskcard.i18n import Words, words_for
from taskcard.interactions.commands import read_command
from taskcard.interactions.context import ChatReply, Sender
from taskcard.platform.attach import Attachment, attached
from taskcard.platform.connection import Exclusive, HttpAnswer
from taskcard.platform.doctor import Finding, findings_of
from taskcard.platform.events import IncomingMessage
from taskcard.platform.intake import Intake
from taskcard.text import drawn, fitting_length, one_line, shorten, utf16_units
from taskcard.views.actions import Action, Expect, Origin, Verb, expects, is_ours, read_action
from taskcard.views.card import SEPARATOR, CardLimits, CardView
from taskcard.views.components import (
    Button,
    Form,
    Item,
    Line,
    Mention,
    PanelLimits,
    PrivateLink,
    Screen,
    TextMessage,
    Toast,
    UiResponse,
)

__all__ = [
    "OUTSIDER",
    "SEPARATOR",
    "Action",
    "Attachment",
    "Budget",
    "Button",
    "Call",
    "CardLimits",
    "CardView",
    "ChatGone",
    "ChatMoved",
    "ChatReply",
    "Exclusive",
    "Expect",
    "Finding",
    "Form",
    "HttpAnswer",
    "IncomingMessage",
    "Intake",
    "Item",
    "Line",
    "Mention",
    "MessageGone",
    "NotAllowed",
    "Origin",
    "PanelLimits",
    "PlatformError",
    "PrivateLink",
    "Rejected",
    "RetryAfter",
    "Screen",
    "Sender",
    "Service",
    "SetupError",
    "StoreUnavailable",
    "TaskcardError",
    "TextMessage",
    "Toast",
    "Transport",
    "UiResponse",
    "Unavailable",
    "Uneditable",
    "Verb",
    "Words",
    "attached",
    "drawn",
    "expects",
    "findings_of",
    "fitting_length",
    "is_ours",
    "one_line",
    "read_action",
    "read_command",
    "shorten",
    "utf16_units",
    "words_for",
]
