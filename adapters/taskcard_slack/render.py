"""The card and our own messages as Block Kit, and the bits that modals and answers are made of too.

People's text only ever goes into rich text, which has no markup to escape and links no names.
"""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

from taskcard.platform import (
    Button,
    CardLimits,
    CardView,
    Line,
    TextMessage,
    after_mentions,
    button_rows,
    drawn,
    fitting_length,
    shorten,
    utf16_units,
)
from taskcard_slack.client import Json

TEXT_UNITS = 3_000
FALLBACK_UNITS = 4_000
# Slack publishes no limit for all of a message's blocks, but is reported to refuse them from about 13,200 characters.
MESSAGE_JSON_CHARACTERS = 12_000
BUTTONS_A_ROW = 5
_RELATIVE = "{ago}"


def card(view: CardView) -> Json:
    # A retired card is rich text too: Slack lets no other kind of block replace that.
    lines = spans(view.heading, "bold")
    for row in view.rows:
        lines += _row(row)
    notes = [{"type": "context", "elements": [_note(note) for note in view.notes]}] if view.notes else []
    buttons = actions(view.task_buttons, view.list_buttons)
    # No task is in the fallback text, where Slack would find its links, and an edit cannot forbid their previews.
    return message(view.heading, [rich_text(part("section", lines)), *notes, *buttons])


CARD_LIMITS = CardLimits(rows=30, task_buttons=10, fits=lambda view: fit_a_message(card(view)["blocks"]))


def text_message(view: TextMessage) -> Json:
    line: list[Json] = []
    for number, mention in enumerate(view.mentions, 1):
        gap = after_mentions(view.text) if number == len(view.mentions) else ", "
        # The settings keep an approver's id in lower case, and Slack knows it only in capitals.
        line += [{"type": "user", "user_id": mention.user.upper()}, *spans(gap)]
    text, code = drawn(view.text), part("preformatted", spans(drawn(view.code)))
    buttons = actions(*button_rows(view.buttons, BUTTONS_A_ROW))

    def blocks(shown: str) -> list[Json]:
        return [rich_text(part("section", line + spans(shown)), code), *buttons]

    # JSON takes six characters for each that is not ASCII. The code and the buttons must be whole, so the text yields.
    rest = len(json.dumps(blocks("")))
    shown = shorten(text, MESSAGE_JSON_CHARACTERS - rest, lambda start: len(json.dumps(blocks(start))) - rest)
    return message(text, blocks(shown))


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


def actions(*rows: Sequence[Button]) -> list[Json]:
    return [{"type": "actions", "elements": [_button(button) for button in row]} for row in rows if row]


def _button(button: Button) -> Json:
    style = {} if button.style == "plain" else {"style": button.style}
    return {"type": "button", "text": plain(button.label), "action_id": button.data, "value": button.data, **style}


def _row(row: Line) -> list[Json]:
    if row.moment is None:
        return spans(f"\n{row.text}")
    date = {"timestamp": int(row.moment.timestamp()), "format": _RELATIVE, "fallback": _absolute(row.moment)}
    return [*spans(f"\n{row.text} "), {"type": "date", **date}]


def _note(note: Line) -> Json:
    if note.moment is None:
        return plain(note.text)
    # Small print takes no rich text. Notes are the product's own words, so none is mistaken for markup.
    date = f"<!date^{int(note.moment.timestamp())}^{_RELATIVE}|{_absolute(note.moment)}>"
    return {"type": "mrkdwn", "text": f"{escape(note.text)} {date}", "verbatim": True}


def _absolute(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}"
