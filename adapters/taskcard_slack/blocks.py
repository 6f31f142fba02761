"""The bits of Block Kit that cards, modals and answers are made of.

People's text only ever goes into rich text, which has no markup to escape and links no names.
"""

import json
from collections.abc import Iterable, Sequence

from taskcard.text import fitting_length, shorten, utf16_units
from taskcard.views.components import Button
from taskcard_slack.client import Json

TEXT_UNITS = 3_000
FALLBACK_UNITS = 4_000
# Slack publishes no limit for all of a message's blocks, but is reported to refuse them from about 13,200 characters.
MESSAGE_JSON_CHARACTERS = 12_000


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def escaped_units(text: str) -> int:
    return utf16_units(escape(text))


def message(text: str, blocks: Sequence[Json]) -> Json:
    """Notifications and screen readers use `text`. It can ping too, unless it is escaped."""
    return {"text": escape(shorten(text, FALLBACK_UNITS, escaped_units)), "blocks": list(blocks)}


def fit_a_message(blocks: Sequence[Json]) -> bool:
    return len(json.dumps(blocks)) <= MESSAGE_JSON_CHARACTERS


def plain(text: str) -> Json:
    return {"type": "plain_text", "text": text, "emoji": False}


def spans(text: str, *styles: str) -> list[Json]:
    """Literal text. Slack refuses an empty span, so "" gives none."""
    parts = []
    while text:
        length = len(text) if utf16_units(text) <= TEXT_UNITS else fitting_length(text, TEXT_UNITS, utf16_units)
        parts.append({"type": "text", "text": text[:length], **styled(styles)})
        text = text[length:]
    return parts


def styled(styles: Iterable[str]) -> Json:
    style = dict.fromkeys(styles, True)
    return {"style": style} if style else {}


def part(kind: str, elements: Sequence[Json]) -> Json:
    """A `section`, `quote`, `preformatted` or `list` of rich text."""
    return {"type": f"rich_text_{kind}", "elements": list(elements)}


def rich_text(*parts: Json) -> Json:
    return {"type": "rich_text", "elements": [each for each in parts if each["elements"]]}


def paragraph(text: str, *styles: str) -> Json:
    return rich_text(part("section", spans(text, *styles)))


def button_rows(*rows: Sequence[Button]) -> list[Json]:
    return [{"type": "actions", "elements": [_button(button) for button in row]} for row in rows if row]


def _button(button: Button) -> Json:
    style = {} if button.style == "plain" else {"style": button.style}
    return {"type": "button", "text": plain(button.label), "action_id": button.data, "value": button.data, **style}
