"""The names that `taskcard.platform` offers to adapters, beside those of `spec`."""

from taskcard.access.allow import OUTSIDER
from taskcard.api import Service
from taskcard.briefing.heard import Quote, QuoteKind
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
    sending_a_file,
)
from taskcard.delivery.transport import Budget, Call
from taskcard.errors import SetupError, StoreUnavailable, TaskcardError
from taskcard.i18n import Words, words_for
from taskcard.interactions.commands import read_command
from taskcard.interactions.context import ChatReply, Sender
from taskcard.interactions.extras import Extras
from taskcard.markdown.tree import Block, Span, Style, spelt_out
from taskcard.markdown.urls import as_typed
from taskcard.platform.attach import Attachment, SyncAttachment, attached
from taskcard.platform.buttonless import ButtonlessIntake
from taskcard.platform.connection import Exclusive, HttpAnswer
from taskcard.platform.doctor import Finding, findings_of
from taskcard.platform.downloads import is_on, read_limited
from taskcard.platform.events import IncomingMessage
from taskcard.platform.intake import Intake
from taskcard.platform.markdown import ListItem, split_markdown
from taskcard.platform.memberships import Lookups, Membership
from taskcard.platform.responses import as_message, as_presser, is_refusal, opens_something, stated_wait
from taskcard.platform.rich_text import RichTextLayout
from taskcard.sync import SyncService, bridge_of
from taskcard.tasks.identity import Person
from taskcard.text import drawn, fitting_length, one_line, shorten, utf8_bytes, utf16_units
from taskcard.turns.files import FileTooLarge, IncomingFile
from taskcard.views.actions import Action, Expect, Origin, Verb, expects, is_ours, read_action
from taskcard.views.card import SEPARATOR, CardLimits, CardView
from taskcard.views.components import (
    Button,
    Form,
    Item,
    Line,
    Location,
    PanelLimits,
    PrivateLink,
    Screen,
    TextMessage,
    Toast,
    UiResponse,
)
from taskcard.views.layout import after_mentions, button_rows

__all__ = [
    "OUTSIDER",
    "SEPARATOR",
    "Action",
    "Attachment",
    "Block",
    "Budget",
    "Button",
    "ButtonlessIntake",
    "Call",
    "CardLimits",
    "CardView",
    "ChatGone",
    "ChatMoved",
    "ChatReply",
    "Exclusive",
    "Expect",
    "Extras",
    "FileTooLarge",
    "Finding",
    "Form",
    "HttpAnswer",
    "IncomingFile",
    "IncomingMessage",
    "Intake",
    "Item",
    "Line",
    "ListItem",
    "Location",
    "Lookups",
    "Membership",
    "MessageGone",
    "NotAllowed",
    "Origin",
    "PanelLimits",
    "Person",
    "PlatformError",
    "PrivateLink",
    "Quote",
    "QuoteKind",
    "Rejected",
    "RetryAfter",
    "RichTextLayout",
    "Screen",
    "Sender",
    "Service",
    "SetupError",
    "Span",
    "StoreUnavailable",
    "Style",
    "SyncAttachment",
    "SyncService",
    "TaskcardError",
    "TextMessage",
    "Toast",
    "UiResponse",
    "Unavailable",
    "Uneditable",
    "Verb",
    "Words",
    "after_mentions",
    "as_message",
    "as_presser",
    "as_typed",
    "attached",
    "bridge_of",
    "button_rows",
    "drawn",
    "expects",
    "findings_of",
    "fitting_length",
    "is_on",
    "is_ours",
    "is_refusal",
    "one_line",
    "opens_something",
    "read_action",
    "read_command",
    "read_limited",
    "sending_a_file",
    "shorten",
    "spelt_out",
    "split_markdown",
    "stated_wait",
    "utf8_bytes",
    "utf16_units",
    "words_for",
]
